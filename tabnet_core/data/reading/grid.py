"""The rows below a header, as columns of equal length: text, or numbers where all is plain."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.body import JUDGED_COLUMNS
from tabnet_core.data.reading.result import Record

_BATCH_CELLS = 500_000
_ROWS_FOR_THREADS = 20_000


def map_long(work: Callable[[Any], Any], parts: Iterable[Any], rows: int) -> list[Any]:
    """Parts of many rows go to several cores, since Arrow and NumPy let other threads run."""
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        return list((map if rows < _ROWS_FOR_THREADS else pool.map)(work, parts))


def is_text(cells: pa.Array) -> bool:
    return isinstance(cells, pa.StringArray | pa.DictionaryArray)


def as_text(cells: pa.Array) -> pa.Array:
    return pc.ascii_trim_whitespace(cells.cast(pa.string()).fill_null(""))


@dataclass(frozen=True)
class Grid:
    """A grid that is made from another takes its columns over, so that only one is in memory."""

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
                facts.append((line, len(row), any(map(str.strip, row[width:]))))
                cells += row if len(row) == width else (row + [""] * width)[:width]
            batches.append(pa.array(cells, pa.string()))
        flat = pa.concat_arrays(batches)
        lines, widths, overflows = np.array(facts, np.int64).reshape(-1, 3).T
        columns = [flat.take(np.arange(index, len(flat), width)) for index in range(width)]
        return cls(columns, lines, widths, overflows.astype(bool))

    @classmethod
    def of_columns(cls, columns: list[pa.Array], width: int) -> "Grid":
        rows = len(columns[0])
        overflows = np.zeros(rows, bool)
        for column in columns[width:]:
            overflows |= pc.not_equal(as_text(column), "").to_numpy(False)
        padding = [pa.repeat("", rows)] * (width - len(columns)) if width > len(columns) else []
        lines, widths = np.arange(1, rows + 1), np.full(rows, len(columns))
        return cls(columns[:width] + padding, lines, widths, overflows)

    def with_rows(self, other: "Grid") -> "Grid":
        """Put in the rows of `other`, whose lines count the rows of both from 1."""
        rows, added = len(self.lines), np.arange(len(other.lines))
        order = np.insert(np.arange(rows), other.lines - 1 - added, rows + added)
        return Grid(
            [pa.concat_arrays([self.columns.pop(0), more]).take(order) for more in other.columns],
            np.arange(1, len(order) + 1),
            np.append(self.widths, other.widths)[order],
            np.append(self.overflows, other.overflows)[order],
        )

    def without(self, is_dropped: np.ndarray) -> "Grid":
        if not is_dropped.any():
            return self
        is_kept, mask = ~is_dropped, pa.array(~is_dropped)
        columns = [self.columns.pop(0).filter(mask) for _ in range(len(self.columns))]
        return Grid(columns, self.lines[is_kept], self.widths[is_kept], self.overflows[is_kept])

    def records(self, start: int, stop: int) -> list[Record]:
        judged = self.columns[:JUDGED_COLUMNS]
        columns = [as_text(cells[start:stop]).to_pylist() for cells in judged]
        rows = zip(self.lines[start:stop], self.widths[start:stop], *columns, strict=True)
        return [Record(int(n), (cells + [""] * width)[:width]) for n, width, *cells in rows]

    def rows_equal_to(self, cells: list[str]) -> np.ndarray:
        """Mark the rows that hold just these cells. Most rows are ruled out by the first."""
        marks = ~self.overflows
        for column, cell in zip(self.columns, map(str.strip, cells), strict=False):
            if not is_text(column):
                marks &= column.is_null().to_numpy(False) & (cell == "")
            else:
                part = column if marks.all() else column.filter(marks)
                marks[marks.copy()] = pc.equal(as_text(part), cell).to_numpy(False)
            if not marks.any():
                break
        return marks
