"""The Learn page: each lesson's words and control."""
