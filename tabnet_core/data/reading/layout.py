"""Find the header among a file's first rows, by contrast: words above numbers, dates or yes/no."""

import re
from itertools import pairwise
from typing import NamedTuple

from tabnet_core.data.reading.body import Body, Row, judge_body, judged_rows, kind_of
from tabnet_core.data.reading.number_columns import KNOWN_UNIT
from tabnet_core.data.reading.result import Record

HEAD_LINES = 400
_UNIT = re.compile(rf"[(\[].*[)\]]|{KNOWN_UNIT.pattern}")
_SURVEY_ROW = re.compile(r'\{"?ImportId|Open-Ended Response$')  # of Qualtrics and SurveyMonkey


class Layout(NamedTuple):
    body: Body
    titles: list[Record]
    header: Record | None
    names: list[str]  # as written; empty when there is no header
    extra: list[Record]  # rows of units or group names beside the header
    first_line: int  # where the data starts


def find_layout(head: list[Record], header_row: int | None) -> Layout:
    """`head` holds at least one record that is not empty."""
    rows = judged_rows(head)
    if header_row is not None:
        below = [row for row in rows if row.record.line > header_row]
        header = next((record for record in head if record.line == header_row), None)
        titles = [row.record for row in rows if row.record.line < header_row]
        names = header.cells if header else []
        first_line = below[0].record.line if below else head[-1].line + 1
        return Layout(judge_body(below or rows), titles, header, names, [], first_line)
    body = judge_body(rows)
    start = _skip_details(rows, body)
    at = _typed_header(rows, start, body) if body.kinds else _text_header(rows, start, body)
    if len(rows) == 1 and all(kind_of(cell) == "text" for cell in rows[0].cells if cell):
        at = 0
    if at is not None:
        return _around_header(rows, at, body, head[-1].line + 1)
    data = (i for i, row in enumerate(rows) if body.spans(row) or body.contrast(row)[1])
    first = next((index for index in data if index >= start), 0)
    return Layout(body, [row.record for row in rows[:first]], None, [], [], rows[first].record.line)


def _skip_details(rows: list[Row], body: Body) -> int:
    """Pass over comments, and `key, value` lines that an empty row sets apart from a header."""
    for index, (row, following) in enumerate(pairwise(rows[:10]), 1):
        if row.filled > 2:
            break
        other, same = body.contrast(following)
        is_apart = following.record.line > row.record.line + 1
        is_apart |= body.used == 1 and row.cells[0][:1] in "#`" and following.cells[0][:1] != "#"
        if is_apart and other > same and following.filled > body.used / 2:
            return index
    return 0


def _typed_header(rows: list[Row], start: int, body: Body) -> int | None:
    """The row with the most different names, among those before the data."""
    ranks: dict[int, tuple[bool, bool, bool, int]] = {}
    for index in range(start, len(rows)):
        row = rows[index]
        other, same = body.contrast(row)
        spans = body.spans(row)
        is_found = any(rank >= (True, True, True, row.filled) for rank in ranks.values())
        is_numeric = spans and not is_found and body.has_numeric_names(row)
        is_sparse_header = row.filled > 1 and len(row.record.cells) >= body.width
        if (other or is_numeric) and (spans or (is_sparse_header and other > same)):
            names = len(set(filter(None, row.cells))) + (not row.cells[0])
            fits = not any(map(str.strip, row.record.cells[body.width :]))
            ranks[index] = (spans, other > same or is_numeric, fits, names)
        if body.is_data(row) and not is_numeric:
            break
    return max(ranks, key=lambda index: ranks[index], default=None)


def _text_header(rows: list[Row], start: int, body: Body) -> int | None:
    """With only text there is no contrast, but a header's words do not come again below."""
    spanning = [i for i in range(start, len(rows)) if body.spans(rows[i])]
    full = [i for i in spanning[:10] if len(rows[i].record.cells) >= body.width - 1]
    full = [i for i in full if rows[i].filled > 1 or not rows[i].cells[0] or body.used == 1]
    at = (full or spanning or [start])[0]
    return None if len(rows) > 2 and Body(rows[at:][:200]).repeats(rows[at]) > 0.5 else at


