"""The steps of a sample of rows: collecting them, their paths, and selections of them."""
