"""The charts of the Effects page."""
