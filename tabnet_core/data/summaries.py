"""One column at a glance: its blanks, its distinct values and its shape."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.data.reading.options import Kind
from tabnet_core.data.reading.result import shorten
from tabnet_core.words import number_text, percent

_BARS = 16


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Kind
    rows: int
    filled: int
    distinct: int
    histogram: list[int]  # over the range of numbers and dates, or of the commonest levels
    description: str
    # Of a column of numbers: the two lowest and two highest values, each with its count.
    ends: tuple[tuple[float, int], ...] = ()
    is_whole: bool = False
    infinite: int = 0

    @property
    def missing_share(self) -> float:
        return 1 - self.filled / self.rows if self.rows else 1.0


def summarise(table: pd.DataFrame) -> dict[str, ColumnSummary]:
    return {str(name): _summary(str(name), cells) for name, cells in table.items()}


def _summary(name: str, cells: pd.Series) -> ColumnSummary:
    if cells.dtype.kind in "iuf":
        return _numbers(name, cells.to_numpy(float))
    if cells.dtype.kind == "M":
        dates = cells.dropna().to_numpy()
        ends = [dates.min(), dates.max()] if len(dates) else []
        span = " to ".join(str(end.astype("datetime64[D]")) for end in ends)
        values, counts = np.unique(dates.astype(float), return_counts=True)
        bars = _bars(values, counts)
        return ColumnSummary(name, "date", len(cells), len(dates), len(values), bars, span)
    levels = cells.value_counts()
    levels = levels[levels > 0]  # an ordered column keeps the levels whose rows were dropped
    filled = int(levels.sum())
    commonest = (
        f"{shorten(str(level), 20)} ({percent(count / filled, 0)})"
        for level, count in levels[:3].items()
    )
    return ColumnSummary(
        name,
        "boolean" if cells.dtype.kind == "b" else "category",
        len(cells),
        filled,
        len(levels),
        levels[:_BARS].tolist(),
        ", ".join(commonest) + (", …" if len(levels) > 3 else ""),
    )


def _numbers(name: str, cells: np.ndarray) -> ColumnSummary:
    """An infinity counts as a blank, as it does for every model."""
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    filled, infinite = int(counts.sum()), int(np.isinf(cells).sum())
    if not filled:
        return ColumnSummary(name, "number", len(cells), 0, 0, [], "", infinite=infinite)
    middle = values[counts.cumsum().searchsorted([(filled + 1) // 2, filled // 2 + 1])]
    low, high, median = map(number_text, (values[0], values[-1], middle[0] / 2 + middle[1] / 2))
    ends = (0, 1, -2, -1) if len(values) > 1 else ()
    return ColumnSummary(
        name,
        "number",
        len(cells),
        filled,
        len(values),
        _bars(values, counts),
        f"{low} to {high}, median {median}" if len(values) > 1 else low,
        tuple((float(values[end]), int(counts[end])) for end in ends),
        bool((values == np.rint(values)).all()),
        infinite,
    )


def histogram(values: np.ndarray, counts: np.ndarray, most: int) -> tuple[np.ndarray, float]:
    """The rows in at most `most` equal bins from the lowest value up, and the bins' width.

    `values` are distinct and sorted. If they lie on a grid, as whole numbers do, every bin holds
    equally many of its points; otherwise the bars would form a comb.
    """
    steps = np.diff(values / 2)  # halves cannot overflow
    if not len(steps):
        return counts, 1.0
    offsets, step = values / 2 - values[0] / 2, max(steps.min(), steps.sum() * 1e-9)
    points = offsets / step
    if np.abs(points - np.rint(points)).max() < 0.05 and points[-1] < 1e4:
        per_bin = np.ceil((np.rint(points[-1]) + 1) / most)
        bins, width = np.rint(points) // per_bin, 2 * step * per_bin
    else:
        bins, width = np.minimum(offsets / offsets[-1] * most, most - 1), offsets[-1] / most * 2
    return np.bincount(bins.astype(int), counts).astype(int), float(width)


def _bars(values: np.ndarray, counts: np.ndarray) -> list[int]:
    return histogram(values, counts, _BARS)[0].tolist()
