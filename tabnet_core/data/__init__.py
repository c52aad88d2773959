"""Tables: reading, column types, checks, encoding, splitting and samples."""
