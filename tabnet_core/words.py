"""Pieces of sentences, and the formats of numbers. All is plain text, with the user's names."""

from collections.abc import Sequence

import numpy as np

# Long names lose their middle, since they often differ only at the end.
_NAME_HEAD, _NAME_TAIL = 22, 13
_LIST_LENGTH = 75  # in characters: fewer names are listed when they are long


def listed(phrases: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def in_words(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`, with long names shortened."""
    longest = _NAME_HEAD + 1 + _NAME_TAIL
    items = [n if len(n) <= longest else f"{n[:_NAME_HEAD]}…{n[-_NAME_TAIL:]}" for n in names]
    most = max(1, int((np.cumsum([len(item) for item in items[:most]]) <= _LIST_LENGTH).sum()))
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return listed(items)


def with_shares(names: list[str], shares: np.ndarray, most: int = 3) -> str:
    """`a (40%), b (25%) and c (9%)`, for the largest shares."""
    top = [index for index in np.argsort(-shares, kind="stable")[:most] if shares[index] > 0]
    return listed([f"{in_words([names[index]])} ({shares[index]:.0%})" for index in top])


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number_text(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """In the user's units: `digits` significant ones, and never less than the whole part.

    Thousands marks start at 10,000, so that a year has none.
    """
    if np.isnan(value):
        return "–"
    size = abs(float(value))
    is_long = min(10**digits, 1e15) <= size + 0.5 < 1e15
    text = f"{size:,.0f}" if is_long else f"{size:,.{digits}g}"
    return _with_sign(text.replace(",", "") if size < 9999.5 else text, value, signed)


def rounded_text(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """An estimate, with no more than `digits` significant ones: 501,632 is 502,000."""
    return number_text(float(f"{value:.{digits}g}"), 12, signed=signed)


def fixed_text(value: float, decimals: int = 2, *, signed: bool = False) -> str:
    """A score or a weight, whose size is known."""
    return "–" if np.isnan(value) else _with_sign(f"{abs(value):.{decimals}f}", value, signed)


def percent(share: float, decimals: int | None = None) -> str:
    """Never 0% or 100% for what is not. Without `decimals`, a small rate gets those it needs."""
    if np.isnan(share):
        return "–"
    edge = min(share, 1 - share)
    if decimals is None:
        decimals = 3 if 0 < edge < 0.001 else int(0 < share < 0.0995 or 0 < edge < 0.01)
    least = 10.0 ** -(decimals + 2)
    if 0 < edge <= least / 2:
        return f"<{least:.{decimals}%}" if share < 0.5 else f">{1 - least:.{decimals}%}"
    return f"{fixed_text(100 * share, decimals)}%"


def points_text(difference: float, decimals: int | None = None, *, signed: bool = False) -> str:
    """A difference between two shares: `16 points`, `0.4 points`."""
    points = 100 * difference
    if decimals is None:
        decimals = 0 if abs(points) >= 2 or not points else 1 if abs(points) >= 0.1 else 2
    text = fixed_text(points, decimals, signed=signed)
    return f"{text} point{'' if text.lstrip('+−') == '1' else 's'}"


def _with_sign(size: str, value: float, signed: bool) -> str:
    """With a real minus, and none before a zero."""
    if not size.strip("0."):
        return size
    return f"−{size}" if value < 0 else f"+{size}" if signed else size
