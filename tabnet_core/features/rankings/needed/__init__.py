"""Which columns are needed, given the others."""
