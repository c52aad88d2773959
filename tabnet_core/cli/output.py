"""Printing for people and for programs."""

import json
from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width


def printable(text: object) -> str:
    """One line without control characters, with which a cell could rewrite the terminal."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(str(text).split()))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (width - _width(c)) for c, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)
