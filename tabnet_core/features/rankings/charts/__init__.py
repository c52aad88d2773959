"""Charts of the Rankings page."""
