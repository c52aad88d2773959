"""From the rows of a text file or a sheet to named columns, accounting for every row left out."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import numbers
from tabnet_core.data.reading.cells import (
    JUDGED_COLUMNS,
    NO_ROWS,
    Grid,
    as_text,
    is_text,
    matches,
    named_cells,
    proven_way,
    tidy_name,
)
from tabnet_core.data.reading.layout import (
    Body,
    JudgedRow,
    TableLayout,
    is_ruler,
    judged_rows,
    kind_of,
)
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import FileFormat, Note, RawTable, Record, name_lines, shorten
from tabnet_core.errors import TabNetLensError


def table_width(layout: TableLayout) -> int:
    """A last column without a name counts if the header and the rows both have a cell for it."""
    return max(_named_width(layout), min(len(layout.names), layout.body.width))


def _named_width(layout: TableLayout) -> int:
    """How many columns the table has, leaving out what trailing separators add."""
    if layout.header is None:
        return layout.body.width
    reaches = Counter(_reach(row.record.cells) for row in layout.body.rows)
    usual = [reach for reach, count in reaches.items() if count > 0.15 * reaches.total()]
    return max(_reach(layout.names), min(max(usual, default=0), layout.body.width), 1)


def _reach(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def assemble(grid: Grid, layout: TableLayout, found: FileFormat, options: ReadOptions) -> RawTable:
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


def _is_wordy(layout: TableLayout) -> bool:
    """A header of numbers such as 0, 1, 2 may equal a row of data by chance."""
    return any(character.isalpha() for name in layout.names for character in name)


def _quoted(records: list[Record], lines: list[int] | None = None) -> str:
    text = shorten(" ".join(cell for cell in records[0].cells if cell.strip()))
    return f"{name_lines(lines or [record.line for record in records])} ({text!r})"


def _layout_notes(layout: TableLayout) -> Iterator[Note]:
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


def _without_footer(
    grid: Grid, layout: TableLayout, options: ReadOptions, notes: list[Note]
) -> Grid:
    rows = len(grid.lines)
    if options.footer_rows is not None or not rows:
        return grid.without(np.arange(rows) >= rows - min(rows, options.footer_rows or 0))
    tail = grid.records(max(0, rows - TAIL_ROWS), rows)
    start = footer_start(tail, layout.body) or tail[-1].line + (not is_ruler(tail[-1].cells))
    if footer := [record for record in tail if record.line >= start and not is_ruler(record.cells)]:
        text = f"Left out {_quoted(footer)}, a note below the table."
        notes.append(Note("footer", text, True, "Undo", {"footer_rows": 0}))
    return grid.without(grid.lines >= start)


def _without_ragged(grid: Grid, layout: TableLayout, notes: list[Note]) -> Grid:
    """Keep short rows, padded. Leave out long ones, whose cells cannot be matched to columns."""
    width = min(len(grid.columns), _named_width(layout))
    is_comment = (grid.widths == 1) & (width > 2)
    if (grid.widths < width).any():
        is_comment |= (grid.widths < width) & matches(as_text(grid.columns[0]), "^# ")
    is_long, is_short = grid.overflows, (grid.widths < width) & ~is_comment
    is_wider = grid.widths > max(len(layout.names), layout.body.width)
    for unnamed in grid.columns[_reach(layout.names) : len(layout.names)] if is_wider.any() else ():
        is_long = is_long | (is_wider & matches(unnamed, r"\S"))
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


def _named(grid: Grid, layout: TableLayout, found: FileFormat) -> RawTable:
    """Name the columns, and take out row names and columns with neither name nor content."""
    names, columns = [tidy_name(name) for name in layout.names], grid.columns
    if layout.header and len(names) == len(columns) - 1 and _row_label_kind(columns[0]):
        names.insert(0, "")
    names += [""] * (len(columns) - len(names))
    kept = [at for at, cells in enumerate(columns) if names[at] or matches(cells, r"\S").any()]
    is_first_unnamed = len(kept) > 1 and not names[kept[0]] and names[kept[1]]
    kind = is_first_unnamed and _row_label_kind(columns[kept[0]])
    positions, labels = kept[:], columns[kept.pop(0)] if kind else None
    cells = named_cells([names[at] for at in kept], [columns[at] for at in kept], found)
    if kind:
        text = f"The unnamed first column holds row {kind}, so it is not a column of the table."
        cells.notes.append(Note("names", text, is_warning=False))
    cells.row_labels, cells.has_row_names = labels, kind == "names"
    return replace(cells, lines=grid.lines, positions=positions)


def _row_label_kind(cells: pa.Array) -> str | None:
    """Whether an unnamed first column holds row "numbers", row "names", or neither."""
    if pc.count_distinct(cells).as_py() < len(cells):
        return None
    if matches(cells, r"^\s*(0|[1-9]\d{0,8})\s*$").all():
        numbers = pc.utf8_trim_whitespace(cells).cast(pa.int64()).to_numpy()
        last = numbers[0] if (np.diff(numbers) > 0).all() else numbers.max()
        return "numbers" if last <= len(numbers) or len(numbers) >= 30 else None
    return "names" if all(kind_of(c.strip()) == "text" for c in cells[:50].to_pylist()) else None


TAIL_ROWS = 60
_TOPIC = r"(foot)?notes?|(data )?sources?|quelle|fuente|fonte|remarks?|注|备注|(数据)?来源|units?"
_TOPIC += r"|legend|(last )?updated?|copyright|(generated|exported|extracted|prepared)( on| by)?"
_MARKED = r"[*#†©]+\s*\w.* |```|\(\d+ rows?\b|[(\[]?\d[)\]] |https?://"
_NOTE = re.compile(rf"(?i){_MARKED}|({_TOPIC})[\s\d]*[:：]")
_WORDS = "totals?|sum|summe|gesamt|insgesamt|totale|totaal|合计|总计|合計|總計|합계"
_TOTAL = re.compile(rf"(?i)(grand |overall )?({_WORDS})( general| général)?:?")
_MENTION = rf"(?i)(^|[\s(-]|sub|zwischen)({_WORDS}|ergebnis|итого)($|[\s:)])|[小合总總][计計]"
_FIGURE = r"(?i)(average|avg|mean|median|m(in|ax)(imum)?|count|n|all|overall|%|平均值?"
_FIGURE += r"|s[dt]d?|st(d|andard)?\.? ?dev\w*|variance)\W*"


def footer_start(tail: list[Record], body: Body) -> int | None:
    """The line on which the notes start, if the last rows are notes."""
    rows, start = judged_rows(tail), None
    data = Body([row for row in body.rows if body.is_data(row)] or body.rows)
    ends = [row.record.line + "".join(row.record.cells).count("\n") for row in rows]
    gaps = [i for i in range(1, len(rows)) if rows[i].record.line > ends[i - 1] + 1]
    # Whatever follows an empty row is a note, unless it looks like the table.
    for gap in reversed(gaps):
        if not data.kinds or any(_fits(row, data) for row in rows[gap:]):
            break
        start, rows = rows[gap].record.line, rows[:gap]
    is_among_notes = start is not None
    for index in range(len(rows) - 1, 0, -1):
        oddness = _oddness(row := rows[index], data)
        if _is_note(row, data, index in gaps) or (oddness > 0 and is_among_notes):
            start = row.record.line
        elif oddness < 0 and not _is_sparse(row, data):
            break
        is_among_notes |= start is not None or oddness > 0
    return start


def _oddness(row: JudgedRow, body: Body) -> int:
    """The cells that are unlike their columns, less those that are like them; -1 for data."""
    (other, same), filled = body.contrast(row), {i: c for i, c in enumerate(row.cells) if c}
    columns = {index: {data.cell(index) for data in body.rows} for index in (0, *filled)}
    prose = {
        index
        for index, cell in filled.items()
        if cell.endswith(":") or len(cell.split()) > max(len(c.split()) for c in columns[index])
    }
    text = filled.keys() - body.kinds.keys()
    unlike = other + len(prose & text) + (not row.cells[0] and "" not in columns[0])
    like = same + sum(filled[index] in columns[index] for index in text)
    is_loose = row.filled < body.used or (prose and len(set(filled.values())) == row.filled)
    return unlike - like if body.kinds and unlike and is_loose else -1


def _fits(row: JudgedRow, body: Body) -> bool:
    other, same = body.contrast(row)
    is_whole = row.filled >= 0.7 * min(data.filled for data in body.rows)
    return same > other and is_whole and body.spans(row) and not _NOTE.match(row.cells[0])


def _is_sparse(row: JudgedRow, body: Body) -> bool:
    """Whether the row may be a further line of a note that starts above it."""
    return row.filled < body.used and row.filled <= (1 if body.contrast(row)[1] else 2)


def _is_note(row: JudgedRow, body: Body, is_apart: bool) -> bool:
    text = next(filter(None, row.cells), "")
    other, same = body.contrast(row)
    if is_ruler(row.cells) or kind_of(text) != "text":
        return False
    is_lone = _is_sparse(row, body) and (row.filled == 1 or bool(body.kinds))
    if _NOTE.match(text) or (re.fullmatch(_TOPIC, text.lower()) and not same):
        is_irregular = len(row.record.cells) != body.width or other > 0 or is_apart
        return is_irregular or is_lone or (row.filled == 1 and 0 in body.kinds)
    if not is_lone or same or (row.filled == 2 and body.used == 3 and not is_apart):
        return False
    longest = max(len(data.cells[0]) for data in body.rows)
    is_prose = len(text.split()) > 1 and len(text) > (1.5 if len(text.split()) > 3 else 2) * longest
    return is_apart or is_prose or other > 0 or (len(row.record.cells) < body.width and " " in text)


@dataclass(frozen=True)
class Totals:
    """The numbers decide, since Total is also a company."""

    grid: Grid
    body: Body
    separator: str | None
    options: ReadOptions

    def find(self) -> tuple[np.ndarray, Record | None]:
        """Mark the totals. Also give a last row that is called Total, but does not add up."""
        adds, count, doubtful = self.options.does("sums"), len(self.grid.lines), None
        is_total = self._subtotals() if adds else np.zeros(count, bool)
        is_total[0] |= adds and self._adds_up(0, np.flatnonzero(~is_total)[1:])
        last_rows = range(count - 1, max(count - 7, 1), -1)
        for row in last_rows if self.options.footer_rows is None else ():
            label, rest, has_gaps = self._describe(row)
            is_named = bool(_TOTAL.fullmatch(label) and "text" not in map(kind_of, rest))
            first = filter(is_text, self.grid.columns[:5] if is_named else ())
            is_named &= sum(pc.equal(cells, label).true_count for cells in first) <= 1
            is_sure = is_named and (not adds or has_gaps or label.lower() not in ("total", "sum"))
            if is_sure or (adds and self._adds_up(row, np.flatnonzero(~is_total[:row]))):
                is_total[row:] = True
            elif is_named and not is_total[row]:
                doubtful = self.grid.records(row, row + 1)[0]
            if rest and not (is_total[row] or re.fullmatch(_FIGURE, label)):
                break
        return is_total, doubtful

    def _describe(self, row: int) -> tuple[str, list[str], bool]:
        """Its first filled cell, the others, and whether it is blank where other rows never are."""
        line, cells, _ = self.grid.records(row, row + 1)[0]
        label, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
        others = [other for other in self.body.rows if other.record.line != line]
        blanks = [index for index, cell in enumerate(cells[:JUDGED_COLUMNS]) if not cell.strip()]
        return label, rest, any(all(other.cell(i) for other in others) for i in blanks)

    def _amounts(self, rows: np.ndarray) -> np.ndarray:
        """(rows, columns), of the first few columns of numbers."""
        numeric = [c for i, c in enumerate(self.grid.columns) if self.body.kinds.get(i) == "number"]
        columns = [as_text(cells.take(rows)) for cells in numeric[:12]]
        by_mark, _ = numbers.parse_numbers(pa.concat_arrays(columns or [pa.repeat("", len(rows))]))
        proven = self.options.decimal or proven_way(by_mark)
        values = by_mark[proven or ("," if self.separator == ";" else ".")].reshape(-1, len(rows)).T
        return np.where(np.abs(values) < 1e100, values, np.nan)

    def _adds_up(self, row: int, others: np.ndarray) -> bool:
        label, _, has_gaps = self._describe(row)
        is_called = bool(re.fullmatch(_FIGURE, label) or re.search(_MENTION, label))
        own, *near = self._amounts(np.append(row, others[-20:]))
        is_large = (own >= 0.99 * np.nansum(np.abs(near), axis=0)) & (own > 0)
        if len(others) < 2 or not (is_called or is_large.any()):
            return False  # without reading all rows
        values, filled = self._amounts(others), np.isfinite(own).sum()
        sums, largest = np.nansum(values, axis=0), np.abs(np.nan_to_num(values)).max(axis=0)
        has_parts = np.count_nonzero(np.nan_to_num(values), axis=0) >= (2 if is_called else 3)
        is_sum = has_parts & np.isclose(own, sums, rtol=0.002, atol=0)
        if is_called:
            means = sums / np.maximum(np.isfinite(values).sum(axis=0), 1)
            is_mean = np.isclose(own, means, rtol=0.005) & (means != largest) & (row > 0)
            # A total may also cover rows that are not listed.
            is_beyond = (own > 2 * largest) & (_TOTAL.fullmatch(label) is not None) & (row > 0)
            return bool(is_sum.any() or (is_mean | is_beyond).sum() > filled / 2)
        agreeing = (is_sum & is_large & ~np.isclose(own, 2 * largest)).sum()  # not 1, 2, 4, 8, …
        return bool(agreeing >= max(1 if len(others) >= 8 else 2, 0 if has_gaps else filled / 3))

    def _subtotals(self) -> np.ndarray:
        """Rows that speak of a total, if nearly all add up the rows since an earlier such row."""
        marks = np.zeros(len(self.grid.lines), bool)
        for cells in filter(is_text, self.grid.columns[:5]):
            marks |= matches(cells[:1000], _MENTION).any() and matches(cells, _MENTION)
        if not 2 <= len(rows := np.flatnonzero(marks)) < len(marks) / 2:
            return marks & False
        values = self._amounts(np.arange(len(marks)))
        running = np.nancumsum(np.where(marks[:, None], 0, values), axis=0)[rows]
        for index, row in enumerate(rows):
            sums = running[index] - np.vstack([0 * running[0], running[max(0, index - 50) : index]])
            marks[row] = (np.isclose(sums, values[row], rtol=0.002, atol=0) & (sums != 0)).any()
        return marks & (marks.sum() >= 0.8 * len(rows))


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
