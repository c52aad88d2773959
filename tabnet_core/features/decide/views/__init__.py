"""The views of the Decide page, and their sentences."""
