"""The picture and the computed sentence of each lesson."""
