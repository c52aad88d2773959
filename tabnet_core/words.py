"""Pieces of sentences. All of it is plain text, which may hold the user's names."""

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


def percent(share: float) -> str:
    """With decimals where rounding would hide a rate: never 0% or 100% for what is not."""
    edge = min(share, 1 - share)
    digits = 3 if 0 < edge < 0.001 else int(0 < share < 0.0995 or 0 < edge < 0.01)
    return f"{share:.{digits}%}"
