"""Turn a file's cells into a typed table, under one decimal mark and one date order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tabnet_core.data.reading import result
from tabnet_core.data.reading.columns import as_booleans, read_column
from tabnet_core.data.reading.grid import as_text, is_text, map_long
from tabnet_core.data.reading.numbers import proven_decimal_mark, whole_if_possible
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import Cells, Column, Conventions, Note, Reading
from tabnet_core.data.reading.times import HOURS
from tabnet_core.errors import quote_some

_MOST_COPIED_CELLS = 50_000_000


def type_cells(cells: Cells, options: ReadOptions) -> Reading:
    raw, rows = dict(zip(cells.names, cells.columns, strict=True)), len(cells.columns[0])
    text = [c for name, c in raw.items() if is_text(c) and name not in cells.stored_numbers]
    decimal = options.decimal or proven_decimal_mark(text)
    is_continental = decimal == "," or cells.format.separator == ";"
    is_sheet = cells.format.name == "Workbook"
    file = Conventions(options, decimal, options.day_first, is_continental, is_sheet, cells.lines)
    columns = dict(map_long(lambda name: (name, _read(name, raw[name], file, cells)), raw, rows))

    orders = {column.proven_order for column in columns.values()} - {None}
    if len(orders) == 1 and options.day_first is None:
        file = replace(file, day_first=orders.pop())
        for name, column in columns.items():
            if column.ambiguous and column.type.kind == "date":
                columns[name] = _read(name, raw[name], file, cells)

    # Copying joins the columns into blocks, without which pandas is slow on a wide table.
    values = {name: column.values for name, column in columns.items()}
    table = pd.DataFrame(values, copy=len(raw) > 50 and rows * len(raw) < _MOST_COPIED_CELLS)
    if cells.has_row_names and cells.row_labels:
        table.index = pd.Index(cells.row_labels.to_pylist())
    if cells.format.encoding and not decimal:
        decimal = "," if any(column.type.decimal == "," for column in columns.values()) else "."
    notes = [*cells.notes, *_ambiguity_notes(columns, file), *_conversion_notes(columns, options)]
    types = {name: column.type for name, column in columns.items()}
    misfits = {name: column.misfits for name, column in columns.items() if column.misfits}
    words = {name: column.words for name, column in columns.items() if column.words}
    return Reading(table, replace(cells.format, decimal=decimal), types, notes, misfits, words)


def _read(name: str, column: pa.Array, file: Conventions, cells: Cells) -> Column:
    declared = cells.declared.get(name)
    wanted = file.options.types.get(name) or declared
    if declared and wanted and declared.kind == wanted.kind == "date":
        wanted = declared
    is_stored = not is_text(column) or name in cells.stored_numbers
    if not is_text(column):
        stored = _stored(column, wanted)
        if not file.options.blanks and (wanted is None or wanted.kind == stored.type.kind):
            return stored
        column = pa.array(stored.values) if pa.types.is_duration(column.type) else column
        column = as_text(column)
    if is_stored:  # no locale chose the decimal point
        file = replace(file, decimal=".", options=replace(file.options, decimal=None))
    typed = read_column(column, wanted, file)
    return replace(typed, ambiguous=None) if is_stored and typed.type.kind == "number" else typed


def _stored(column: pa.Array, wanted: ColumnType | None) -> Column:
    """A column that the file holds as booleans, timestamps, durations or numbers."""
    if pa.types.is_timestamp(column.type):
        return Column(column.to_numpy(zero_copy_only=False, writable=True), ColumnType("date"))
    if pa.types.is_duration(column.type):
        seconds = ColumnType("number", unit="s", notation="s")
        kind = wanted if wanted and wanted.notation in HOURS else seconds
        values = column.to_numpy(False) / np.timedelta64(round(3600 * HOURS[kind.notation][1]), "s")
        return Column(whole_if_possible(values), kind)
    dtype = "int64" if pa.types.is_integer(column.type) and not column.null_count else "double"
    cast = column.cast(dtype, safe=False)
    values = np.frombuffer(cast.buffers()[1], dtype, len(cast), offset=8 * cast.offset)
    values = np.require(values, requirements="W")  # a copy only if it is read-only
    if cast.null_count:
        values[cast.is_null().to_numpy(False)] = np.nan
    if pa.types.is_boolean(column.type):
        return Column(as_booleans(values), ColumnType("boolean"))
    return Column(whole_if_possible(values), ColumnType("number"))


def _ambiguity_notes(columns: dict[str, Column], file: Conventions) -> Iterator[Note]:
    """One note for each reading taken, naming all the columns it applies to."""
    groups: dict[ColumnType, list[tuple[str, tuple[str, str]]]] = {}
    has_points = file.decimal == "." and not file.is_continental
    for name, column in columns.items():
        # A plain 1.234 raises no doubt among decimal points, unless the file has semicolons.
        is_plain = column.ambiguous and "," not in column.ambiguous[0] and has_points
        if column.ambiguous and not (is_plain and column.type.kind == "number"):
            groups.setdefault(replace(column.type, unit=""), []).append((name, column.ambiguous))
    for taken, members in groups.items():
        cell, value = members[0][1]
        where = f"In {quote_some([name for name, _ in members])}, {cell!r} was read as {value}"
        if taken.kind == "date":
            order, other = ("day", "month") if taken.day_first else ("month", "day")
            text = f"{where}, {order} first. The {other} could also come first."
            yield Note("dates", text, True, f"Put the {other} first", {"day_first": other == "day"})
        else:
            mark = "," if taken.decimal == "." else "."
            used, other = (result.DECIMAL_NAMES[each] for each in (taken.decimal or ".", mark))
            text = f"{where}, with a decimal {used}. The decimal mark could also be a {other}."
            yield Note("decimal", text, True, f"Use a decimal {other}", {"decimal": mark})


def _conversion_notes(columns: dict[str, Column], options: ReadOptions) -> Iterator[Note]:
    """Columns that were converted alike share a note, with an example from the first."""
    groups: dict[str, list[tuple[str, Any]]] = {}
    for name, column in columns.items():
        for remark in column.remarks:
            key = remark.text if "units" in remark.topic else remark.topic
            groups.setdefault(key, []).append((name, remark))
        if (misfits := column.misfits) and column.type.kind != "category":
            text = f"In {name!r}, cells that are not {result.PLURALS[misfits.kind]} became blanks"
            yield Note("blanked", f"{text}: {misfits.listed}.")
    for members in groups.values():
        names, (topic, text, kind) = [name for name, _ in members], members[0][1]
        text = f"In {quote_some(names)}, {text}"
        if topic == "swapped":
            yield Note(topic, text, True, "Undo", options.undoing(topic))
        else:
            free = [name for name in names if kind and name not in options.types]
            label = "Read as text" if kind == "category" else "Read as numbers"
            yield Note(topic, text, bool(kind), label, types=dict.fromkeys(free, kind))
