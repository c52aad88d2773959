"""Text made fit for a chart or a file's name, and the room that it takes."""

import html
import re
from collections.abc import Iterable
from typing import Any
from unicodedata import east_asian_width

from tabnet_core.runs.run import Run


def plain(text: object) -> str:
    """Text that Plotly shows as it is, in a title, tick, legend, hover or hover template."""
    escaped = html.escape(" ".join(str(text).split()), quote=False)
    return escaped.replace("%{", "&#37;{").replace("$", "&#36;")


def shorten(text: object, width: int = 28) -> str:
    """Cut out the middle, since long names often differ at the end. Chinese counts double."""
    whole = " ".join(str(text).split())
    if sum(map(_width, whole)) <= width:
        return whole
    tail = _fitting(whole[::-1], width // 3)[::-1]
    return f"{_fitting(whole, width - width // 3 - 1).rstrip()}…{tail.lstrip()}"


def axis_labels(names: Iterable[object], width: int = 28) -> list[str]:
    """Short, safe and unique: Plotly merges equal labels. Use with an axis of type="category"."""
    labels: dict[str, None] = {}
    for name in names:
        label = short = plain(shorten(name, width))
        copy = 1
        while label in labels:
            copy += 1
            label = f"{short} ({copy})"
        labels[label] = None
    return list(labels)


def duration(seconds: float) -> str:
    """As one would say it: 12 ms, 4.2 s, 35 s, 3 min 20 s, 1 h 5 min."""
    if seconds < 0.0995:
        return f"{seconds * 1000:.2g} ms"
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _width(character: str) -> int:
    return 2 if east_asian_width(character) in "WF" else 1


def _fitting(text: str, width: int) -> str:
    for length, character in enumerate(text):
        width -= _width(character)
        if width < 0:
            return text[:length]
    return text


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


def file_name(run: Run, ending: str) -> str:
    """The run's name, cut down to what every file system takes, then `ending`."""
    stem = re.sub(r"\W+", "-", run.spec.name).strip("-")[:60]
    return f"{stem or 'run'}{ending}"
