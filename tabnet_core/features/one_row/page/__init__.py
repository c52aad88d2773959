"""The pieces of the One row page."""
