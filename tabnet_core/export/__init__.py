"""What a user takes away from a run: the report, the script, and the run as one file."""
