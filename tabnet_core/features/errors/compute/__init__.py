"""Weak segments, figures by group, and drift."""
