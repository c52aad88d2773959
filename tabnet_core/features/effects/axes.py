"""A column as points to draw, joined by short steps that real rows can take.

An effect is the sum of what the model does along those steps. Since only rows that already sit
at a step take it, the model is never asked about a row unlike any in the table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from tabnet_core.measures.cells import BLANK, as_levels, cell_text, is_ordered, quantity_text
from tabnet_core.measures.grid import FEWEST_ROWS, as_numbers, common_levels, round_grid

Kind = Literal["number", "date", "cycle", "level", "ordered level"]

_TRAIT_ROWS, _TRAIT_COLUMNS, _TRAIT_LEVELS = 10_000, 40, 4
_RARE_SHARE, _NEVER_RARE = 0.005, 30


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
    positions: np.ndarray  # (rows,), on the same line
    points: np.ndarray  # (rows,), each row's nearest point, or -1
    steps: list[Step]
    paths: np.ndarray  # (points, steps): how much of each step leads from the first point here
    # The cells of these rows, when moved to these starts or ends of steps.
    move: Callable[[np.ndarray, np.ndarray], pd.Series]
    part: str = ""  # of a date


def ordered_axis(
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
    labels = _shortest_labels(places)
    if is_blank.any():
        middle = int(np.quantile(points[~is_blank], 0.5, method="lower"))
        sides = np.flatnonzero(points == middle), np.flatnonzero(is_blank)
        steps.append(Step(places[middle], np.nan, sides))
        paths = np.block([[paths, np.zeros((count, 1))], [paths[middle], 1]])
        places, labels = np.append(places, np.nan), [*labels, BLANK]
    return Axis(name, "number", list(places), labels, places, positions, points, steps, paths, move)


def _shortest_labels(places: np.ndarray) -> list[str]:
    tried = ([quantity_text(place, digits) for place in places] for digits in (4, 6))
    distinct = (labels for labels in tried if len(set(labels)) == len(places))
    return next(distinct, [cell_text(place, 15) for place in places])


def number_axis(cells: pd.Series, intervals: int) -> Axis:
    def move(rows: np.ndarray, places: np.ndarray) -> pd.Series:
        return pd.Series(places).astype(cells.dtype)

    positions = as_numbers(cells)
    return ordered_axis(str(cells.name), positions, round_grid(positions, intervals), move)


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
    if is_ordered(cells):
        return np.column_stack([cells.rank(pct=True).fillna(0.5), cells.isna()]).astype(float)
    codes = as_levels(cells).cat.codes.to_numpy()
    return (codes[:, None] == np.arange(_TRAIT_LEVELS)) / 2


def level_axis(cells: pd.Series, most: int, traits: Traits) -> Axis:
    """Each level is joined to the one whose rows are most like its own: a shortest tree."""
    fewest = int(np.clip(_RARE_SHARE * len(cells), min(FEWEST_ROWS, len(cells) // 10), _NEVER_RARE))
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
    name = str(cells.name)
    return Axis(name, kind, values, labels, nowhere, nowhere[points], points, steps, paths, move)
