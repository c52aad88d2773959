"""A date's axes: its trend, hour, weekday and month. Each moves a date and leaves the others."""

import calendar
from dataclasses import replace

import numpy as np
import pandas as pd

from tabnet_core.features.effects.axes import Axis, Step, ordered_axis
from tabnet_core.measures.cells import cell_text
from tabnet_core.measures.grid import as_date, as_numbers, round_grid

# The length of each cycle in its own steps, and in days.
_CYCLES = {"hour": (24, 1), "weekday": (7, 7), "month": (12, 365)}
_STRIDES = (7, 1, 1 / 24, 1 / 1440)  # in days
_FEWEST_STRIDES = 8


def date_parts(cells: pd.Series) -> list[str]:
    """The cycles that these dates go round at least once, and vary in."""
    span = _span(as_numbers(cells))
    return [
        part
        for part, (_, days) in _CYCLES.items()
        if span >= days and _part_of(cells, part).nunique() > 1
    ]


def trend_axis(cells: pd.Series, intervals: int) -> Axis:
    """Dates move by whole weeks where there are enough, so that weekday and hour stay."""
    days = as_numbers(cells)
    stride = next((s for s in _STRIDES if _span(days) >= _FEWEST_STRIDES * s), _STRIDES[-1])
    first = np.floor(np.nanmin(days))
    strides = np.floor((days - first) / stride + 1e-6)
    filled = cells.fillna(cells.min())
    filled_strides = np.nan_to_num(strides, nan=np.nanmin(strides))

    def move(rows: np.ndarray, ends: np.ndarray) -> pd.Series:
        return _later(filled.iloc[rows], (ends - filled_strides[rows]) * stride)

    axis = ordered_axis(str(cells.name), strides, round_grid(strides, intervals), move)
    places, days = first + axis.places * stride, first + strides * stride
    values = [pd.NaT if np.isnan(place) else as_date(place) for place in places]
    labels = [cell_text(value) for value in values]
    return replace(axis, kind="date", values=values, labels=labels, places=places, positions=days)


def cycle_axis(cells: pd.Series, part: str) -> Axis:
    """A last step closes the cycle. What a whole turn adds is trend, and is taken out again."""
    length, days = _CYCLES[part]
    positions = _part_of(cells, part).to_numpy(dtype=float, na_value=np.nan)
    places = np.unique(positions[~np.isnan(positions)])

    def move(rows: np.ndarray, ends: np.ndarray) -> pd.Series:
        moved = ends - positions[rows]
        if part == "month":
            return _months_later(cells.iloc[rows], moved.astype(int))
        return _later(cells.iloc[rows], moved * days / length)

    axis = ordered_axis(str(cells.name), positions, places, move)
    count = len(places)
    closing = Step(places[-1], places[0] + length, (np.flatnonzero(positions == places[-1]),))
    steps = [*axis.steps[: count - 1], closing]
    paths = np.tri(count, count, -1) - (places - places[0])[:, None] / length
    if part == "hour":  # A day holds next to no trend, and midnight would change the weekday.
        steps, paths = steps[:-1], np.tri(count, count - 1, -1)
    labels = [_label(part, int(place)) for place in places]
    return replace(
        axis,
        kind="cycle",
        part=part,
        values=[int(place) for place in places] if part == "hour" else labels,
        labels=labels,
        places=places,
        points=np.where(np.isnan(positions), -1, axis.points),
        steps=steps,
        paths=paths,
    )


def _part_of(cells: pd.Series, part: str) -> pd.Series:
    return cells.dt.day_of_week if part == "weekday" else getattr(cells.dt, part)


def _label(part: str, place: int) -> str:
    if part == "hour":
        return f"{place:02}:00"
    return calendar.day_name[place] if part == "weekday" else calendar.month_name[place]


def _span(days: np.ndarray) -> float:
    return float(np.fmax.reduce(days) - np.fmin.reduce(days))


def _later(dates: pd.Series, days: np.ndarray) -> pd.Series:
    """On the column's own clock, so that summer time moves no hour. NaN days give a blank."""
    clock = dates.dt.tz_localize(None).reset_index(drop=True)
    moved = clock + pd.to_timedelta(np.round(days * 86_400), unit="s")
    is_summer = np.zeros(len(moved), dtype=bool)
    return moved.dt.tz_localize(dates.dt.tz, is_summer, "shift_forward").astype(dates.dtype)


def _months_later(dates: pd.Series, months: np.ndarray) -> pd.Series:
    """To the same weekday in the same week of the month; a fifth week counts as the fourth."""
    days = dates.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
    firsts = (days.astype("datetime64[M]") + months).astype("datetime64[D]")
    to_first = (firsts - days).astype(int)
    weeks = np.minimum((dates.dt.day.to_numpy() - 1) // 7, 3)
    return _later(dates, to_first + -to_first % 7 + 7 * weeks)
