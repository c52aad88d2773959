"""A shortcut for large, clean UTF-8 files: pandas reads their numbers without any text stage.

The first and last lines must be regular, and counts over all bytes must then confirm that pandas
padded no row and turned no code into a number. If not, the careful reader starts over, so the
shortcut changes the time but never the result.
"""

import codecs
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import limits, scans
from tabnet_core.data.reading.body import is_ruler
from tabnet_core.data.reading.footer import TAIL_ROWS, footer_start
from tabnet_core.data.reading.grid import Grid, layout_notes, name_columns, table_width
from tabnet_core.data.reading.head import HEAD_BYTES, Head, split_lines
from tabnet_core.data.reading.names import tidy_name
from tabnet_core.data.reading.numbers import LONGEST_EXACT, plain_numbers, proven_decimal_mark
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import Cells
from tabnet_core.data.reading.scans import Content
from tabnet_core.data.reading.signatures import binary_format, text_format

LARGE_BYTES = 2_000_000
_GROUP = 100


def read_clean(content: Content, path: Path | None, options: ReadOptions) -> Cells | None:
    """`path` holds `content`, if given: pandas reads a path on several cores."""
    is_overridden = (
        options.encoding or options.blanks is not None or options.footer_rows is not None
    )
    if len(content) < LARGE_BYTES or is_overridden or not (head := _clean_head(content, options)):
        return None
    layout, separator = head.layout, head.dialect.separator
    counts = scans.count_marks(content, head.body_start - 1, separator)
    line_count = counts.line_breaks - (content[-1:] == b"\n")
    limits.check_shape(line_count, len(layout.names))
    if counts.oddities:
        return None
    first = Grid.of((r for r in head.records if r.line >= layout.first_line), len(layout.names))
    mark = options.decimal or proven_decimal_mark(first.columns)
    has_points = mark == "." or (mark is None and separator != ";")
    columns = _parse(path or io.BytesIO(content), head, first.columns, has_points, options)
    if columns is None or not _agrees_with(columns, counts, separator):
        return None
    lines = layout.first_line + np.arange(len(columns[0]))
    if len(lines) != line_count:
        breaks = _each(columns, pc.count_substring, "\n")
        if (
            len(lines) + breaks.sum() != line_count
            or _each(columns, pc.count_substring, "\r").any()
        ):
            return None
        if not scans.quotes_pair_up(content, head.body_start, separator):
            return None
        lines[1:] += np.cumsum(breaks)[:-1]
    found = replace(head.format("utf-8"), decimal=mark, header_row=layout.first_line - 1)
    cells = Cells([], columns, found, list(layout_notes(layout)), lines)
    name_columns(cells, layout)
    return cells


