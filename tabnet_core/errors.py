"""The error and the warning that the library raises on purpose."""

from collections.abc import Sequence


class TabNetLensError(ValueError):
    """Input that we refuse. The text says what is wrong, where, and what to do."""


class TabNetLensWarning(UserWarning):
    """Input that we accept, with a consequence that the user should know about."""


def quote_some(values: Sequence[object], limit: int = 5) -> str:
    """List the first few values for a message: `'a', 'b' and 3 more`."""
    shown = ", ".join(repr(str(value)) for value in values[:limit])
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"
