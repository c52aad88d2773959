"""CSV and its relatives: the first lines settle the dialect and the layout of the rest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from statistics import median_high
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.assembly import assemble, table_width
from tabnet_core.data.reading.dialect import NO_SEPARATOR, Dialect, detect_dialect
from tabnet_core.data.reading.grid import Grid, is_text
from tabnet_core.data.reading.layout import HEAD_LINES, Layout, find_layout
from tabnet_core.data.reading.numbers import LONGEST_EXACT
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import Cells, FileFormat, Note, Record, name_lines
from tabnet_core.data.reading.stored import tidy_name
from tabnet_core.errors import TabNetLensError

_HEAD_BYTES = 250_000
_ODD_ROWS_AT_ONCE = 1_000
_PLAIN = re.compile(r"(?=[^\d]*\d)(?:(?:-?\d[\d.]*(?:[eE][-+]?\d+)?|NA|\?|)(?:\n|\Z))*+")
_SEP_LINE = re.compile(r'"?sep=([^"\\])"?[,;\t ]*', re.IGNORECASE)


def read_delimited(text: bytes, options: ReadOptions) -> Cells:
    """`text` is UTF-8 with plain line ends."""
    line_count = limits.count_lines(text)
    starts = _line_starts(text, HEAD_LINES + (options.header_row or 0))
    lines, separator = text[: starts[-1]].decode().removesuffix("\n").split("\n"), options.separator
    if stated := _SEP_LINE.fullmatch(lines[0]):
        separator, lines[0] = separator or stated.group(1), ""
    for candidate in separator or ",;\t|":  # before such wide lines are split
        limits.check_shape(0, median_high(line.count(candidate) for line in lines) + 1)
    if not any(line.strip(' \t,;|"') for line in lines):
        raise TabNetLensError("The file is empty, or starts with only separators. Export it again.")
    if separator and not separator.isascii():  # Arrow takes one byte
        text = text[:].replace(separator.encode(), NO_SEPARATOR.encode())
        return read_delimited(text, replace(options, separator=NO_SEPARATOR))
    dialect = detect_dialect(lines, text, separator)
    head = dialect.records(lines)
    # The head may end inside a quoted cell, whose lines would then pass for rows.
    cut = max((index for index, record in enumerate(head) if record.has_stray_quote), default=0)
    head = head[:cut] if cut > 3 and starts[-1] < len(text) else head
    layout = find_layout(head, options.header_row)
    width, skipped = table_width(layout), layout.first_line - 1
    limits.check_shape(line_count - skipped, max(width, layout.body.width))

    text, strays = dialect.mended(text)
    body = memoryview(text)[_line_starts(text, skipped, len(text))[-1] :]
    types = _first_types(text, layout, dialect.separator, options)
    grid = _read_body(body or memoryview(b"\n"), dialect, types, width)
    if len(grid.lines) < line_count - skipped:
        breaks = sum(pc.count_substring(c, "\n").to_numpy() for c in grid.columns if is_text(c))
        grid.lines[1:] += np.cumsum(breaks)[:-1]
    grid.lines[:] += skipped
    found = FileFormat("Delimited text", separator=dialect.separator.strip(NO_SEPARATOR) or None)
    cells = assemble(grid, layout, found, options)
    if unclosed := [line for line, stays in strays.items() if stays and line > skipped]:
        said = f"Check {name_lines(unclosed)}: a stray quotation mark was kept as a character."
        cells.notes.append(Note("ragged", said))
    return cells


def _line_starts(text: bytes, count: int, size: int = _HEAD_BYTES) -> list[int]:
    """Where the first lines start, then where they end. Past `size` bytes, fewer will do."""
    starts = [0]
    while starts[-1] < len(text) and len(starts) <= count:
        if starts[-1] > size and len(starts) > count - HEAD_LINES + 12:
            break
        starts.append(text.find(b"\n", starts[-1]) + 1 or len(text))
    return starts


def _first_types(text: bytes, layout: Layout, separator: str, options: ReadOptions) -> list[str]:
    """Numbers for the named columns that start as plain ones, if nothing speaks against it."""
    rows = (row.record.cells for row in layout.body.rows)
    starts = ["\n".join(cells) for cells in zip_longest(*rows, fillvalue="")][: layout.body.width]
    is_asked = options.keeps_text or options.types or options.decimal or options.blanks is not None
    may_group = separator == ";" or any(re.search(r"\d,\d", cells) for cells in starts)
    if is_asked or may_group or len(layout.names) != len(starts):
        return ["string"] * len(starts)
    named = zip(map(tidy_name, layout.names), starts, strict=True)
    plain = {at for at, (name, cells) in enumerate(named) if name and _PLAIN.fullmatch(cells)}
    # Whole numbers may turn out to be codes. A few such columns are sooner checked as text.
    whole = {at for at in plain if starts[at].count(".") <= len(starts[at].split()) / 2}
    plain -= whole if len(whole) < len(starts) / 4 or _has_codes(text, separator) else set()
    kinds = {at: "double" if re.search("[.eE]", starts[at]) else "int64" for at in plain}
    return [kinds.get(at, "string") for at in range(len(starts))]


def _has_codes(text: bytes, separator: str) -> bool:
    """Whether any cell starts like 007."""
    for block in limits.byte_blocks(text, 2):
        is_edge = (block[:-2] == ord(separator)) | ((block[:-2] | 40) == 42)  # \n or "
        if (is_edge & (block[1:-1] == ord("0")) & (block[2:] - ord("0") <= 9)).any():
            return True
    return False


def _read_body(body: memoryview, dialect: Dialect, types: list[str], width: int) -> Grid:
    """Rows numbered from 1. Those of other lengths are split apart, and put back."""
    odd, columns = list[Any](), []
    with suppress(pa.ArrowInvalid):
        columns = dialect.columns(body, types)
    arrays = (np.frombuffer(c.buffers()[1], str(c.type), len(c)) for c in columns if not is_text(c))
    whole = (values for values in arrays if (values[:100] == values[:100].round()).all())
    if not columns or any(max(v.max(), -float(v.min())) >= LONGEST_EXACT for v in whole):  # ids
        columns = dialect.columns(body, ["string"] * len(types), odd.append)
    grid = Grid.of_columns(columns, width)
    columns.clear()
    return grid.with_rows(Grid.of(_odd_records(odd, dialect), width)) if odd else grid


def _odd_records(odd: list[Any], dialect: Dialect) -> Iterator[Record]:
    for start in range(0, len(odd), _ODD_ROWS_AT_ONCE):
        batch = odd[start : start + _ODD_ROWS_AT_ONCE]
        rows = dialect.rows("\n".join(row.text for row in batch).encode())
        yield from map(Record, (row.number for row in batch), rows)
