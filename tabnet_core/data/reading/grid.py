"""From the rows of a text file or a sheet to named columns, accounting for every row left out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.body import is_ruler
from tabnet_core.data.reading.footer import TAIL_ROWS, footer_start, total_label
from tabnet_core.data.reading.layout import Layout
from tabnet_core.data.reading.names import row_name_kind, tidy_name, unique_names
from tabnet_core.data.reading.records import Record
from tabnet_core.data.reading.result import Cells, FileFormat, Note, name_lines, shorten
from tabnet_core.errors import TabNetLensError

_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class Grid:
    """The rows below the header, as text columns of equal length."""

    columns: list[pa.Array]
    lines: np.ndarray
    widths: np.ndarray  # how many cells each row had in the file
    overflows: np.ndarray  # whether it had filled cells beyond the last column

    @classmethod
    def of(cls, records: Iterable[Record], width: int) -> "Grid":
        """Rows become Arrow text in batches, so that few Python strings live at once."""
        batches, facts, records = [pa.array([], pa.string())], [], iter(records)
        while batch := list(islice(records, _BATCH_CELLS // width + 1)):
            cells: list[str] = []
            for line, row, _ in batch:
                facts.append(
                    (line, len(row), len(row) > width and any(map(str.strip, row[width:])))
                )
                cells += row if len(row) == width else (row + [""] * width)[:width]
            batches.append(pa.array(cells, pa.string()))
        flat = pa.concat_arrays(batches)
        lines, widths, overflows = np.array(facts, np.int64).reshape(-1, 3).T
        columns = [flat.take(np.arange(index, len(flat), width)) for index in range(width)]
        return cls(columns, lines, widths, overflows.astype(bool))

    def keep(self, is_kept: np.ndarray) -> "Grid":
        if is_kept.all():
            return self
        columns = [column.filter(is_kept) for column in self.columns]
        return Grid(columns, self.lines[is_kept], self.widths[is_kept], self.overflows[is_kept])

    def records(self, start: int, stop: int) -> list[Record]:
        columns = [column[start:stop].to_pylist() for column in self.columns[:200]]
        rows = zip(self.lines[start:stop], self.widths[start:stop], *columns, strict=True)
        return [Record(int(n), (cells + [""] * width)[:width]) for n, width, *cells in rows]

    def rows_equal_to(self, cells: list[str]) -> np.ndarray:
        """Mark the rows that hold just these cells. Most rows are ruled out by the first."""
        rows = np.arange(len(self.lines))
        for column, cell in zip(self.columns, cells, strict=False):
            part = column if len(rows) == len(column) else column.take(rows)
            rows = rows[pc.equal(pc.ascii_trim_whitespace(part), cell.strip()).to_numpy(False)]
            if not len(rows):
                break
        marks = np.zeros(len(self.lines), bool)
        marks[rows] = True
        return marks & ~self.overflows


def table_width(layout: Layout) -> int:
    """How many columns the table has, leaving out what trailing separators add."""
    named = max((i + 1 for i, name in enumerate(layout.names) if name.strip()), default=0)
    reaches = Counter(_reach(row.record.cells) for row in layout.body.rows)
    usual = [reach for reach, count in reaches.items() if count > 0.15 * reaches.total()]
    if layout.header is None:
        return max(layout.body.width, 1)
    return max(named, min(max(usual, default=0), layout.body.width), 1)


def _reach(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def assemble(grid: Grid, layout: Layout, format: FileFormat, footer_rows: int | None) -> Cells:
    notes = list(layout_notes(layout))
    grid = grid.keep(~grid.rows_equal_to([""] * len(grid.columns)))
    grid = _without_footer(grid, layout, footer_rows, notes)
    if layout.header and len(grid.columns) > 1:
        is_header = grid.rows_equal_to(layout.header.cells)
        if is_header.any() and layout.body.kinds and _is_wordy(layout):
            lines = name_lines(grid.lines[is_header].tolist())
            notes.append(Note("rows", f"Left out {lines}, where the header is repeated."))
            grid = grid.keep(~is_header)
    grid = _without_ragged(grid, layout, notes)
    if not len(grid.lines):
        details = "".join(f" {note.text}" for note in notes)
        raise TabNetLensError(
            f"The file has a header but no rows of data below it. Export it with its rows.{details}"
        )
    cells = Cells([], grid.columns, format, notes, grid.lines)
    cells.format = replace(format, header_row=layout.header.line if layout.header else 0)
    name_columns(cells, layout)
    return cells


def _is_wordy(layout: Layout) -> bool:
    """A header of numbers such as 0, 1, 2 may equal a row of data by chance."""
    return any(character.isalpha() for name in layout.names for character in name)


def _quoted(records: list[Record]) -> str:
    text = shorten(" ".join(cell for cell in records[0].cells if cell.strip()))
    return f"{name_lines([record.line for record in records])} ({text!r})"


def layout_notes(layout: Layout) -> Iterator[Note]:
    if layout.titles:
        yield Note("titles", f"Left out {_quoted(layout.titles)}, above the table.")
    if layout.extra and layout.header:
        is_joined = layout.names != layout.header.cells
        line = _quoted(layout.extra)
        text = f"Joined {line} to the names." if is_joined else f"Left out {line}, a row of units."
        other = {"header_row": layout.header.line}
        yield Note("header", text, True, "Undo", other)
    if layout.header and layout.body.kinds and not _is_wordy(layout):
        text = f"The header was taken from {_quoted([layout.header])}, although it has no words."
        yield Note("header", text, True, "Read it as data", {"header_row": 0})
    if layout.header is None:
        text = "No header row was read, so the columns are named column_1, column_2 and so on."
        other = {"header_row": layout.first_line}
        yield Note("header", text, True, "Use the first row as the header", other)


def _without_footer(grid: Grid, layout: Layout, count: int | None, notes: list[Note]) -> Grid:
    rows = len(grid.lines)
    if count is not None:
        return grid.keep(np.arange(rows) < rows - count)
    tail = grid.records(max(0, rows - TAIL_ROWS), rows)
    if not tail:
        return grid
    labels = {label for record in tail if (label := total_label(record.cells))}
    uses = sum(
        pc.sum(pc.equal(column, label)).as_py() for label in labels for column in grid.columns[:5]
    )
    start = footer_start(tail, layout.body, has_total=uses <= len(labels))
    if footer := [record for record in tail if start is not None and record.line >= start]:
        text = f"Left out {_quoted(footer)}, a footnote or total below the table."
        notes.append(Note("footer", text, True, "Keep as data", {"footer_rows": 0}))
    rulers = [record.line for record in tail if is_ruler(record.cells) and record is tail[-1]]
    return grid.keep(~np.isin(grid.lines, [*rulers, *(record.line for record in footer)]))


def _without_ragged(grid: Grid, layout: Layout, notes: list[Note]) -> Grid:
    """Keep short rows, padded. Leave out long ones, whose cells cannot be matched to columns."""
    width = len(grid.columns)
    is_comment = (grid.widths == 1) & (width > 2)
    if (grid.widths != width).any():
        is_comment |= (grid.widths < width) & pc.starts_with(grid.columns[0], "# ").to_numpy(False)
    is_long = grid.overflows
    is_short = (grid.widths < width) & ~is_comment
    is_padded = (grid.widths > max(width, layout.body.width)) & ~is_long
    for marks, text in (
        (is_long, "Left out {}: more cells than the table's {} columns. A cell that holds the "
         "separator needs quotes around it."),
        (is_comment, "Left out {}: a lone cell or a comment in a table of {} columns."),
        (is_short, "Check {}: fewer cells than the table's {} columns. The last columns were "
         "filled with blanks, which is wrong if a cell in the middle is missing."),
        (is_padded, "Check {}: more separators than the table's {} columns need. The extra cells "
         "are empty and were ignored, which is wrong if a cell holds the separator."),
    ):  # fmt: skip
        if marks.any():
            notes.append(Note("ragged", text.format(name_lines(grid.lines[marks].tolist()), width)))
    return grid.keep(~is_long & ~is_comment)


def name_columns(cells: Cells, layout: Layout) -> None:
    """Name the columns, and take out row names and columns with neither name nor content."""
    written = [tidy_name(name) for name in layout.names]
    if layout.header and len(written) == len(cells.columns) - 1 and row_name_kind(cells.columns[0]):
        written.insert(0, "")
    written += [""] * (len(cells.columns) - len(written))
    named = [
        (name, column)
        for name, column in zip(written, cells.columns, strict=False)
        if name or pc.max(pc.binary_length(pc.ascii_trim_whitespace(column))).as_py()
    ]
    is_first_unnamed = len(named) > 1 and not named[0][0] and named[1][0]
    if is_first_unnamed and (kind := row_name_kind(named[0][1])):
        _, column = named.pop(0)
        cells.row_names = column.to_pylist() if kind == "names" else None
        text = f"The unnamed first column holds row {kind}, so it is not a column of the table."
        cells.notes.append(Note("names", text, is_warning=False))
    cells.columns = [column for _, column in named]
    cells.names, notes = unique_names([name for name, _ in named])
    cells.notes += notes
