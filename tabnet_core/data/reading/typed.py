"""Turn a file's cells into a typed table, under one decimal mark and one date order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import dates, numbers, result
from tabnet_core.data.reading.cells import (
    USUAL_BLANKS,
    Labels,
    among,
    as_text,
    blank_among_values,
    boolean_words,
    is_text,
    lookalike_labels,
    map_long,
    matches,
    parse_booleans,
)
from tabnet_core.data.reading.numbers import (
    HOURS,
    proven_decimal_mark,
    read_numbers,
    whole_if_possible,
)
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import (
    Conventions,
    Note,
    RawTable,
    Reading,
    Remark,
    TypedColumn,
)
from tabnet_core.errors import quote_some

_MOST_COPIED_CELLS = 50_000_000


def type_cells(cells: RawTable, options: ReadOptions) -> Reading:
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

    columns = {name: _with_scale(c, options.types.get(name)) for name, c in columns.items()}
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
    return Reading(table, replace(cells.format, decimal=decimal), types, notes, misfits)


def _read(name: str, column: pa.Array, file: Conventions, cells: RawTable) -> TypedColumn:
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


def _with_scale(column: TypedColumn, wanted: ColumnType | None) -> TypedColumn:
    """Record what tells 0.379 from 37.9, since one program writes as 37.9% what another stores."""
    kind, values = column.type, column.values
    if kind.kind != "number" or kind.notation or not 0 < np.fmax.reduce(abs(values[:1000])) <= 1:
        return column
    if wanted and wanted.unit == "%" and not (wanted.notation or kind.unit):
        text = (
            "the training table had percentages such as 37.9%, and these cells are all 1 or less. "
        )
        text += "If they are shares, multiply them by 100."
        column = replace(column, remarks=[*column.remarks, Remark("shares", text)])
    return (
        replace(column, type=replace(kind, notation="share"))
        if values.dtype.kind == "f"
        else column
    )


def _stored(column: pa.Array, wanted: ColumnType | None) -> TypedColumn:
    """A column that the file holds as booleans, timestamps, durations or numbers."""
    if pa.types.is_timestamp(column.type):
        column = pc.local_timestamp(column)
        return TypedColumn(column.to_numpy(zero_copy_only=False, writable=True), ColumnType("date"))
    if pa.types.is_duration(column.type):
        seconds = ColumnType("number", unit="s", notation="s")
        kind = wanted if wanted and wanted.notation in HOURS else seconds
        values = column.to_numpy(False) / np.timedelta64(round(3600 * HOURS[kind.notation][1]), "s")
        return TypedColumn(whole_if_possible(values), kind)
    dtype = "int64" if pa.types.is_integer(column.type) and not column.null_count else "double"
    cast = column.cast(dtype, safe=False)
    values = np.frombuffer(cast.buffers()[1], dtype, len(cast), offset=8 * cast.offset)
    values = np.require(values, requirements="W")  # a copy only if it is read-only
    if cast.null_count:
        values[cast.is_null().to_numpy(False)] = np.nan
    if pa.types.is_boolean(column.type):
        return TypedColumn(as_booleans(values), ColumnType("boolean"))
    return TypedColumn(whole_if_possible(values), ColumnType("number"))


def _ambiguity_notes(columns: dict[str, TypedColumn], file: Conventions) -> Iterator[Note]:
    """One note for each reading taken, naming all the columns it applies to."""
    groups: dict[ColumnType, list[tuple[str, tuple[str, str]]]] = {}
    has_points = file.decimal == "." and not file.is_continental
    for name, column in columns.items():
        # A plain 1.234 raises no doubt among decimal points, unless the file has semicolons.
        is_plain = column.ambiguous and "," not in column.ambiguous[0] and has_points
        if column.ambiguous and not (is_plain and column.type.kind == "number"):
            taken = ColumnType(column.type.kind, column.type.decimal, column.type.day_first)
            groups.setdefault(taken, []).append((name, column.ambiguous))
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


def _conversion_notes(columns: dict[str, TypedColumn], options: ReadOptions) -> Iterator[Note]:
    """Columns that were converted alike share a note, with an example from the first."""
    groups: dict[str, list[tuple[str, Any]]] = {}
    for name, column in columns.items():
        for remark in column.remarks:
            key = remark.text if "units" in remark.topic else remark.topic + remark.other_label
            groups.setdefault(key, []).append((name, remark))
        if (misfits := column.misfits) and column.type.kind != "category":
            text = f"In {name!r}, cells that are not {result.PLURALS[misfits.kind]} became blanks"
            yield Note("blanked", f"{text}: {misfits.listed}.")
    for members in groups.values():
        names, (topic, text, kind, label, other) = [name for name, _ in members], members[0][1]
        text = f"In {quote_some(names)}, {text}"
        if other or topic == "shares":
            yield Note(topic, text, True, label, other)
        else:
            free = [name for name in names if kind and name not in options.types]
            label = "Read as text" if kind == "category" else "Read as numbers"
            yield Note(topic, text, bool(kind), label, types=dict.fromkeys(free, kind))


# Leading zeros mark a code. So does a run of digits too long for a float to hold.
_CODE = r"^(?:0\d+|-?\d{16,})$"
_ACCOUNTING_ZERO = " -   "  # as spreadsheets pad it where there is no currency sign
_GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$|^[^.]*$"  # any point may mark thousands


def read_series(cells: pd.Series, like: ColumnType | None = None) -> TypedColumn:
    """A DataFrame's text, typed as a file's would be. `like` is the type of its earlier rows."""
    text = pa.table({"": cells.astype("str")})[0].combine_chunks().cast(pa.string())
    column = read_column(text.fill_null(""), like, Conventions(ReadOptions()))
    return replace(column, values=pd.Series(column.values, cells.index, name=cells.name))


def read_column(cells: pa.Array, wanted: ColumnType | None, file: Conventions) -> TypedColumn:
    """Infer the type of text `cells`, or force them into `wanted`. A dictionary gives an order."""
    kind, is_ordered = wanted.kind if wanted else None, pa.types.is_dictionary(cells.type)
    decimal = file.decimal or (wanted and wanted.decimal) or ".,"[file.is_continental]
    is_number = kind in (None, "number") and not is_ordered
    values = numbers.plain_numbers(cells, file.options.blanks) if is_number else None
    may_group = is_number and file.is_continental and matches(cells[:50], _GROUPED).all()
    is_decimal_point = decimal == "." and not may_group
    if values is not None and (is_decimal_point or not pc.match_substring(cells, ".").true_count):
        return TypedColumn(numbers.whole_if_possible(values), ColumnType("number"))
    is_date = kind in (None, "date") and not (is_ordered or (wanted and wanted.notation))
    if is_date and not file.options.blanks and (moments := dates.iso_dates(cells)) is not None:
        return TypedColumn(moments, ColumnType("date"))
    labels = Labels.of(cells)
    filled = labels.without(blank_among_values(labels.values, file.options.blanks))
    has_blanks = filled is not labels and file.options.blanks is None
    if has_blanks and file.options.does("marks") and pc.equal(cells, _ACCOUNTING_ZERO).true_count:
        zeros = Labels(pc.replace_substring_regex(labels.values, "^-$", "0"), labels.rows)
        filled = zeros.without(blank_among_values(zeros.values, None))
    if kind is None:
        return _infer(labels, filled, file)
    if kind == "category":
        return _category(labels, wanted, file, is_ordered)
    readers = {"number": read_numbers, "date": dates.read_dates, "boolean": _read_booleans}
    return readers[kind](filled, wanted, file)


def _infer(labels: Labels, filled: Labels, file: Conventions) -> TypedColumn:
    if not len(filled.values):
        text = _category(labels, None, file)
        blank = TypedColumn(np.full(len(labels.rows), np.nan), ColumnType("number"))
        return blank if text.values.isna().all() else text
    if boolean_words(filled.values) and not _has_third_answer(labels, file):
        return _read_booleans(filled, None, file)
    tries = [dates.read_dates(filled, None, file)] if filled.seem(dates.looks_like_date) else []
    is_open = not tries or tries[0].misfits  # 18.00.00 looks like a date, but is a time
    if is_open and filled.seem(_looks_like_amount) and not _are_codes(filled.values):
        tries.append(read_numbers(filled, None, file))
    if not tries:
        return _category(labels, None, file)
    tried = min(tries, key=lambda column: column.misfits.share if column.misfits else 0)
    if tried.misfits:
        misfits = tried.misfits if tried.misfits.share <= 0.5 else None
        return replace(_category(labels, None, file), misfits=misfits)
    is_mixed = tried.values is None
    return replace(_category(labels, None, file), remarks=tried.remarks) if is_mixed else tried


def _looks_like_amount(cell: str) -> bool:
    return numbers.looks_numeric(cell, any_unit=True) or numbers.looks_like_time(cell)


def _are_codes(labels: pa.Array) -> bool:
    """Whether whole numbers such as 007 are names. Among decimals they are only padded."""
    return bool(matches(labels, _CODE).any() and matches(labels, r"\d[.,]\d").mean() < 0.5)


def _has_third_answer(labels: Labels, file: Conventions) -> bool:
    """Beside Yes and No, None is an answer. Beside True and False, it is Python's blank."""
    words = {label.lower() for label in labels.values.to_pylist()}
    is_said_blank = any(word.lower() == "none" for word in file.options.blanks or ())
    return "none" in words and not words & {"true", "false"} and not is_said_blank


