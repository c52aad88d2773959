"""Files in, typed tables out: bytes, then text cells, then typed columns."""