def _around_header(rows: list[Row], at: int, body: Body, end: int) -> Layout:
    header, names = rows[at].record, rows[at].record.cells
    titles, extra, below = [row.record for row in rows[:at]], list[Record](), rows[at + 1 :]
    while len(below) > 1 and len(extra) < 3 and _is_second_header(below, names, body):
        if len(names) <= 3 and not extra and _are_names(below[0].cells, names):
            return _around_header(rows, at + 1, body, end)  # every column has a group of its own
        extra, below = [*extra, below[0].record], below[1:]
        if not _are_complete(names, body):
            names = _joined(names, extra[-1].cells)
    if at and rows[at - 1].record.line == header.line - 1:
        is_groups = rows[at - 1].filled > 1 or not rows[at - 1].cells[0]  # a title starts its row
        is_aligned = abs(len(titles[-1].cells) - len(names)) <= (not titles[-1].cells[0])
        if is_groups and is_aligned and not _are_complete(names, body):
            extra, titles = [titles[-1], *extra], titles[:-1]
            names = _joined(extra[0].cells, names)
    return Layout(body, titles, header, names, extra, below[0].record.line if below else end)


def _is_second_header(below: list[Row], names: list[str], body: Body) -> bool:
    """Units, sub-headings or a survey's questions: words over typed columns, unlike one typo."""
    row, (other, same) = below[0], body.contrast(below[0])
    questions, later_questions = (sum("?" in cell[1:] for cell in r.cells) for r in below[:2])
    is_asking = questions >= max(2, row.filled / 2) and not later_questions
    is_dashes = set(row.cells) <= {"", "-"}  # a row of units, where none has one
    if (is_asking or is_dashes or any(map(_SURVEY_ROW.match, row.cells))) and not same:
        return True
    if body.used > 2 and not _are_complete(names, body):
        are_years = not row.cells[0] and re.fullmatch(r"((19|20)\d\d){2,}", "".join(row.cells))
        if are_years or (row.filled == 1 and row.cells[0] and not (names[0] or same)):
            return True  # the latter is pandas' name for its index
    if same or len(row.record.cells) < body.width - 1:
        return False
    text = {i: c for i, c in enumerate(row.cells) if i not in body.kinds and kind_of(c) != "blank"}
    is_new = not any(later.cell(i) == text[i] for i in text for later in below[1:50])
    if not other:  # the sub-headings of columns of text
        is_under_gap = any(not "".join(names[i:][:1]).strip() for i in text)
        return bool(body.kinds) and is_new and is_under_gap and row.filled > 1 and not row.cells[0]
    typed = next(cell for i, cell in enumerate(row.cells) if cell and i not in text)
    # A word stands out among a few levels, or among codes.
    later = ({data.cell(i) for data in body.rows} for i in text)
    stands_out = all(len(c) < len(body.rows) / 3 or not any(map(str.isalpha, c)) for c in later)
    is_words = bool(text) and not re.search(r"\d", "".join(row.cells)) and stands_out
    are_units = body.used > 1 and all(map(_UNIT.fullmatch, text.values()))
    return other > 1 or are_units or (is_new and bool(is_words or _UNIT.fullmatch(typed)))


def _are_names(cells: list[str], above: list[str]) -> bool:
    """Unlike units, or the questions of a survey."""
    is_short = all(0 < len(cell.split()) <= 3 and not _UNIT.fullmatch(cell) for cell in cells)
    return is_short and len({*cells, *above}) == 2 * len(cells)


def _are_complete(names: list[str], body: Body) -> bool:
    return len({name.strip() for name in names} - {""}) >= body.used


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Names from two rows. A merged upper cell is written once and reaches to the right."""
    names, group = [], ""
    for index, name in enumerate(lower):
        above = upper[index].strip() if index < len(upper) else ""
        group = above or (group if name.strip() else "")
        name = re.sub("^(Open-Ended )?Response$", "", name.strip())
        names.append(group if name == group else f"{group} {name}".strip())
    return names + upper[len(lower) :]
