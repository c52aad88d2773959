"""Checks that warn before a bad analysis. Each takes a `Subject` and yields `Finding`s."""
