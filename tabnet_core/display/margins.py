"""Margins worked out beforehand. Left to measure its labels, Plotly draws a figure twice."""

import html
import re
from collections.abc import Iterable
from typing import Any
from unicodedata import east_asian_width

_TAG = re.compile(r"</?[bi]>")


def label_width(narrow: bool) -> int:
    """The most characters that a column's name may take beside a chart."""
    return 16 if narrow else 26


def fixed_margins(
    labels: Iterable[str], *, top: int, right: int = 8, bottom: int = 8
) -> dict[str, Any]:
    """With room on the left for these axis labels, at 12 px."""
    lines = (line for label in labels for line in label.split("<br>"))
    texts = (html.unescape(_TAG.sub("", line)) for line in lines)
    left = 12 + max(sum(map(_pixels, text)) for text in texts)
    return {"l": round(left), "r": right, "t": top, "b": bottom, "pad": 2, "autoexpand": False}


def _pixels(character: str) -> float:
    if east_asian_width(character) in "WF" or character in "…MWmw%":
        return 12.5
    return 8 if character.isupper() else 6
