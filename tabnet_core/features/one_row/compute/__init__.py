"""One row's prediction, and the search for small changes that give another."""
