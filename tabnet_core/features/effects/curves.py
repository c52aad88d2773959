"""Accumulated local effects: a model's change over each step of an axis, summed along the axis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tabnet_core.features.effects.axes import Axis, Kind, Step, Traits, level_axis, number_axis
from tabnet_core.features.effects.dates import cycle_axis, date_parts, trend_axis
from tabnet_core.measures.cells import is_ordered
from tabnet_core.measures.grid import as_numbers, is_dated, with_real_dates

# The outputs (rows, outputs) for these rows of the table, with these columns' cells replaced.
Probe = Callable[[np.ndarray, dict[str, pd.Series]], np.ndarray]

_INTERVALS, _MOST_LEVELS = 24, 20
_ROWS_FOR_THE_AVERAGE, _CELLS_AT_ONCE = 10_000, 5_000_000
_BARS = 40
_SKEW_FOR_LOGARITHMS, _BUNCHED = 10, 0.2


@dataclass(frozen=True, eq=False)
class Curve:
    """Arrays of two dimensions are (points, outputs). Effects average zero over the rows."""

    column: str
    part: str  # "hour", "weekday" or "month" for a cycle of a date
    kind: Kind
    labels: list[str]
    places: np.ndarray  # NaN for a blank and for levels; days since 1970 for a date
    rows: np.ndarray  # nearest to each point
    effect: np.ndarray
    margin: np.ndarray  # half the width of the 95% band
    unevenness: float  # how much rows differ in their changes: none without interactions

    @property
    def title(self) -> str:
        return f"{self.column} ({self.part})" if self.part else self.column

    @property
    def is_line(self) -> bool:
        """Else its points are drawn as bars."""
        return np.isfinite(self.places).sum() > 2

    @property
    def is_bunched(self) -> bool:
        """Most points of a line crowd near its start, where logarithms cannot spread them."""
        first, most, last = np.nanquantile(self.places, [0, 0.75, 1])
        return self.kind == "number" and first <= 0 and most - first < _BUNCHED * (last - first)

    @property
    def sizes(self) -> np.ndarray:
        """For each output, the root mean square of the effect over the rows."""
        return np.sqrt(self.rows @ self.effect**2 / max(self.rows.sum(), 1))

    def order(self, values: np.ndarray) -> np.ndarray:
        """The points for bars: by falling value, unless they have an order of their own."""
        return np.argsort(-values if self.kind == "level" else np.zeros(len(values)), kind="stable")


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: np.ndarray
    rows: np.ndarray
    is_logarithmic: bool = False


class Study:
    """One model on one table.

    `units` labels rows that are not independent of each other. `width` is the number of cells
    that the probe needs for a row, if more than the table has.
    """

    def __init__(
        self, table: pd.DataFrame, probe: Probe, units: np.ndarray | None, seed: int, width: int = 0
    ) -> None:
        self.table, self._probe, self._seed = table, probe, seed
        self._units = np.arange(len(table)) if units is None else units
        self._block = max(64, _CELLS_AT_ONCE // max(width, table.shape[1]))

    def probe(self, rows: np.ndarray, cells: dict[str, pd.Series]) -> np.ndarray:
        outputs = []
        for start in range(0, len(rows), self._block):
            block = slice(start, start + self._block)
            moved = {name: new.iloc[block].reset_index(drop=True) for name, new in cells.items()}
            outputs.append(self._probe(rows[block], moved))
        return np.concatenate(outputs)

    def predictions(self) -> np.ndarray:
        """Of a sample of the rows as they are."""
        return self.probe(self.generator().permutation(len(self.table))[:_ROWS_FOR_THE_AVERAGE], {})

    @cached_property
    def _traits(self) -> Traits:
        return Traits(self.table)

    def parts(self, name: str) -> list[str]:
        cells = with_real_dates(self.table[name])
        return date_parts(cells) if is_dated(cells) else []

    def axis(self, name: str, part: str = "", most: int | None = None) -> Axis:
        """With `most` intervals or levels, if fewer than usual will do."""
        cells = with_real_dates(self.table[name])
        if part:
            return cycle_axis(cells, part)
        if not is_ordered(cells) or np.isnan(as_numbers(cells)).all():
            return level_axis(cells, most or _MOST_LEVELS, self._traits)
        return (trend_axis if is_dated(cells) else number_axis)(cells, most or _INTERVALS)

    def generator(self) -> np.random.Generator:
        """Afresh for each curve, so that two models are asked about the same rows."""
        return np.random.default_rng(self._seed)

    def curve(self, axis: Axis, rows_a_step: int, among: np.ndarray | None = None) -> Curve:
        """`among` marks the rows to use, if not all."""
        among = (axis.points >= 0) & (True if among is None else among)
        rng = self.generator()
        takers = [_takers(step, among, rows_a_step, rng) for step in axis.steps]
        sizes = np.array([len(rows) for rows in takers], dtype=int)
        rows = np.concatenate([np.empty(0, dtype=int), *takers])
        taken = np.repeat(np.arange(len(sizes)), sizes)
        changes = self._changes(axis, rows, taken)
        means = np.zeros((len(sizes), changes.shape[1]))
        np.add.at(means, taken, changes / sizes[taken, None])
        counts = np.bincount(axis.points[among], minlength=len(axis.labels))
        paths = axis.paths - counts @ axis.paths / counts.sum()
        effect, deviations = paths @ means, changes - means[taken]
        # Each row's pull on its step's mean, with Bessel's correction.
        pulls = deviations / np.sqrt(sizes * (sizes - 1).clip(min=1))[taken, None]
        # The band comes from the steps' means, and from the centring.
        steps = [self._variance(rows, paths.T[taken] * pull[:, None]) for pull in pulls.T]
        centring = self._variance(among, effect[axis.points[among]] / among.sum())
        degrees = max(len(np.unique(self._units[among])) - 1, 1)
        margin = stdtrit(degrees, 0.975) * np.sqrt(np.transpose(steps) + centring)
        unevenness = float(np.abs(pulls).sum())
        return Curve(
            axis.name, axis.part, axis.kind, axis.labels, axis.places, counts, effect, margin,
            unevenness,
        )  # fmt: skip

    def _changes(self, axis: Axis, rows: np.ndarray, taken: np.ndarray) -> np.ndarray:
        if not len(rows):
            return self.probe(np.arange(1), {})[:0]
        starts_and_ends = np.array([[step.start, step.end] for step in axis.steps], dtype=float)
        twice, ends = np.tile(rows, 2), starts_and_ends[taken].T.ravel()
        before, after = np.split(self.probe(twice, {axis.name: axis.move(twice, ends)}), 2)
        return after - before

    def _variance(self, rows: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Of the sums of these rows' terms, with each unit's rows taken together."""
        return (pd.DataFrame(terms).groupby(self._units[rows]).sum() ** 2).sum().to_numpy()


def _takers(step: Step, among: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    sides = [side[among[side]] for side in step.sides]
    share = max(1, most // len(sides))
    return np.concatenate([rng.choice(s, min(share, len(s)), replace=False) for s in sides])


def histogram_of(axis: Axis) -> Histogram | None:
    """Over the span of a line. Other axes show the rows of each point instead."""
    places, positions = axis.places[~np.isnan(axis.places)], axis.positions
    if axis.kind not in ("number", "date") or len(places) <= 2:
        return None
    low, high = places[0], places[-1]
    inside = positions[(positions >= low) & (positions <= high)]
    if axis.kind == "number" and low > 0 and high > _SKEW_FOR_LOGARITHMS * np.median(inside):
        edges = np.geomspace(low, high, _BARS + 1)
        return Histogram(edges, np.histogram(inside, edges)[0], is_logarithmic=True)
    # Bars that hold equally many of the possible values, such as whole numbers, have no comb.
    grain = np.diff(np.unique([*inside, low, high])).min()
    width = grain * np.ceil((high - low + grain) / grain / _BARS - 1e-9)
    edges = low - grain / 2 + width * np.arange(np.ceil((high - low + grain) / width - 1e-9) + 1)
    return Histogram(edges, np.histogram(inside, edges)[0])
