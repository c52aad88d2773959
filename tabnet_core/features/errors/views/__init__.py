"""The views of the Errors page, and their sentences."""