def _category(
    labels: Labels, wanted: ColumnType | None, file: Conventions, is_ordered: bool = False
) -> TypedColumn:
    kept = lookalike_labels(labels.values).union(wanted.labels if wanted else ())
    blanks = USUAL_BLANKS - kept if file.options.blanks is None else file.options.blanks
    labels = labels.without(among(labels.values, ("", *blanks)))
    texts, are_whole = labels.values, matches(labels.values, r"^-?\d+(\.0+)?$")
    if wanted and not wanted.notation and are_whole.all():  # 3.0 in one file is the 3 of another
        texts = pc.replace_substring_regex(texts, r"\.0+$", "")
    rows = pa.array(labels.rows, mask=labels.rows < 0) if labels.rows.min() < 0 else labels.rows
    is_same = labels.cells is not None and texts is labels.values
    cells = labels.cells if is_same else pc.take(texts, rows, boundscheck=False)
    values = pd.array(pc.cast(cells, pa.large_string()), dtype="str")
    if is_ordered:
        levels = texts.filter(labels.counts() > 0).unique().to_pylist()
        values = pd.Categorical(values, levels, ordered=True)
    notation = "text" if matches(texts.filter(are_whole), r"\.").any() else ""
    return TypedColumn(
        values, ColumnType("category", labels=tuple(sorted(kept)), notation=notation)
    )


def _read_booleans(labels: Labels, wanted: ColumnType | None, file: Conventions) -> TypedColumn:
    parsed = parse_booleans(labels.values)
    kind = ColumnType("boolean", words=boolean_words(labels.values) or ())
    misfits = labels.misfits("boolean", np.isnan(parsed), file.lines)
    return TypedColumn(as_booleans(labels.spread(parsed)), kind, misfits)


def as_booleans(values: np.ndarray) -> Any:
    """Floats 0, 1 and NaN as booleans, nullable only where there are blanks."""
    is_blank = np.isnan(values)
    return pd.arrays.BooleanArray(values == 1, is_blank) if is_blank.any() else values == 1
