"""The pieces of the Masks page."""
