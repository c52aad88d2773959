"""Methods that score a table's columns, and the models that they share."""
