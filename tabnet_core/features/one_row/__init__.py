"""One row of a table through a trained TabNet, as it is or with edited values."""
