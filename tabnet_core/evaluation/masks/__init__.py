"""What a trained TabNet attended to, over many rows and for one, and how far to trust it."""
