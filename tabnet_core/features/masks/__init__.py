"""What a trained TabNet attended to over many rows, and how far to trust it."""
