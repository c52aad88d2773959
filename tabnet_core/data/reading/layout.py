"""Find the header among a file's first rows, by contrast: words above numbers, dates or yes/no."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise, zip_longest
from math import prod
from statistics import mean, median
from typing import NamedTuple

from tabnet_core.data.reading.cells import AMONG_VALUES, ENGLISH_ANSWERS, JUDGED_COLUMNS
from tabnet_core.data.reading.dates import looks_like_date
from tabnet_core.data.reading.numbers import KNOWN_UNIT, looks_like_time, looks_numeric
from tabnet_core.data.reading.result import Record

_JUDGED_ROWS = 40
_RULER = re.compile(r"[-=+:| ]*[-=]{3}[-=+:| ]*")


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> str:
    if cell.lower() in AMONG_VALUES:
        return "blank"
    if looks_numeric(cell):
        return "number"
    if looks_like_date(cell) or (":" in cell and looks_like_time(cell)):
        return "date"
    return "boolean" if cell.lower() in ENGLISH_ANSWERS else "text"


def is_ruler(cells: list[str]) -> bool:
    """A drawn line, as under the header of a Markdown or SQL table."""
    filled = filter(str.strip, cells)
    first = next(filled, "")
    return bool(_RULER.fullmatch(first)) and all(map(_RULER.fullmatch, filled))


class JudgedRow(NamedTuple):
    """A record cut down to the columns that are judged."""

    record: Record
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def numbers(self, indexes: list[int]) -> list[float]:
        try:
            return [float(cell.replace(",", ".")) for cell in map(self.cell, indexes) if cell]
        except ValueError:
            return []


class Body:
    """What the data rows look like, judged from the later rows of the file's head."""

    def __init__(self, rows: list[JudgedRow]) -> None:
        self.rows, self.usually_filled = rows, median(row.filled for row in rows)
        self.width = Counter(len(row.record.cells) for row in self.rows).most_common(1)[0][0]
        columns = zip_longest(*(row.cells for row in self.rows), fillvalue="")
        filled = {index: cells for index, cells in enumerate(columns) if any(cells)}
        self.used = len(filled)  # judged columns that hold anything
        self.kinds: dict[int, str] = {}  # of the columns that are not text
        for index, cells in filled.items():
            counts = Counter(kind for kind in map(kind_of, cells) if kind != "blank")
            for kind, count in counts.most_common(1):
                if kind != "text" and count >= 0.6 * counts.total():
                    self.kinds[index] = kind

    def contrast(self, row: JudgedRow) -> tuple[int, int]:
        """How many of the row's cells over typed columns are of another kind, and of the same."""
        cells = self._aligned(row)
        pairs = [(kind_of(cells[i]), kind) for i, kind in self.kinds.items() if i < len(cells)]
        same = sum(found == kind for found, kind in pairs)
        return sum(found != "blank" for found, _ in pairs) - same, same

    def _aligned(self, row: JudgedRow) -> list[str]:
        """R leaves out the name of its first column, which moves the other names left."""
        is_short = len(row.record.cells) == self.width - 1
        has_last = any(other.record.cells[-1].strip() for other in self.rows)
        is_text = all(kind_of(cell) == "text" for cell in row.cells)
        return ["", *row.cells] if is_short and has_last and is_text else row.cells

    def is_data(self, row: JudgedRow) -> bool:
        other, same = self.contrast(row)
        return same >= other and row.filled >= self.usually_filled

    def spans(self, row: JudgedRow) -> bool:
        """Whether the row reaches across the table, unlike a title."""
        is_lone = len(row.record.cells) == 1 < self.width
        return not is_lone and (row.filled > self.used / 2 or self.used <= 2)

    def has_numeric_names(self, row: JudgedRow) -> bool:
        """Years, positions or wavelengths: a series, or whole numbers over decimals."""
        indexes = [i for i, kind in self.kinds.items() if kind == "number"]
        values = row.numbers(indexes)
        others = [found for r in self.rows if r is not row and (found := r.numbers(indexes))]
        if not values or not others:
            return False
        is_rising = len(values) > 1 and all(a < b for a, b in pairwise(values))
        are_decimals = not any(value.is_integer() for other in others for value in other)
        if is_rising and are_decimals and all(value.is_integer() for value in values):
            return True
        tests = (_are_years, _is_series)
        return any(test(values) and sum(map(test, others)) <= len(others) / 10 for test in tests)

    def novelty(self, index: int) -> float:
        """Good and Turing's estimate of the probability that a column's next cell is a new one."""
        counts = Counter(row.cell(index) for row in self.rows)
        return (list(counts.values()).count(1) + 1) / (len(self.rows) + 1)

    def repeats(self, row: JudgedRow) -> float:
        """The share of the row's cells that occur again in their columns."""
        others = [other for other in self.rows if other is not row]
        filled = [(index, cell) for index, cell in enumerate(row.cells) if cell]
        return mean(any(other.cell(i) == cell for other in others) for i, cell in filled)


