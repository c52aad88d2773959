"""The pieces of the Export page."""
