"""A column as points to draw, joined by short steps that real rows can take.

An effect is the sum of what the model does along those steps. Since only rows that already sit
at a step take it, the model is never asked about a row unlike any in the table.
"""

import calendar
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tabnet_core.data.cells import (
    FEWEST_ROWS,
    as_date,
    as_levels,
    cell_text,
    common_levels,
    round_grid,
)
from tabnet_core.data.columns import Date, Number, column_of

Kind = Literal["number", "date", "cycle", "level", "ordered level"]

_TRAIT_ROWS, _TRAIT_COLUMNS, _TRAIT_LEVELS = 5000, 40, 4
_RARE_SHARE, _NEVER_RARE = 0.005, 30
# The length of each cycle in its own steps, and in days.
_CYCLES = {"hour": (24, 1), "weekday": (7, 7), "month": (12, 365)}
_STRIDES = (7, 1, 1 / 24, 1 / 1440)  # in days
_FEWEST_STRIDES = 8


@dataclass(frozen=True, eq=False)
class Step:
    start: float
    end: float
    sides: tuple[np.ndarray, ...]  # the rows that may take it; each side is sampled alike


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    kind: Kind
    values: list[Any]  # one for each point, as the user knows it
    labels: list[str]
    places: np.ndarray  # (points,), on a number line; NaN for a blank and for levels
    points: np.ndarray  # (rows,), each row's nearest point, or -1
    steps: list[Step]
    paths: np.ndarray  # (points, steps): how much of each step leads from the first point here
    # The cells of these rows, when moved to these starts or ends of steps.
    move: Callable[[np.ndarray, np.ndarray], pd.Series]
    part: str = ""  # of a date


def _ordered_axis(
    name: str, positions: np.ndarray, places: np.ndarray, move: Callable[..., pd.Series]
) -> Axis:
    """Steps between neighbouring places, and from the middle one to blank if there are blanks."""
    is_blank, count = np.isnan(positions), len(places)
    points = np.searchsorted((places[1:] + places[:-1]) / 2, positions)
    points[is_blank] = count
    steps = []
    for index in range(count - 1):
        takes = (positions >= places[index]) & (positions <= places[index + 1])
        if not takes.any():
            takes = (points == index) | (points == index + 1)
        steps.append(Step(places[index], places[index + 1], (np.flatnonzero(takes),)))
    paths = np.tri(count, count - 1, -1)
    if is_blank.any():
        middle = int(np.quantile(points[~is_blank], 0.5, method="lower"))
        sides = np.flatnonzero(points == middle), np.flatnonzero(is_blank)
        steps.append(Step(places[middle], np.nan, sides))
        paths = np.block([[paths, np.zeros((count, 1))], [paths[middle], 1]])
        places = np.append(places, np.nan)
    return Axis(name, "number", [], [], places, points, steps, paths, move)


def number_axis(column: Number, cells: pd.Series, intervals: int) -> Axis:
    def move(rows: np.ndarray, places: np.ndarray) -> pd.Series:
        return column.cells_at(places).astype(cells.dtype)

    axis = _ordered_axis(column.name, column.numbers(cells), column.grid(cells, intervals), move)
    values = column.cells_at(axis.places).tolist()
    tried = [[column.text(value, digits) for value in values] for digits in (4, 6, 15)]
    labels = next((texts for texts in tried if len(set(texts)) == len(values)), tried[-1])
    return replace(axis, values=values, labels=labels)


