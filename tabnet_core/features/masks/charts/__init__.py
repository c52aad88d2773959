"""Figures of the masks of many rows."""
