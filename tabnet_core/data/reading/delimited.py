"""CSV and its relatives. Regular text goes through Arrow; the rest goes row by row."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.grid import Grid, assemble, table_width
from tabnet_core.data.reading.head import Head, split_lines
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.records import Record
from tabnet_core.data.reading.result import Cells, Note, name_lines
from tabnet_core.data.reading.scans import quotes_pair_up


def read_delimited(text: bytes, encoding: str, options: ReadOptions) -> Cells:
    """`text` is UTF-8 with plain line ends."""
    line_count = text.count(b"\n") + (not text.endswith(b"\n"))
    limits.check_shape(line_count - 1, 1)
    head = Head.of(text, options)
    layout, width = head.layout, table_width(head.layout)
    line_count -= layout.first_line - 1
    limits.check_shape(line_count, width)
    notes: list[Note] = []
    grid = _read_regular(text, head, width, line_count)
    if grid is None:
        records = head.dialect.split(split_lines(text[head.body_start :]), layout.first_line)
        grid = Grid.of(_noting_quotes(records, notes), width)
    cells = assemble(grid, layout, head.format(encoding), options.footer_rows)
    cells.notes += notes
    return cells


def _noting_quotes(records: Iterable[Record], notes: list[Note]) -> Iterator[Record]:
    unclosed = []
    for record in records:
        if record.has_stray_quote and sum(cell.count('"') for cell in record.cells) % 2:
            unclosed.append(record.line)
        yield record
    if unclosed:
        text = f"Check {name_lines(unclosed)}: a stray quotation mark was kept as a character."
        notes.append(Note("ragged", text))


def _read_regular(text: bytes, head: Head, width: int, line_count: int) -> Grid | None:
    """Read rows that all have the same number of cells and well-formed quotes, or give None."""
    separator, count, has_quotes = head.dialect.separator, head.layout.body.width, b'"' in text
    if not head.is_standard or count < width:
        return None
    if has_quotes and not quotes_pair_up(text, head.body_start, separator):
        return None
    names = [str(index) for index in range(count)]
    try:
        chunked = pyarrow.csv.read_csv(
            pa.py_buffer(memoryview(text)[head.body_start :]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 20, count << 11)),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        ).columns
    except pa.ArrowInvalid:
        return None
    columns = [chunked.pop(0).combine_chunks() for _ in names]  # popping frees the chunks
    lines = head.layout.first_line + np.arange(len(columns[0]))
    if len(lines) < line_count:
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        lines[1:] += np.cumsum(breaks)[:-1]
    overflows = np.zeros(len(lines), bool)
    for column in columns[width:]:
        overflows |= pc.binary_length(pc.ascii_trim_whitespace(column)).to_numpy() > 0
    return Grid(columns[:width], lines, np.full(len(lines), count), overflows)
