"""Figures of one row's prediction."""
