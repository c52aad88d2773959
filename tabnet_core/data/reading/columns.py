"""Give one column of text its type, and say what was uncertain."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import dates, numbers, times, vocabulary
from tabnet_core.data.reading.labels import Labels, matches
from tabnet_core.data.reading.number_columns import read_numbers
from tabnet_core.data.reading.options import ColumnType
from tabnet_core.data.reading.result import Column, Conventions

# Leading zeros mark a code. So does a run of digits too long for a float to hold.
_CODE = r"^(?:0\d+|-?\d{16,})$"
_GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$|^[^.]*$"  # any point may mark thousands


def read_column(cells: pa.Array, wanted: ColumnType | None, file: Conventions) -> Column:
    """Infer the type of text `cells`, or force them into `wanted`. A dictionary gives an order."""
    kind, is_ordered = wanted.kind if wanted else None, pa.types.is_dictionary(cells.type)
    decimal = file.decimal or (wanted and wanted.decimal) or ".,"[file.is_continental]
    is_number = kind in (None, "number") and not is_ordered
    values = numbers.plain_numbers(cells, file.options.blanks) if is_number else None
    may_group = is_number and file.is_continental and matches(cells[:50], _GROUPED).all()
    is_decimal_point = decimal == "." and not may_group
    if values is not None and (is_decimal_point or not pc.match_substring(cells, ".").true_count):
        return Column(numbers.whole_if_possible(values), ColumnType("number"))
    is_date = kind in (None, "date") and not (is_ordered or (wanted and wanted.notation))
    if is_date and not file.options.blanks and (moments := dates.iso_dates(cells)) is not None:
        return Column(moments, ColumnType("date"))
    labels = Labels.of(cells)
    filled = labels.without(vocabulary.blank_among_values(labels.values, file.options.blanks))
    if kind is None:
        return _infer(labels, filled, file)
    if kind == "category":
        return _category(labels, wanted, file, is_ordered)
    readers = {"number": read_numbers, "date": dates.read_dates, "boolean": _read_booleans}
    return readers[kind](filled, wanted, file)


def _infer(labels: Labels, filled: Labels, file: Conventions) -> Column:
    if not len(filled.values):
        text = _category(labels, None, file)
        blank = Column(np.full(len(labels.rows), np.nan), ColumnType("number"))
        return blank if text.values.isna().all() else text
    if vocabulary.boolean_words(filled.values) and not _has_third_answer(labels, file):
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
    return numbers.looks_numeric(cell, any_unit=True) or times.looks_like_time(cell)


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
) -> Column:
    kept = vocabulary.lookalike_labels(labels.values).union(wanted.labels if wanted else ())
    blanks = vocabulary.USUAL_BLANKS - kept if file.options.blanks is None else file.options.blanks
    labels = labels.without(vocabulary.among(labels.values, ("", *blanks)))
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
    return Column(values, ColumnType("category", labels=tuple(sorted(kept)), notation=notation))


def _read_booleans(labels: Labels, wanted: ColumnType | None, file: Conventions) -> Column:
    parsed = vocabulary.parse_booleans(labels.values)
    words = vocabulary.boolean_words(labels.values)
    misfits = labels.misfits("boolean", np.isnan(parsed), file.lines)
    return Column(as_booleans(labels.spread(parsed)), ColumnType("boolean"), misfits, words=words)


def as_booleans(values: np.ndarray) -> Any:
    """Floats 0, 1 and NaN as booleans, nullable only where there are blanks."""
    is_blank = np.isnan(values)
    return pd.arrays.BooleanArray(values == 1, is_blank) if is_blank.any() else values == 1
