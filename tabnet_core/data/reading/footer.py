"""Find the notes below a table, and the rows that add up others."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import numbers
from tabnet_core.data.reading.body import JUDGED_COLUMNS, Body, Row, is_ruler, judged_rows, kind_of
from tabnet_core.data.reading.grid import Grid, as_text, is_text
from tabnet_core.data.reading.labels import matches, proven_way
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import Record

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
    for index in range(len(rows) - 1, 0, -1):
        if _is_note(rows[index], data, index in gaps):
            start = rows[index].record.line
        elif not _is_sparse(rows[index], data):
            break
    return start


def _fits(row: Row, body: Body) -> bool:
    other, same = body.contrast(row)
    is_whole = row.filled >= 0.7 * min(data.filled for data in body.rows)
    return same > other and is_whole and body.spans(row) and not _NOTE.match(row.cells[0])


def _is_sparse(row: Row, body: Body) -> bool:
    """Whether the row may be a further line of a note that starts above it."""
    return row.filled < body.used and row.filled <= (1 if body.contrast(row)[1] else 2)


def _is_note(row: Row, body: Body, is_apart: bool) -> bool:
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
        is_old, count, doubtful = self.options.is_format_1, len(self.grid.lines), None
        is_total = np.zeros(count, bool) if is_old else self._subtotals()
        is_total[0] |= not is_old and self._adds_up(0, np.flatnonzero(~is_total)[1:])
        last_rows = range(count - 1, max(count - 7, 1), -1)
        for row in last_rows if self.options.footer_rows is None else ():
            label, rest, has_gaps = self._describe(row)
            is_named = bool(_TOTAL.fullmatch(label) and "text" not in map(kind_of, rest))
            first = filter(is_text, self.grid.columns[:5] if is_named else ())
            is_named &= sum(pc.equal(cells, label).true_count for cells in first) <= 1
            is_sure = is_named and (is_old or has_gaps or label.lower() not in ("total", "sum"))
            if is_sure or (not is_old and self._adds_up(row, np.flatnonzero(~is_total[:row]))):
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
