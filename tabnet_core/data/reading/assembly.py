"""From the rows of a text file or a sheet to named columns, accounting for every row left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.body import is_ruler, kind_of
from tabnet_core.data.reading.footer import TAIL_ROWS, Totals, footer_start
from tabnet_core.data.reading.grid import Grid, as_text
from tabnet_core.data.reading.labels import matches
from tabnet_core.data.reading.layout import Layout
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import Cells, FileFormat, Note, Record, name_lines, shorten
from tabnet_core.data.reading.stored import NO_ROWS, named_cells, tidy_name
from tabnet_core.errors import TabNetLensError


def table_width(layout: Layout) -> int:
    """How many columns the table has, leaving out what trailing separators add."""
    if layout.header is None:
        return layout.body.width
    reaches = Counter(_reach(row.record.cells) for row in layout.body.rows)
    usual = [reach for reach, count in reaches.items() if count > 0.15 * reaches.total()]
    return max(_reach(layout.names), min(max(usual, default=0), layout.body.width), 1)


def _reach(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def assemble(grid: Grid, layout: Layout, found: FileFormat, options: ReadOptions) -> Cells:
    notes = list(_layout_notes(layout))
    grid = grid.without(grid.rows_equal_to([""] * len(grid.columns)))
    last_lines = grid.lines[-TAIL_ROWS:]
    grid = _without_footer(grid, layout, options, notes)
    if layout.header and len(grid.columns) > 1 and layout.body.kinds and _is_wordy(layout):
        is_header = grid.rows_equal_to(layout.header.cells)
        if lines := grid.lines[is_header].tolist():
            notes.append(Note("rows", f"Left out {name_lines(lines)}, where the header repeats."))
            grid = grid.without(is_header)
    if "totals" not in options.undo and len(grid.lines) > 2:
        totals = Totals(grid, layout.body, found.separator, options)
        grid = _without_totals(totals, last_lines, notes)
    grid = _without_ragged(grid, layout, notes)
    if not len(grid.lines):
        raise TabNetLensError(" ".join([NO_ROWS, *(note.text for note in notes)]))
    found = replace(found, header_row=layout.header.line if layout.header else 0)
    cells = _named(grid, layout, found)
    return replace(cells, notes=notes + cells.notes)


def _is_wordy(layout: Layout) -> bool:
    """A header of numbers such as 0, 1, 2 may equal a row of data by chance."""
    return any(character.isalpha() for name in layout.names for character in name)


def _quoted(records: list[Record], lines: list[int] | None = None) -> str:
    text = shorten(" ".join(cell for cell in records[0].cells if cell.strip()))
    return f"{name_lines(lines or [record.line for record in records])} ({text!r})"


def _layout_notes(layout: Layout) -> Iterator[Note]:
    if layout.titles:
        text = f"Left out {_quoted(layout.titles)}, above the table."
        first = layout.titles[0].line
        yield Note("titles", text, True, f"Use line {first} as the header", {"header_row": first})
    if layout.extra and layout.header:
        lines = _quoted(layout.extra)
        text = f"Left out {lines}: units or descriptions of the columns."
        text = f"Joined {lines} to the names." if layout.names != layout.header.cells else text
        yield Note("header", text, True, "Undo", {"header_row": layout.header.line})
    if layout.header and layout.body.kinds and not _is_wordy(layout):
        text = f"The header was taken from {_quoted([layout.header])}, although it has no words."
        yield Note("header", text, True, "Read it as data", {"header_row": 0})
    if layout.header is None:
        text = "No header row was read, so the columns are named column_1, column_2 and so on."
        other = {"header_row": layout.first_line}
        yield Note("header", text, True, "Use the first row as the header", other)


def _without_footer(grid: Grid, layout: Layout, options: ReadOptions, notes: list[Note]) -> Grid:
    rows = len(grid.lines)
    if options.footer_rows is not None or not rows:
        return grid.without(np.arange(rows) >= rows - min(rows, options.footer_rows or 0))
    tail = grid.records(max(0, rows - TAIL_ROWS), rows)
    start = footer_start(tail, layout.body) or tail[-1].line + (not is_ruler(tail[-1].cells))
    if footer := [record for record in tail if record.line >= start and not is_ruler(record.cells)]:
        text = f"Left out {_quoted(footer)}, a note below the table."
        notes.append(Note("footer", text, True, "Undo", {"footer_rows": 0}))
    return grid.without(grid.lines >= start)


def _without_totals(totals: Totals, last_lines: np.ndarray, notes: list[Note]) -> Grid:
    grid, (is_total, doubtful) = totals.grid, totals.find()
    if is_total.any():
        first, lines = int(is_total.argmax()), grid.lines[is_total].tolist()
        text = f"Left out {_quoted(grid.records(first, first + 1), lines)}: a total of other rows."
        notes.append(Note("totals", text, True, "Undo", totals.options.undoing("totals")))
    if doubtful:
        text = f"Kept {_quoted([doubtful])} as data: its numbers are no totals of the other rows."
        left_out = int((last_lines >= doubtful.line).sum())
        notes.append(Note("totals", text, True, "Leave it out", {"footer_rows": left_out}))
    return grid.without(is_total)


def _without_ragged(grid: Grid, layout: Layout, notes: list[Note]) -> Grid:
    """Keep short rows, padded. Leave out long ones, whose cells cannot be matched to columns."""
    width = len(grid.columns)
    is_comment = (grid.widths == 1) & (width > 2)
    if (grid.widths < width).any():
        is_comment |= (grid.widths < width) & matches(as_text(grid.columns[0]), "^# ")
    is_long, is_short = grid.overflows, (grid.widths < width) & ~is_comment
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
    return grid.without(is_long | is_comment)


def _named(grid: Grid, layout: Layout, found: FileFormat) -> Cells:
    """Name the columns, and take out row names and columns with neither name nor content."""
    names, columns = [tidy_name(name) for name in layout.names], grid.columns
    if layout.header and len(names) == len(columns) - 1 and _row_label_kind(columns[0]):
        names.insert(0, "")
    names += [""] * (len(columns) - len(names))
    kept = [at for at, cells in enumerate(columns) if names[at] or matches(cells, r"\S").any()]
    is_first_unnamed = len(kept) > 1 and not names[kept[0]] and names[kept[1]]
    kind = is_first_unnamed and _row_label_kind(columns[kept[0]])
    labels = columns[kept.pop(0)] if kind else None
    cells = named_cells([names[at] for at in kept], [columns[at] for at in kept], found)
    if kind:
        text = f"The unnamed first column holds row {kind}, so it is not a column of the table."
        cells.notes.append(Note("names", text, is_warning=False))
    cells.row_labels, cells.has_row_names = labels, kind == "names"
    return replace(cells, lines=grid.lines, positions=kept)


def _row_label_kind(cells: pa.Array) -> str | None:
    """Whether an unnamed first column holds row "numbers", row "names", or neither."""
    if pc.count_distinct(cells).as_py() < len(cells):
        return None
    if matches(cells, r"^\s*(0|[1-9]\d{0,8})\s*$").all():
        numbers = pc.utf8_trim_whitespace(cells).cast(pa.int64()).to_numpy()
        last = numbers[0] if (np.diff(numbers) > 0).all() else numbers.max()
        return "numbers" if last <= len(numbers) or len(numbers) >= 30 else None
    return "names" if all(kind_of(c.strip()) == "text" for c in cells[:50].to_pylist()) else None
