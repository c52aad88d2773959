"""The arithmetic and the small models behind the Learn page, one file a lesson."""
