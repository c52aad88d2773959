"""Accumulated local effects, of a run or of any fitted model."""
