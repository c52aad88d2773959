"""A file's cells as the user wrote them, so that what we hand back joins to what they have."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.dates import iso_dates
from tabnet_core.data.reading.numbers import plain_numbers
from tabnet_core.data.reading.result import RawTable, Reading

_NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}


def as_written(cells: RawTable) -> pd.DataFrame:
    """Text stays text, and stored values keep their types. Row names come first, as "row"."""
    columns = dict(zip(cells.names, cells.columns, strict=True))
    if cells.row_labels is not None:
        columns = {free_name("row", columns): cells.row_labels, **columns}
    stores_types = cells.format.name in ("Workbook", "JSON", "JSON Lines")
    written = {
        name: _restored(column, cells.format.name == "Workbook") if stores_types else column
        for name, column in columns.items()
    }
    plain = {name: _with_blanks(column) for name, column in written.items()}
    return pa.table(plain).to_pandas(types_mapper=_NULLABLE.get)


def number_columns(cells: RawTable, reading: Reading) -> list[str]:
    """The text columns that hold plain numbers, which a sheet or JSON should get as numbers."""
    return [
        name
        for name, column in zip(cells.names, cells.columns, strict=True)
        if reading.types[name].kind == "number"
        and reading.types[name].decimal != ","
        and pa.types.is_string(column.type)
        and plain_numbers(pc.utf8_trim_whitespace(column), None) is not None
    ]


def with_numbers(table: pd.DataFrame, numbers: Collection[str]) -> pd.DataFrame:
    """A copy in which the text of those columns is numbers again, and words for blank are blank."""
    table = table.copy(deep=False)
    for name in numbers:
        table[name] = pd.to_numeric(table[name], errors="coerce")
    return table


def free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _restored(column: pa.Array, stores_dates: bool) -> pa.Array:
    """Undo the reader's own spelling of stored booleans and dates."""
    filled = _with_blanks(column).drop_null()
    if pc.all(pc.is_in(filled, pa.array(["true", "false"]))).as_py():
        return _with_blanks(column).cast(pa.bool_())
    if stores_dates and len(filled) and iso_dates(filled) is not None:
        return _with_blanks(column).cast(pa.timestamp("us"))
    return column


def _with_blanks(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.string())
    if pa.types.is_string(column.type):
        return pc.if_else(pc.equal(column, ""), None, column)
    return column.cast(pa.int64()) if pa.types.is_integer(column.type) else column
