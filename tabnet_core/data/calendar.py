"""A date's place in the day, the week and the year, which its count of days hides from a model."""

from typing import Any, NamedTuple

import numpy as np

# In days. Until a cycle comes round again it only repeats the trend, and misleads on later dates.
_SHORTEST_SPAN = {"hour": 1, "weekday": 7, "month": 400, "day of year": 400}
_HALF_SECOND = 0.5 / 86_400
_FARTHEST_DAY = 1e8


class CalendarPart(NamedTuple):
    """One part of the date in `column`. As a tuple of plain values, it survives JSON."""

    column: int  # position in the table's codes
    name: str  # "hour" (0 to 23), "weekday" (Monday is 0), "month" or "day of year" (from 1)
    offset: float  # the day, counted from 1970, that a code of 0 stands for

    @property
    def is_cycle(self) -> bool:
        return self.name in _SHORTEST_SPAN

    def of(self, codes: np.ndarray) -> np.ndarray:
        """Float32 (rows,) from a table's codes. A blank date has blank parts."""
        cells = codes[:, self.column].astype(np.float32)
        # Float32 can round midnight down into the day before, by half its spacing at most.
        days = cells.astype(float) + self.offset + np.abs(np.spacing(cells)) / 2 + _HALF_SECOND
        hours = np.floor(np.nan_to_num(days).clip(-_FARTHEST_DAY, _FARTHEST_DAY) * 24).astype(int)
        dates = (hours // 24).astype("datetime64[D]")
        if self.name == "hour":
            values = hours % 24
        elif self.name == "weekday":
            values = (hours // 24 + 3) % 7  # 1970 began on a Thursday
        elif self.name == "month":
            values = dates.astype("datetime64[M]").astype(int) % 12 + 1
        else:
            values = (dates - dates.astype("datetime64[Y]")).astype(int) + 1
        return np.where(np.isnan(cells), np.nan, values).astype(np.float32)


def parts_of_dates(codes: np.ndarray, column: int, offset: float) -> list[CalendarPart]:
    """The parts that these training rows have something to say about."""
    span = _span(codes[:, column])
    names = [name for name, shortest in _SHORTEST_SPAN.items() if span > shortest]
    parts = [CalendarPart(column, name, offset) for name in names]
    return [part for part in parts if _span(part.of(codes)) > 0]


def calendar_parts(codes: np.ndarray, encoder: Any) -> list[CalendarPart]:
    return encoder.parts(codes)


def _span(values: np.ndarray) -> float:
    return np.fmax.reduce(values) - np.fmin.reduce(values)
