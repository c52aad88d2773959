"""The Effects page."""
