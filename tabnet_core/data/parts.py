"""Inputs that are derived from one column's code, and count towards that column.

A date's count of days hides its place in the day, the week and the year. A text's code packs
its scores for several classes.
"""

from typing import NamedTuple

import numpy as np

# In days. Until a cycle comes round again it only repeats the trend, and misleads on later dates.
_SHORTEST_SPAN = {"hour": 1, "weekday": 7, "month": 400, "day of year": 400}
_HALF_SECOND = 0.5 / 86_400
_FARTHEST_DAY = 1e8
MOST_SCORED_CLASSES, _STEPS = 32, 128
_DIGITS = (MOST_SCORED_CLASSES, _STEPS) * 2  # 24 bits, which float32 holds exactly
_A_CLASS = _STEPS * MOST_SCORED_CLASSES * _STEPS


class Part(NamedTuple):
    """As a tuple of plain values, it survives JSON."""

    column: int  # position in the table's codes
    # "hour" (0 to 23), "weekday" (Monday is 0), "month", "day of year" (from 1) or "class score"
    name: str
    offset: float  # the day, counted from 1970, that a code of 0 stands for; or which score

    @property
    def is_cycle(self) -> bool:
        return self.name in _SHORTEST_SPAN

    def of(self, codes: np.ndarray) -> np.ndarray:
        """Float32 (rows,) from a table's codes. A blank cell has blank parts."""
        cells = codes[:, self.column].astype(np.float32)
        if self.is_cycle:
            values = _calendar_part(cells, self.name, self.offset)
        else:
            values = _class_score(cells, int(self.offset))
        return np.where(np.isnan(cells), np.nan, values).astype(np.float32)


def parts_of_dates(codes: np.ndarray, column: int, offset: float) -> list[Part]:
    """The parts that these training rows have something to say about."""
    span = _span(codes[:, column])
    names = [name for name, shortest in _SHORTEST_SPAN.items() if span > shortest]
    parts = [Part(column, name, offset) for name in names]
    return [part for part in parts if _span(part.of(codes)) > 0]


def pack_scores(scores: np.ndarray) -> np.ndarray:
    """One float32 a row of (rows, classes) scores from 0 to 1: the best class, and a fraction."""
    order = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    best = np.rint(np.take_along_axis(scores, order, axis=1).clip(0, 1) * (_STEPS - 1))
    digits = order[:, 0], best[:, 0].astype(int), order[:, 1], best[:, 1].astype(int)
    return np.ravel_multi_index(digits, _DIGITS) / _A_CLASS


def _class_score(cells: np.ndarray, place: int) -> np.ndarray:
    whole = np.rint(np.nan_to_num(cells) * _A_CLASS).clip(0, np.prod(_DIGITS) - 1).astype(int)
    first, best, second, next_best = np.unravel_index(whole, _DIGITS)
    return ((first == place) * best + (second == place) * next_best) / (_STEPS - 1)


def _calendar_part(cells: np.ndarray, name: str, offset: float) -> np.ndarray:
    # Float32 can round midnight down into the day before, by half its spacing at most.
    days = cells.astype(float) + offset + np.abs(np.spacing(cells)) / 2 + _HALF_SECOND
    hours = np.floor(np.nan_to_num(days).clip(-_FARTHEST_DAY, _FARTHEST_DAY) * 24).astype(int)
    dates = (hours // 24).astype("datetime64[D]")
    if name == "hour":
        return hours % 24
    if name == "weekday":
        return (hours // 24 + 3) % 7  # 1970 began on a Thursday
    if name == "month":
        return dates.astype("datetime64[M]").astype(int) % 12 + 1
    return (dates - dates.astype("datetime64[Y]")).astype(int) + 1


def _span(values: np.ndarray) -> float:
    return np.fmax.reduce(values) - np.fmin.reduce(values)
