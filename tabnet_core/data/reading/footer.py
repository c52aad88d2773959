"""Find the footnotes and totals below a table."""

import re

from tabnet_core.data.reading.body import Body, Row, is_ruler, judged_rows, kind_of
from tabnet_core.data.reading.records import Record

TAIL_ROWS = 40
_NOTE = re.compile(
    r"[*#†©]+\s*\w.* |```|\(\d+ rows?\b|\(?\d\) |\[\d\] |"
    r"(notes?|sources?|footnotes?|quelle|fuente|fonte|remarks?|注|备注|来源)\s*\d?\s*[:：]",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"((grand |overall )?totals?|sum|summe|gesamt|insgesamt|totale|totaal|合计|总计|合計|總計|합계)"
    r"( general| général)?:?",
    re.IGNORECASE,
)


def total_label(cells: list[str]) -> str | None:
    """The word that makes this row a row of totals, if it is one."""
    first, *others = [cell.strip() for cell in cells if cell.strip()] or [""]
    is_total = _TOTAL.fullmatch(first) and others and all(kind_of(c) != "text" for c in others)
    return first if is_total else None


def footer_start(tail: list[Record], body: Body, *, has_total: bool) -> int | None:
    """The line on which the footer starts, if the last rows end in one.

    `has_total` is False when "Total" is a label like any other in this table.
    """
    rows, start = judged_rows(tail), None
    for index in range(len(rows) - 1, 0, -1):
        row = rows[index]
        is_apart = row.record.line > rows[index - 1].record.line + 1
        if has_total and total_label(row.cells):
            return row.record.line
        if _is_note(row, body, is_apart):
            start = row.record.line
        elif not _is_sparse(row, body):
            break
    return start


def _is_sparse(row: Row, body: Body) -> bool:
    """Whether the row may be a further line of a note that starts above it."""
    if body.used < 2:
        return False
    return row.filled == 1 or (row.filled == 2 and body.used > 3 and body.contrast(row)[1] == 0)


def _is_note(row: Row, body: Body, is_apart: bool) -> bool:
    text = next(filter(None, row.cells), "")
    other, same = body.contrast(row)
    is_short = len(row.record.cells) < body.width
    if is_ruler(row.cells) or kind_of(text) != "text":
        return False
    if _NOTE.match(text):
        is_irregular = len(row.record.cells) != body.width or other > 0 or is_apart
        return is_irregular or (row.filled == 1 and (body.used > 1 or 0 in body.kinds))
    if not _is_sparse(row, body) or same:
        return False
    longest = max(len(data.cells[0]) for data in body.rows)
    is_prose = len(text.split()) > 3 and len(text) > 1.5 * longest
    return is_apart or is_prose or other > 0 or (is_short and " " in text)
