"""Names and values that a file stores, as tidy text."""

import datetime
import json
import re
from typing import Any

import pyarrow as pa

from tabnet_core.data.reading.labels import tidy_text
from tabnet_core.data.reading.numbers import LONGEST_EXACT
from tabnet_core.data.reading.result import Cells, FileFormat, Note
from tabnet_core.errors import TabNetLensError, quote_some

NO_ROWS = "The file has a header but no rows of data. Export it with its rows."


def cell_text(value: Any) -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, float) and abs(value) >= LONGEST_EXACT:
        return f"{value:.17e}"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def has_fraction(value: Any) -> bool:
    """Whether `cell_text` writes a decimal point that no locale chose."""
    return isinstance(value, float) and not value.is_integer()


def tidy_name(name: str) -> str:
    name = " ".join(tidy_text(name).split())
    return "" if re.fullmatch(r"Unnamed: \d+", name) else name  # pandas' blank


def unique_names(written: list[str]) -> list[str]:
    """Name blank columns by position and number repeats, keeping every name that is fine."""
    taken, names = set(written), dict[str, None]()
    numbers: dict[str, int] = {}
    for position, name in enumerate(written, 1):
        if not name or name in names:
            stem = name = name or f"column_{position}"
            while name in taken:
                numbers[stem] = numbers.get(stem, 1) + 1
                name = f"{stem}_{numbers[stem]}"
        taken.add(name)
        names[name] = None
    return list(names)


def named_cells(written: list[str], columns: list[pa.Array], found: FileFormat) -> Cells:
    if not columns or not len(columns[0]):
        raise TabNetLensError(NO_ROWS)
    written = [tidy_name(name) for name in written]
    cells = Cells(unique_names(written), columns, found)
    made = [name for name, old in zip(cells.names, written, strict=True) if name != old]
    if made and any(written):
        text = f"Blank or repeated column names became {quote_some(made)}."
        cells.notes.append(Note("names", text))
    return cells