def _are_years(values: list[float]) -> bool:
    return all(value in range(1800, 2101) for value in values)


def _is_series(values: list[float]) -> bool:
    steps = [round(later - earlier, 6) for earlier, later in pairwise(values)]
    is_sorted = len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0)
    return is_sorted and (len(set(steps)) == 1 or len(steps) >= 7)


def judged_rows(records: list[Record]) -> list[JudgedRow]:
    rows = [JudgedRow(r, [cell.strip() for cell in r.cells[:JUDGED_COLUMNS]]) for r in records]
    return [row for row in rows if row.filled and not is_ruler(row.cells)] or rows[:1]


def judge_body(rows: list[JudgedRow]) -> Body:
    wide = [row for row in rows if row.filled > 1]
    rows = wide if len(wide) > len(rows) / 4 else rows  # notes have one cell
    later = rows[max(1, len(rows) // 3) :] or rows
    return Body(later[:: max(1, len(later) // _JUDGED_ROWS)])


HEAD_LINES = 400
_UNIT = re.compile(rf"[(\[].*[)\]]|{KNOWN_UNIT.pattern}")
_YEARS = re.compile(r"((19|20)\d\d){2,}")
_QUESTION = re.compile(".[?？؟]")
_SURVEY_ROW = re.compile(r'\{"?ImportId|Open-Ended Response$')  # of Qualtrics and SurveyMonkey


class TableLayout(NamedTuple):
    body: Body
    titles: list[Record]
    header: Record | None
    names: list[str]  # as written; empty when there is no header
    extra: list[Record]  # rows of units or group names beside the header
    first_line: int  # where the data starts


def find_layout(head: list[Record], header_row: int | None) -> TableLayout:
    """`head` holds at least one record that is not empty."""
    rows = judged_rows(head)
    if header_row is not None:
        below = [row for row in rows if row.record.line > header_row]
        header = next((record for record in head if record.line == header_row), None)
        titles = [row.record for row in rows if row.record.line < header_row]
        names = header.cells if header else []
        first_line = below[0].record.line if below else head[-1].line + 1
        return TableLayout(judge_body(below or rows), titles, header, names, [], first_line)
    body = judge_body(rows)
    start = _skip_details(rows, body)
    at = _typed_header(rows, start, body) if body.kinds else _text_header(rows, start, body)
    if len(rows) == 1 and all(kind_of(cell) == "text" for cell in rows[0].cells if cell):
        at = 0
    if at is not None:
        return _around_header(rows, at, body, head[-1].line + 1)
    data = (i for i, row in enumerate(rows) if body.spans(row) or body.contrast(row)[1])
    first = next((index for index in data if index >= start), 0)
    return TableLayout(
        body, [row.record for row in rows[:first]], None, [], [], rows[first].record.line
    )


def _skip_details(rows: list[JudgedRow], body: Body) -> int:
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


def _typed_header(rows: list[JudgedRow], start: int, body: Body) -> int | None:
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
        # Numbers right above a row of names are the names of groups.
        below = [body.contrast(later) for later in rows[index + 1 : index + 2] if not ranks]
        is_groups = index < start + 3 and any(words > 1 and not typed for words, typed in below)
        if body.is_data(row) and not is_numeric and not is_groups:
            break
    return max(ranks, key=lambda index: ranks[index], default=None)


def _text_header(rows: list[JudgedRow], start: int, body: Body) -> int | None:
    """With only text there is no contrast, but a header's words do not come again below."""
    spanning = [i for i in range(start, len(rows)) if body.spans(rows[i])]
    full = [i for i in spanning[:10] if len(rows[i].record.cells) >= body.width - 1]
    full = [i for i in full if rows[i].filled > 1 or not rows[i].cells[0] or body.used == 1]
    at = (full or spanning or [start])[0]
    return None if len(rows) > 2 and Body(rows[at:][:200]).repeats(rows[at]) > 0.5 else at


def _around_header(rows: list[JudgedRow], at: int, body: Body, end: int) -> TableLayout:
    header, levels = rows[at].record, [rows[at].record.cells]
    names, extra, below, top = header.cells, list[Record](), rows[at + 1 :], at
    while len(below) > 1 and len(extra) < 3 and _is_second_header(below, names, body):
        if len(names) <= 3 and not extra and _are_names(below[0].cells, names):
            return _around_header(rows, at + 1, body, end)  # every column has a group of its own
        extra, below = [*extra, below[0].record], below[1:]
        first, *rest = cells = extra[-1].cells
        is_level = levels[1:] and not first and not all(map(_UNIT.fullmatch, filter(None, rest)))
        if is_level or not _are_complete(names, body):
            names = _joined(levels := [*levels, cells])
    for row in [] if _are_complete(names, body) else reversed(rows[max(0, at - 3) : at]):
        # A title starts its row, and a line of details ends in the second cell.
        is_groups = not row.cells[0] or any(row.cells[2 if top < at and names[0] else 1 :])
        is_aligned = abs(len(row.record.cells) - len(names)) <= (not row.cells[0])
        if not (is_groups and is_aligned and row.record.line == rows[top].record.line - 1):
            break
        extra, top = [row.record, *extra], top - 1
        names = _joined(levels := [row.record.cells, *levels])
    titles = [row.record for row in rows[:top]]
    return TableLayout(body, titles, header, names, extra, below[0].record.line if below else end)


def _is_second_header(below: list[JudgedRow], names: list[str], body: Body) -> bool:
    """Units, sub-headings or a survey's questions: words over typed columns, unlike one typo."""
    row, (other, same) = below[0], body.contrast(below[0])
    questions, later_questions = (sum(map(bool, map(_QUESTION.search, r.cells))) for r in below[:2])
    is_asking = questions >= max(2, row.filled / 2) and not later_questions
    is_dashes = set(row.cells) <= {"", "-"}  # a row of units, where none has one
    if (is_asking or is_dashes or any(map(_SURVEY_ROW.match, row.cells))) and not same:
        return True
    if body.used > 2 and not _are_complete(names, body):
        levels = ("".join(row.cells), "".join(names[1:]))
        are_years = not row.cells[0] and any(map(_YEARS.fullmatch, levels))
        if are_years or (row.filled == 1 and row.cells[0] and not (names[0] or same)):
            return True  # the latter is pandas' name for its index
    if same or len(row.record.cells) < body.width - 1:
        return False
    text = {i: c for i, c in enumerate(row.cells) if i not in body.kinds and kind_of(c) != "blank"}
    is_new = not any(later.cell(i) == text[i] for i in text for later in below[1:50])
    # In any language: how likely is a row of data to have a word seen nowhere else in each column?
    likelihood = 0.05**other * prod(body.novelty(index) for index in text)
    if is_new and likelihood < 0.02 and (other or len(text) > 2):
        return True
    if other and not row.cells[0] and not _are_complete(names, body):
        return True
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
    return (
        is_short
        and not any(map(_QUESTION.search, cells))
        and len({*cells, *above}) == 2 * len(cells)
    )


def _are_complete(names: list[str], body: Body) -> bool:
    return len({name.strip() for name in names} - {""}) >= body.used


def _joined(levels: list[list[str]]) -> list[str]:
    """A merged cell is written once. It reaches to the right, until a new one starts above it."""
    names, groups = [], [""] * len(levels)
    for written in zip_longest(*levels, fillvalue=""):
        cells = [cell.strip() for cell in written]
        first = next((level for level, cell in enumerate(cells) if cell), 0)
        groups = groups[:first] + cells[first:]
        parts = (re.sub("^(Open-Ended )?Response$", "", part) for part in groups[1:])
        names.append(" ".join(filter(None, dict.fromkeys([groups[0], *parts]))))
    return names
