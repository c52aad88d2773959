"""SAN's default shape, apart from the estimator so that a page can read it without torch."""

DEFAULT_HEADS = 2
DEFAULT_WIDTH = 64
