"""The error and the warning that the library raises on purpose."""

from collections.abc import Sequence

MEMORY_REMEDY = "Close other programs, or use fewer rows or columns."


class TabNetLensError(ValueError):
    """Input that we refuse. The text says what is wrong, where, and what to do."""


class TabNetLensWarning(UserWarning):
    """Input that we accept, with a consequence that the user should know about."""


def quote_some(values: Sequence[object], limit: int = 5) -> str:
    """List the first few values for a message: `'a', 'b' and 3 more`."""
    shown = ", ".join(repr(str(value)) for value in values[:limit])
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def is_out_of_memory(error: BaseException) -> bool:
    """torch and XGBoost raise errors of their own where Python would raise a MemoryError."""
    signs = ("can't allocate memory", "not enough memory", "out of memory", "bad_alloc")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
