"""Column names that are present and unique, and the row names that R and pandas write."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.body import kind_of
from tabnet_core.data.reading.labels import tidy_text
from tabnet_core.data.reading.result import Note
from tabnet_core.errors import quote_some

_PANDAS_BLANK = re.compile(r"Unnamed: \d+")


def tidy_name(name: str) -> str:
    name = " ".join(tidy_text(name).split())
    return "" if _PANDAS_BLANK.fullmatch(name) else name


def unique_names(written: list[str]) -> tuple[list[str], list[Note]]:
    """Name blank columns by position and number repeats, keeping every name that is fine."""
    taken, seen, names = set(written), set(), []
    for position, name in enumerate(written, 1):
        if not name or name in seen:
            stem = name or f"column_{position}"
            name, number = stem, 1
            while name in taken:
                number += 1
                name = f"{stem}_{number}"
        taken.add(name)
        seen.add(name)
        names.append(name)
    made = [name for name, old in zip(names, written, strict=True) if name != old]
    if not made or not any(written):
        return names, []
    return names, [Note("names", f"Blank or repeated column names became {quote_some(made)}.")]


def row_name_kind(cells: pa.Array) -> str | None:
    """Whether an unnamed first column holds row "numbers", row "names", or neither."""
    if pc.count_distinct(cells).as_py() < len(cells):
        return None
    if pc.all(pc.match_substring_regex(cells, r"^\s*(0|[1-9]\d{0,8})\s*$")).as_py():
        numbers = pc.ascii_trim_whitespace(cells).cast(pa.int64()).to_numpy()
        is_counting = (np.diff(numbers) > 0).all() and numbers[0] <= len(numbers)
        return (
            "numbers"
            if is_counting or numbers.max() <= len(numbers) or len(numbers) >= 30
            else None
        )
    is_text = all(kind_of(cell.strip()) == "text" for cell in cells[:50].to_pylist())
    return "names" if is_text else None
