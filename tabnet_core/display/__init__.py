"""What features share to show their results: theme, labels, report blocks, pieces of pages."""
