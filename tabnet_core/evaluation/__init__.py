"""How good models and rankings are, and how sure we can be."""
