"""Scores for every row, thresholds and what they achieve, and the list."""