class Traits:
    """What the rows of a table are like, for telling which levels of a column are neighbours."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._rows = np.random.default_rng(0).permutation(len(table))[:_TRAIT_ROWS]
        sample = table.iloc[self._rows, :_TRAIT_COLUMNS]
        self._traits = {name: _traits_of(cells) for name, cells in sample.items()}

    def distances(self, name: str, points: np.ndarray, count: int) -> np.ndarray:
        """(points, points): how much the rows of two points differ in the other columns."""
        others = [traits for other, traits in self._traits.items() if other != name]
        members = points[self._rows] == np.arange(count)[:, None]
        means = members @ np.hstack([np.zeros((len(self._rows), 1)), *others])
        means /= members.sum(axis=1, keepdims=True).clip(min=1)
        return np.abs(means[:, None] - means).sum(axis=2)


def _traits_of(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iufmM":
        return np.column_stack([cells.rank(pct=True).fillna(0.5), cells.isna()]).astype(float)
    codes = as_levels(cells).cat.codes.to_numpy()
    return (codes[:, None] == np.arange(_TRAIT_LEVELS)) / 2


def level_axis(cells: pd.Series, most: int, traits: Traits) -> Axis:
    """Each level is joined to the one whose rows are most like its own: a shortest tree."""
    fewest = int(np.clip(_RARE_SHARE * len(cells), FEWEST_ROWS, _NEVER_RARE))
    every_level = as_levels(cells)
    levels = common_levels(every_level, most, fewest)
    kind: Kind = "level"
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        kind = "ordered level"
        rank = {cell_text(level, 15): index for index, level in enumerate(cells.cat.categories)}
        order = sorted(levels.cat.categories, key=lambda level: rank.get(level, len(rank)))
        levels = levels.cat.reorder_categories(order)
    labels, points = list(levels.cat.categories), levels.cat.codes.to_numpy().astype(int)
    members = [np.flatnonzero(points == point) for point in range(len(labels))]
    distances = traits.distances(str(cells.name), points, len(labels))
    steps: list[Step] = []
    paths, joined = np.zeros((len(labels), len(labels) - 1)), np.arange(len(labels)) == 0
    while not joined.all():
        open_ends = np.where(joined[:, None] & ~joined, distances, np.inf)
        start, end = divmod(int(open_ends.argmin()), len(labels))
        paths[end], joined[end] = paths[start], True
        paths[end, len(steps)] = 1
        steps.append(Step(start, end, (members[start], members[end])))

    def move(rows: np.ndarray, ends: np.ndarray) -> pd.Series:
        # A cell is borrowed from a row of that point, so pooled levels keep their shares.
        donors = np.empty(len(rows), dtype=int)
        for point, own in enumerate(members):
            donors[ends == point] = own[rows[ends == point] % len(own)]
        return cells.iloc[donors].reset_index(drop=True)

    values = [
        cells.iloc[rows[0]] if label in every_level.cat.categories else label
        for label, rows in zip(labels, members, strict=True)
    ]
    nowhere = np.full(len(labels), np.nan)
    return Axis(str(cells.name), kind, values, labels, nowhere, points, steps, paths, move)


def date_parts(cells: pd.Series, turns: float = 1) -> list[str]:
    """The cycles that these dates go round at least `turns` times, and vary in."""
    span = _span(Date("").numbers(cells))
    return [
        part
        for part, (_, days) in _CYCLES.items()
        if span >= turns * days and part_of(cells, part).nunique() > 1
    ]


def trend_axis(cells: pd.Series, intervals: int) -> Axis:
    """Dates move by whole weeks where there are enough, so that weekday and hour stay."""
    days = Date("").numbers(cells)
    stride = next((s for s in _STRIDES if _span(days) >= _FEWEST_STRIDES * s), _STRIDES[-1])
    first = np.floor(np.nanmin(days))
    strides = np.floor((days - first) / stride + 1e-6)
    filled = cells.fillna(cells.min())
    filled_strides = np.nan_to_num(strides, nan=np.nanmin(strides))

    def move(rows: np.ndarray, ends: np.ndarray) -> pd.Series:
        return _later(filled.iloc[rows], (ends - filled_strides[rows]) * stride)

    axis = _ordered_axis(str(cells.name), strides, round_grid(strides, intervals), move)
    places = first + axis.places * stride
    values = [pd.NaT if np.isnan(place) else as_date(place) for place in places]
    labels = [cell_text(value) for value in values]
    return replace(axis, kind="date", values=values, labels=labels, places=places)


def cycle_axis(cells: pd.Series, part: str) -> Axis:
    """A last step closes the cycle. What a whole turn adds is trend, and is taken out again."""
    length, days = _CYCLES[part]
    positions = part_of(cells, part).to_numpy(dtype=float, na_value=np.nan)
    places = np.unique(positions[~np.isnan(positions)])

    def move(rows: np.ndarray, ends: np.ndarray) -> pd.Series:
        moved = ends - positions[rows]
        if part == "month":
            return _months_later(cells.iloc[rows], moved.astype(int))
        return _later(cells.iloc[rows], moved * days / length)

    axis = _ordered_axis(str(cells.name), positions, places, move)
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


def bands_of(cells: pd.Series, part: str, count: int = 5) -> pd.Series:
    """The column's own bands, or those of one part of its dates."""
    if not part:
        return column_of(cells).bands(cells, count)
    places = part_of(cells, part).rename(part)
    if part == "hour":
        return column_of(places).bands(places, count)
    return places.astype("category").cat.rename_categories(lambda place: _label(part, int(place)))


def part_of(cells: pd.Series, part: str) -> pd.Series:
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
