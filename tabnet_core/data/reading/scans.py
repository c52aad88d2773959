"""Quick passes over a large table: its bytes in blocks that stay in the cache, or its columns."""

import mmap
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

Content = bytes | mmap.mmap

_BLOCK = 1 << 19
_NEWLINE, _RETURN, _QUOTE, _ZERO = b'\n\r"0'


class Counts(NamedTuple):
    line_breaks: int
    separators: int
    leading_zeros: int  # cells that start like 007
    oddities: int  # NULs, and backslashes that may escape a separator or a quote


def count_marks(text: Content, start: int, separator: str) -> Counts:
    """Count from the byte `start`, at which a line begins."""

    def count(at: int) -> list[Any]:
        block = text[at : at + _BLOCK + 2]
        codes = np.frombuffer(block.ljust(_BLOCK + 2), np.uint8)
        here, following, third = codes[:-2], codes[1:-1], codes[2:]
        is_break, is_separator = here == _NEWLINE, here == ord(separator)
        is_edge = is_break | is_separator
        if b'"' in block:
            is_edge |= here == _QUOTE
        zeros = np.count_nonzero(is_edge & (following == _ZERO) & (third - _ZERO <= 9))
        escapes = (b'\\"', f"\\{separator}".encode()) if b"\\" in block else ()
        is_odd = b"\0" in block or any(escape in block for escape in escapes)
        return [np.count_nonzero(is_break), np.count_nonzero(is_separator), zeros, is_odd]

    with _threads() as pool:
        counts = list(pool.map(count, range(start, len(text), _BLOCK)))
    return Counts(*map(int, np.sum(counts, axis=0)))


def map_columns(function: Callable[[Any, Any], Any], columns: Mapping[Any, Any], rows: int) -> list:
    """`function(key, column)` of each column: on threads where columns are long enough to gain."""
    if rows < 50_000:
        return list(map(function, columns, columns.values()))
    with _threads() as pool:
        return list(pool.map(function, columns, columns.values()))


def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(4, pa.cpu_count()))


def quotes_pair_up(text: Content, start: int, separator: str) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one."""
    is_edge = np.zeros(256, bool)
    is_edge[[ord(separator), _NEWLINE, _RETURN, _QUOTE]] = True
    is_open = 0
    for at in range(start, len(text), _BLOCK):
        before, after = text[at - 1 : at] if at else b"\n", b"\n"
        codes = np.frombuffer(before + text[at : at + _BLOCK + 1] + after, np.uint8)
        quotes = np.flatnonzero(codes[1 : _BLOCK + 1] == _QUOTE) + 1
        opening, closing = quotes[is_open::2], quotes[1 - is_open :: 2]
        if not (is_edge[codes[opening - 1]].all() and is_edge[codes[closing + 1]].all()):
            return False
        is_open = (is_open + len(quotes)) % 2
    return not is_open
