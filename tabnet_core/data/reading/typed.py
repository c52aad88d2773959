"""Turn a file's cells into a typed table, under one decimal mark and one date order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from tabnet_core.data.reading.columns import Column, ColumnReader, as_booleans
from tabnet_core.data.reading.dates import DATE_DTYPE
from tabnet_core.data.reading.labels import is_text
from tabnet_core.data.reading.numbers import proven_decimal_mark, whole_if_possible
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import DECIMAL_NAMES, PLURALS, Cells, Note, Reading
from tabnet_core.data.reading.scans import map_columns
from tabnet_core.errors import quote_some


def type_cells(cells: Cells, options: ReadOptions) -> Reading:
    raw = dict(zip(cells.names, cells.columns, strict=True))
    text = [column for name, column in raw.items() if _is_typed_text(name, column, cells)]
    decimal = options.decimal or cells.format.decimal or proven_decimal_mark(text)
    is_continental = decimal == "," or cells.format.separator == ";"
    reader = ColumnReader(options, decimal, options.day_first, is_continental, cells.lines)
    typed = map_columns(partial(_read, reader=reader, cells=cells), raw, len(cells.columns[0]))
    columns: dict[str, Column] = dict(zip(raw, typed, strict=True))

    orders = {column.type.day_first for column in columns.values() if column.proves_order}
    if len(orders) == 1 and options.day_first is None:
        reader = replace(reader, day_first=orders.pop())
        for name, column in columns.items():
            if column.ambiguous and column.type.kind == "date":
                columns[name] = _read(name, raw[name], reader, cells)

    # Copying joins the columns into blocks, without which pandas is slow on a wide table.
    values = {name: column.values for name, column in columns.items()}
    table = pd.DataFrame(values, copy=len(values) > 50)
    if cells.row_names is not None:
        table.index = pd.Index(cells.row_names)
    marks = {column.type.decimal for column in columns.values()}
    if cells.format.encoding and not decimal:
        decimal = "," if "," in marks else "."
    return Reading(
        table,
        replace(cells.format, decimal=decimal),
        {name: column.type for name, column in columns.items()},
        [*cells.notes, *_ambiguity_notes(columns, reader), *_conversion_notes(columns)],
        {name: column.misfits for name, column in columns.items() if column.misfits},
        {name: column.words for name, column in columns.items() if column.words},
        tuple(name for name, column in columns.items() if column.units),
    )


def _is_typed_text(name: str, column: pa.Array, cells: Cells) -> bool:
    """Whether a person or a locale chose how this column's numbers are written."""
    return is_text(column) and name not in cells.stored_numbers


def _read(name: str, column: pa.Array, reader: ColumnReader, cells: Cells) -> Column:
    wanted = reader.options.types.get(name) or cells.declared.get(name)
    is_stored = not _is_typed_text(name, column, cells)
    if not is_text(column):
        stored = _stored(column)
        if not reader.options.blanks and (wanted is None or wanted.kind == stored.type.kind):
            return stored
        column = pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
    if is_stored:
        reader = replace(reader, decimal=".", options=replace(reader.options, decimal=None))
    typed = reader.read(column, wanted)
    is_stored_mark = is_stored and typed.type.kind == "number"
    return replace(typed, ambiguous=None) if is_stored_mark else typed


def _stored(column: pa.Array | np.ndarray) -> Column:
    """A column that the file holds as booleans, timestamps or numbers."""
    if isinstance(column, np.ndarray):
        is_float = column.dtype.kind == "f"
        return Column(whole_if_possible(column) if is_float else column, ColumnType("number"))
    if pa.types.is_timestamp(column.type):
        return Column(column.to_numpy(zero_copy_only=False).astype(DATE_DTYPE), ColumnType("date"))
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False, writable=True)
    if pa.types.is_boolean(column.type):
        return Column(as_booleans(values), ColumnType("boolean"))
    return Column(whole_if_possible(values), ColumnType("number"))


def _ambiguity_notes(columns: dict[str, Column], reader: ColumnReader) -> Iterator[Note]:
    """One note for each reading taken, naming all the columns it applies to."""
    groups: dict[ColumnType, list[tuple[str, tuple[str, str]]]] = {}
    for name, column in columns.items():
        # A plain 1.234 raises no doubt in a file whose other numbers have decimal points.
        is_plain = column.ambiguous and "," not in column.ambiguous[0] and reader.decimal == "."
        if column.ambiguous and not (is_plain and column.type.kind == "number"):
            groups.setdefault(column.type, []).append((name, column.ambiguous))
    for taken, members in groups.items():
        cell, value = members[0][1]
        where = f"In {quote_some([name for name, _ in members])}, {cell!r} was read as {value}"
        if taken.kind == "date":
            order, other = ("day", "month") if taken.day_first else ("month", "day")
            text = f"{where}, {order} first. The {other} could also come first."
            yield Note("dates", text, True, f"Put the {other} first", {"day_first": other == "day"})
        else:
            mark = "," if taken.decimal == "." else "."
            text = (
                f"{where}, with a decimal {DECIMAL_NAMES[taken.decimal or '.']}. "
                f"The decimal mark could also be a {DECIMAL_NAMES[mark]}."
            )
            label = f"Use a decimal {DECIMAL_NAMES[mark]}"
            yield Note("decimal", text, True, label, {"decimal": mark})


def _conversion_notes(columns: dict[str, Column]) -> Iterator[Note]:
    units: dict[str, list[str]] = {}
    for name, column in columns.items():
        for unit in column.units:
            units.setdefault(unit, []).append(name)
        if column.misfits and column.type.kind != "category":
            text = (
                f"In {name!r}, cells that are not {PLURALS[column.misfits.kind]} became blanks: "
                f"{column.misfits.listed()}."
            )
            yield Note("blanked", text)
    for unit, names in units.items():
        text = f"In {quote_some(names)}, {unit} was left off and the numbers kept as written."
        yield Note("units", text, is_warning=False)