def _clean_head(content: Content, options: ReadOptions) -> Head | None:
    """The head, if it is a header and regular rows, and the file has no footer."""
    start = content[:HEAD_BYTES].rpartition(b"\n")[0] + b"\n"
    mark = len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0
    end = content[-HEAD_BYTES // 4 :].partition(b"\n")[2]
    try:
        tail = split_lines(end)[-TAIL_ROWS:]
        if b"\0" in start or binary_format(start) or text_format(start[mark:]) != "delimited":
            return None
        head = Head.of(start[mark:], options)
    except ValueError:  # not UTF-8, or refused: the careful reader will say which
        return None
    layout, last = head.layout, list(head.dialect.split(tail))
    rows = [record for record in head.records if record.line >= layout.first_line]
    is_regular = (
        head.is_standard
        and layout.header is not None
        and layout.header.line == layout.first_line - 1 == len(head.records) - len(rows)
        and {len(row.cells) for row in rows} == {len(layout.names)} == {table_width(layout)}
        and not re.search(r"\r(?!\n)", start[: mark + head.body_start].decode())
        and f'{head.dialect.separator} "'.encode() not in start
    )
    if not is_regular or is_ruler(last[-1].cells):
        return None
    has_footer = footer_start(last, layout.body, has_total=True) is not None
    return None if has_footer else replace(head, body_start=mark + head.body_start)


def _parse(
    source: Any, head: Head, first: list[pa.Array], has_points: bool, options: ReadOptions
) -> list[Any] | None:
    """NumPy arrays for the columns that start as plain numbers, and Arrow text for the others."""
    blanks, repeating = _plan(head.layout.names, first, has_points, options)
    is_text = [index not in blanks for index in range(len(first))]
    # Stating a type halves pandas' speed, so it is stated only where pandas would guess wrong.
    forced = [i for i, cells in enumerate(first) if is_text[i] and _may_pass_for_values(cells)]
    try:
        with warnings.catch_warnings(action="ignore"):  # mixed columns are turned down below
            frame = pd.read_csv(
                source,
                sep=head.dialect.separator,
                header=None,
                skiprows=head.layout.first_line - 1,
                dtype=dict.fromkeys(forced, "str") or None,
                keep_default_na=False,
                na_values=blanks if any(is_text) else set().union(*blanks.values()),
                skip_blank_lines=False,
                compression=None,
            )
        if frame.shape[1] != len(first):
            return None
        columns = scans.map_columns(
            lambda i, cells: _text(cells, i in repeating) if is_text[i] else _numbers(cells),
            dict(frame.items()),
            len(frame),
        )
    except (ValueError, OverflowError, pa.ArrowException):
        return None
    return None if any(column is None for column in columns) else columns


def _plan(
    names: list[str], first: list[pa.Array], has_points: bool, options: ReadOptions
) -> tuple[dict[int, set[str]], set[int]]:
    """The words for blank in each column of numbers, and the text columns whose cells repeat."""
    names = [tidy_name(name) for name in names]
    free = [index for index, name in enumerate(names) if name and name not in options.types]

    def blanks_if_numbers(cells: pa.Array) -> set[str] | None:
        is_safe = has_points or not pc.any(pc.match_substring(cells, ".")).as_py()
        values = plain_numbers(cells, None) if is_safe else None
        return None if values is None else {"", *cells.filter(np.isnan(values)).to_pylist()}

    blanks = {}
    for start in range(0, len(free), _GROUP):  # whole groups first, for the sake of wide tables
        group = free[start : start + _GROUP]
        shared = blanks_if_numbers(pa.concat_arrays([first[index] for index in group]))
        for index in group:
            if found := shared if shared == {""} else blanks_if_numbers(first[index]):
                blanks[index] = found
    text = (index for index in free if index not in blanks)
    return blanks, {i for i in text if len(first[i].unique()) < 0.95 * len(first[i])}


def _may_pass_for_values(cells: pa.Array) -> bool:
    pattern = r"(?i)^\s*([-+]?[\d.]+(e[-+]?\d+)?|true|false|)\s*$"
    return pc.mean(pc.match_substring_regex(cells, pattern)).as_py() > 0.5


def _numbers(cells: pd.Series) -> np.ndarray | None:
    values = cells.to_numpy()
    if values.dtype.kind not in "if":
        return None
    values.flags.writeable = True  # nobody else holds the frame
    is_exact = max(np.fmax.reduce(values), -float(np.fmin.reduce(values))) < LONGEST_EXACT
    return values if is_exact else None


def _text(cells: pd.Series, repeats: bool) -> pa.Array | None:
    if not isinstance(cells.dtype, pd.StringDtype):
        return None
    chunks = pa.table({"cells": cells}).column(0)
    if chunks.null_count:
        return None
    if not repeats:
        chunks.validate(full=True)
        return chunks.cast(pa.string()).combine_chunks()
    encoded = chunks.dictionary_encode().combine_chunks()
    encoded.dictionary.validate(full=True)
    labels = encoded.dictionary.cast(pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices, labels, safe=False)


def _agrees_with(columns: list[Any], counts: scans.Counts, separator: str) -> bool:
    """Whether the bytes hold just the separators and leading zeros that the columns explain."""
    rows = len(columns[0])
    inside = counts.separators - rows * (len(columns) - 1)
    if inside and inside != _each(columns, pc.count_substring, separator).sum():
        return False
    zeros = counts.leading_zeros
    if zeros and zeros != _each(columns, pc.match_substring_regex, r"^0\d").sum():
        return False
    if any(isinstance(c, np.ndarray) and c.dtype.kind == "i" for c in columns):
        return True  # integers hold no blank, so no row is empty
    is_empty = np.ones(rows, bool)
    for column in sorted(columns, key=lambda column: not isinstance(column, np.ndarray)):
        is_number = isinstance(column, np.ndarray)
        is_empty &= np.isnan(column) if is_number else _each([column], _is_blank, "") > 0
        if not is_empty.any():
            return True
    return False


def _is_blank(cells: pa.Array, blank: str) -> pa.Array:
    return pc.equal(pc.ascii_trim_whitespace(cells), blank)


def _each(columns: list[Any], function: Callable[..., pa.Array], pattern: str) -> np.ndarray:
    """For each row, the sum of a string function over its text cells."""
    total = np.zeros(len(columns[0]), np.int32)
    for column in columns:
        if isinstance(column, pa.DictionaryArray):
            by_label = function(column.dictionary, pattern).to_numpy(zero_copy_only=False)
            if by_label.any():
                total += by_label[column.indices.to_numpy()]
        elif isinstance(column, pa.Array):
            total += function(column, pattern).to_numpy(zero_copy_only=False)
    return total
