"""The kinds of column. Each is one class, named in `KINDS`.

A column reads cells in any form (`read`), turns them into the one number that models take
(`encode`, `decode`), names the inputs derived from it (`parts`), knows which new cells are unlike
its training cells (`doubts`), cuts itself into `bands`, and prints its `label` and `text`.
"""

from dataclasses import asdict, replace

import pandas as pd

from tabnet_core.data.columns.base import (
    Cause,
    Column,
    Record,
    Supervision,
    can_read_text,
    is_text,
    name_and_unit,
    read_text,
)
from tabnet_core.data.columns.categories import Category, YesNo
from tabnet_core.data.columns.numbers import ISO_DATE, NUMBER_OBJECTS, Date, Duration, Number
from tabnet_core.data.columns.text import Text, is_free_text
from tabnet_core.data.fixes import Fix

__all__ = [
    "ISO_DATE",
    "NUMBER_OBJECTS",
    "Category",
    "Cause",
    "Column",
    "Date",
    "Duration",
    "Number",
    "Record",
    "Supervision",
    "Text",
    "YesNo",
    "column_from_json",
    "column_of",
    "column_spelled_by",
    "is_free_text",
    "name_and_unit",
]

# The first that claims the cells has them.
KINDS: tuple[type[Column], ...] = (YesNo, Date, Duration, Number, Text, Category)


def column_of(cells: pd.Series, reading: Record | None = None) -> Column:
    """The column of typed cells. `reading` gives its unit, its words and how to read more."""
    name, reading = str(cells.name), reading or {}
    written = dict(reading.get("types", {}).get(name, {}))
    fixes = [
        {**fix, "columns": [name]}
        for fix in reading.get("fixes", ())
        if name in fix["columns"] and not Fix.from_json(fix).drops_rows
    ]
    if blanks := [*(reading.get("blanks") or ())]:
        numbers = pd.to_numeric(pd.Series(blanks), errors="coerce").dropna().tolist()
        fixes.insert(0, {"action": "blank", "columns": [name], "values": blanks + numbers})
    is_plain = reading.get("plain_codes", False)  # as the stored models of some runs take them
    kinds = (kind for kind in KINDS if not (is_plain and kind is Text))
    kind = next(kind for kind in kinds if kind.claims(cells, written))
    column = kind(name, written=written, fixes=fixes)
    if not cells.notna().any():
        return replace(column, unused=True)
    column = column.fit(cells)
    if is_plain and isinstance(column, Number):
        return column.from_lowest(cells)
    return column


def column_spelled_by(cells: pd.Series) -> Column:
    """As `column_of`, but text that spells numbers, dates or yes and no is that, as in a file."""
    if not (is_text(cells) and can_read_text()):
        return column_of(cells)
    read = read_text(cells, {})
    if read.type.kind == "category":
        return column_of(cells)
    return column_of(read.values, {"types": {str(cells.name): asdict(read.type)}})


def column_from_json(saved: Record) -> Column:
    fields = dict(saved)
    return {kind.__name__.lower(): kind for kind in KINDS}[fields.pop("kind")](**fields)
