"""What a table's data rows look like, so that titles, headers and footnotes stand out."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise, zip_longest
from statistics import mean, median
from typing import NamedTuple

from tabnet_core.data.reading.dates import looks_like_date
from tabnet_core.data.reading.numbers import looks_numeric
from tabnet_core.data.reading.result import Record
from tabnet_core.data.reading.times import looks_like_time
from tabnet_core.data.reading.vocabulary import AMONG_VALUES, ENGLISH_ANSWERS

JUDGED_COLUMNS = 120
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


class Row(NamedTuple):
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

    def __init__(self, rows: list[Row]) -> None:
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

    def contrast(self, row: Row) -> tuple[int, int]:
        """How many of the row's cells over typed columns are of another kind, and of the same."""
        cells = self._aligned(row)
        pairs = [(kind_of(cells[i]), kind) for i, kind in self.kinds.items() if i < len(cells)]
        same = sum(found == kind for found, kind in pairs)
        return sum(found != "blank" for found, _ in pairs) - same, same

    def _aligned(self, row: Row) -> list[str]:
        """R leaves out the name of its first column, which moves the other names left."""
        is_short = len(row.record.cells) == self.width - 1
        has_last = any(other.record.cells[-1].strip() for other in self.rows)
        is_text = all(kind_of(cell) == "text" for cell in row.cells)
        return ["", *row.cells] if is_short and has_last and is_text else row.cells

    def is_data(self, row: Row) -> bool:
        other, same = self.contrast(row)
        return same >= other and row.filled >= self.usually_filled

    def spans(self, row: Row) -> bool:
        """Whether the row reaches across the table, unlike a title."""
        is_lone = len(row.record.cells) == 1 < self.width
        return not is_lone and (row.filled > self.used / 2 or self.used <= 2)

    def has_numeric_names(self, row: Row) -> bool:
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

    def repeats(self, row: Row) -> float:
        """The share of the row's cells that occur again in their columns."""
        others = [other for other in self.rows if other is not row]
        filled = [(index, cell) for index, cell in enumerate(row.cells) if cell]
        return mean(any(other.cell(i) == cell for other in others) for i, cell in filled)


def _are_years(values: list[float]) -> bool:
    return len(set(values) & set(range(1800, 2101))) == len(values)


def _is_series(values: list[float]) -> bool:
    steps = [round(later - earlier, 6) for earlier, later in pairwise(values)]
    is_sorted = len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0)
    return is_sorted and (len(set(steps)) == 1 or len(steps) >= 7)


def judged_rows(records: list[Record]) -> list[Row]:
    rows = [Row(r, [cell.strip() for cell in r.cells[:JUDGED_COLUMNS]]) for r in records]
    return [row for row in rows if row.filled and not is_ruler(row.cells)] or rows[:1]


def judge_body(rows: list[Row]) -> Body:
    wide = [row for row in rows if row.filled > 1]
    rows = wide if len(wide) > len(rows) / 4 else rows  # notes have one cell
    later = rows[max(1, len(rows) // 3) :] or rows
    return Body(later[:: max(1, len(later) // _JUDGED_ROWS)])
