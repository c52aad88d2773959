"""The pieces of the Decide page."""
