"""CSV and its relatives. Regular text goes through Arrow; the rest goes row by row."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.dialect import detect_dialect
from tabnet_core.data.reading.grid import Grid, assemble, table_width
from tabnet_core.data.reading.layout import HEAD_LINES, Layout, find_layout
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.records import NO_SEPARATOR, SPACES, Dialect, Record
from tabnet_core.data.reading.result import Cells, FileFormat, Note, name_lines
from tabnet_core.errors import TabNetLensError

_SEP_LINE = re.compile(rb'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_HEAD_BYTES = 1_000_000
_NEWLINE, _QUOTE = ord("\n"), ord('"')


def read_delimited(text: bytes, encoding: str, options: ReadOptions) -> Cells:
    line_count = text.count(b"\n") + (not text.endswith(b"\n"))
    limits.check_shape(line_count - 1, 1)
    starts = _line_starts(text, HEAD_LINES + (options.header_row or 0))
    head_lines = text[: starts[-1]].decode().removesuffix("\n").split("\n")
    separator = options.separator
    if stated := _SEP_LINE.match(text):
        separator, head_lines[0] = separator or stated.group(1).decode(), ""
    _refuse_too_wide(head_lines, separator)
    dialect = detect_dialect(head_lines, text, separator)
    head = list(dialect.split(head_lines))
    layout = find_layout(_before_cut(head) if starts[-1] < len(text) else head, options.header_row)
    width = table_width(layout)
    limits.check_shape(line_count - layout.first_line + 1, width)

    notes: list[Note] = []
    start = starts[min(layout.first_line, len(starts)) - 1]
    rows = line_count - layout.first_line + 1
    grid = _read_regular(memoryview(text)[start:], b'"' in text, rows, dialect, layout, width)
    if grid is None:
        lines = text[start:].decode().removesuffix("\n").split("\n")
        grid = Grid.of(_noting_quotes(dialect.split(lines, layout.first_line), notes), width)
    shown = None if dialect.separator == NO_SEPARATOR else dialect.separator
    found = FileFormat("Delimited text", encoding=encoding, separator=shown)
    cells = assemble(grid, layout, found, options.footer_rows)
    cells.notes += notes
    return cells


def _line_starts(text: bytes, count: int) -> list[int]:
    """Where the first lines start, then where they end. Very long lines make do with fewer."""
    starts = [0]
    while starts[-1] < len(text) and len(starts) <= count:
        if starts[-1] > _HEAD_BYTES and len(starts) > count - HEAD_LINES + 12:
            break
        starts.append(text.find(b"\n", starts[-1]) + 1 or len(text))
    return starts


def _refuse_too_wide(lines: list[str], separator: str | None) -> None:
    for candidate in separator or ",;\t|":
        counts = sorted(line.count(candidate) for line in lines)
        limits.check_shape(0, counts[len(counts) // 2] + 1)
    if not any(line.strip(' \t,;|"') for line in lines) and len(lines) < HEAD_LINES:
        raise TabNetLensError("The file is empty but for separators. Export the table again.")


def _before_cut(head: list[Record]) -> list[Record]:
    """The head may end inside a quoted cell, whose lines would then pass for rows."""
    stray = [index for index, record in enumerate(head) if record.has_stray_quote]
    return head[: stray[-1]] if stray and stray[-1] > 3 else head


def _noting_quotes(records: Iterable[Record], notes: list[Note]) -> Iterator[Record]:
    unclosed = []
    for record in records:
        if record.has_stray_quote and sum(cell.count('"') for cell in record.cells) % 2:
            unclosed.append(record.line)
        yield record
    if unclosed:
        text = f"Check {name_lines(unclosed)}: a stray quotation mark was kept as a character."
        notes.append(Note("ragged", text))


def _read_regular(
    body: memoryview,
    has_quotes: bool,
    line_count: int,
    dialect: Dialect,
    layout: Layout,
    width: int,
) -> Grid | None:
    """Read rows that all have the same number of cells and well-formed quotes, or give None."""
    separator, count = dialect.separator, layout.body.width
    if dialect != Dialect(separator) or separator == SPACES or not separator.isascii():
        return None
    if count < width or (has_quotes and not _quotes_pair_up(body, separator)):
        return None
    names = [str(index) for index in range(count)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 22, count << 12)),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    lines = layout.first_line + np.arange(len(table))
    if len(table) < line_count:
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        lines[1:] += np.cumsum(breaks)[:-1]
    overflows = np.zeros(len(table), bool)
    for column in columns[width:]:
        overflows |= pc.binary_length(pc.ascii_trim_whitespace(column)).to_numpy() > 0
    return Grid(columns[:width], lines, np.full(len(table), count), overflows)


def _quotes_pair_up(body: memoryview, separator: str) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one."""
    text = np.frombuffer(body, np.uint8)
    quotes = np.flatnonzero(text == _QUOTE)
    if len(quotes) % 2:
        return False
    is_edge = np.zeros(256, bool)
    is_edge[[ord(separator), _NEWLINE, _QUOTE]] = True
    before = text.take(quotes[0::2] - 1, mode="clip")
    after = text.take(quotes[1::2] + 1, mode="clip")
    return bool(is_edge[before].all() and is_edge[after].all())
