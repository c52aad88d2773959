"""Checks that come before an analysis. Most take a `TableSetup` and yield `Finding`s."""
