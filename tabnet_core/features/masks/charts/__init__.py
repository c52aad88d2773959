"""Figures of the steps of many rows."""
