"""A file's cells as the user wrote them, so that what we hand back joins to what they have."""

import datetime
from collections.abc import Collection
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.cells import (
    LONGEST_EXACT,
    USUAL_BLANKS,
    Formatted,
    blank_among_values,
    cell_text,
    matches,
)
from tabnet_core.data.reading.result import RawTable, Reading

_NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}
_ERRORS = {"", *(word for word in USUAL_BLANKS if word.startswith("#"))}
# As programs write numbers. Anything else, such as +44, 007 or 12E3, would not come back the same.
_WHOLE = r"^(?:0|-?[1-9]\d{0,14})$"
_NUMERAL = r"^-?(?:(?:0|[1-9]\d{0,14})(?:\.\d+)?|[1-9](?:\.\d+)?[eE][-+]\d\d)$"


def as_written(cells: RawTable) -> pd.DataFrame:
    """Text stays text, and stored values keep their types. Row names come first, as "row"."""
    columns = _columns(cells)
    if cells.originals:
        return pd.DataFrame(dict(zip(columns, map(_own_types, cells.originals), strict=True)))
    plain = {name: _with_blanks(column) for name, column in columns.items()}
    return pa.table(plain).to_pandas(types_mapper=_NULLABLE.get)


def number_columns(cells: RawTable, reading: Reading) -> list[str]:
    """The columns of `as_written` that hold only numbers, which a sheet or JSON gets as such."""
    if cells.originals:
        named = zip(_columns(cells), cells.originals, strict=True)
        return [name for name, values in named if all(map(_is_number_or_blank, values))]
    names = []
    for name, column in _columns(cells).items() if cells.format.encoding else ():
        kind, texts = reading.types.get(name), pc.utf8_trim_whitespace(column.unique())
        is_grouped = "," in (reading.format.decimal, kind and kind.decimal)  # 1.250 is 1250
        is_number = matches(texts, _WHOLE if is_grouped else _NUMERAL)
        is_blank = blank_among_values(texts, None if kind and kind.kind == "number" else ())
        names += [name] if is_number.any() and (is_number | is_blank).all() else []
    return names


def with_numbers(table: pd.DataFrame, numbers: Collection[str]) -> pd.DataFrame:
    """A copy in which those columns have a number's dtype, and words for blank are blank."""
    table = table.copy(deep=False)
    for name in numbers:
        cells = table[name]
        if cells.dtype == object:
            cells = cells.map(lambda cell: getattr(cell, "value", cell))
        table[name] = pd.to_numeric(cells, errors="coerce")
    return table


def free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _columns(cells: RawTable) -> dict[str, pa.Array]:
    labels = {} if cells.row_labels is None else {free_name("row", cells.names): cells.row_labels}
    return labels | dict(zip(cells.names, cells.columns, strict=True))


def _is_number_or_blank(value: Any) -> bool:
    if isinstance(value, str):
        return value.endswith("%") if isinstance(value, Formatted) else value in _ERRORS
    return value is None or type(value) is float or (type(value) is int and abs(value) < 2**63)


def _own_types(values: list[Any]) -> pd.Series:
    """Each cell of a sheet or of JSON has a type of its own. Numbers stay whole or not, by cell."""

    def plain(value: Any) -> Any:
        if isinstance(value, float) and value.is_integer() and abs(value) < LONGEST_EXACT:
            return int(value)
        return (
            cell_text(value) if isinstance(value, list | dict) else None if value == "" else value
        )

    cells = pd.Series(list(map(plain, values)), dtype=object)
    kinds = set(map(type, cells.dropna()))
    if kinds and kinds <= {datetime.date, datetime.datetime}:
        return cells.astype("datetime64[us]")
    return cells.astype("str" if kinds == {str} else "boolean" if kinds == {bool} else object)


def _with_blanks(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.string())
    if pa.types.is_string(column.type):
        return pc.if_else(pc.equal(column, ""), None, column)
    return column.cast(pa.int64()) if pa.types.is_integer(column.type) else column
