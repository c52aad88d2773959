"""The pieces of the Summary page."""
