"""Feature-ranking methods, one file each."""
