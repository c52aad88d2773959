"""The views of the Effects page, and their sentences."""
