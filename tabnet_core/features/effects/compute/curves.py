"""Accumulated local effects: a model's change over each step of an axis, summed along the axis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from heapq import nlargest
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.cells import FEWEST_ROWS
from tabnet_core.data.columns import Date, Number, column_of
from tabnet_core.data.design import Design
from tabnet_core.features.effects.compute import axes
from tabnet_core.features.effects.compute.axes import Axis, Kind, Step

# The outputs (rows, outputs) for these rows of the table, with these columns' cells replaced.
Probe = Callable[[np.ndarray, dict[str, pd.Series]], np.ndarray]

_INTERVALS, _MOST_LEVELS = 24, 20
_CELLS_AT_ONCE = 5_000_000
_BUNCHED = 0.2
_LEVEL = 0.01

CANDIDATES = 10
_MOST_PAIRS, _SHORTLIST = 5, 12
_COARSE, _FINE = 4, 10  # intervals or levels, for measuring a pair and for drawing it
_ROWS_TO_SHORTLIST, _ROWS_A_PAIR, _ROWS_A_STEP = 100, 500, 80
_BANDS, _MOST_BANDS = 3, 5
# As shares of the predictions' standard deviation: over all rows, and at its largest.
_LEAST_STRENGTH, _LEAST_CONTRAST = 0.04, 0.25
_LEAST_PROBABILITY = 1e-6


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
    reach: float = 0.0  # how far a row's output moves along the axis, counting both ways

    @property
    def title(self) -> str:
        return f"{self.column} ({self.part})" if self.part else self.column

    @property
    def is_line(self) -> bool:
        """Else its points are drawn as bars."""
        return np.isfinite(self.places).sum() > 2

    @property
    def is_bunched(self) -> bool:
        """Most points of a line crowd near its start, so that a chart spaces them evenly."""
        first, most, last = np.nanquantile(self.places, [0, 0.75, 1])
        return self.kind == "number" and most - first < _BUNCHED * (last - first)

    @property
    def sizes(self) -> np.ndarray:
        """For each output, the root mean square of the effect over the rows."""
        return np.sqrt(self.rows @ self.effect**2 / max(self.rows.sum(), 1))

    def order(self, values: np.ndarray) -> np.ndarray:
        """The points for bars: by falling value, unless they have an order of their own."""
        return np.argsort(-values if self.kind == "level" else np.zeros(len(values)), kind="stable")


class Study:
    """One model on one table. `width` is the cells that the probe needs a row, if they are more."""

    def __init__(
        self, table: pd.DataFrame, probe: Probe, design: Design, seed: int, width: int = 0
    ) -> None:
        self.table, self._probe, self._design, self._seed = table, probe, design, seed
        self.weights = np.ones(len(table)) if design.weights is None else design.weights
        self._column = cache(lambda name: column_of(table[name]))
        self._block = max(64, _CELLS_AT_ONCE // max(width, table.shape[1]))

    def probe(self, rows: np.ndarray, cells: dict[str, pd.Series]) -> np.ndarray:
        outputs = []
        for start in range(0, len(rows), self._block):
            block = slice(start, start + self._block)
            moved = {name: new.iloc[block].reset_index(drop=True) for name, new in cells.items()}
            outputs.append(self._probe(rows[block], moved))
        return np.concatenate(outputs)

    @cached_property
    def _traits(self) -> axes.Traits:
        return axes.Traits(self.table)

    def parts(self, name: str) -> list[str]:
        return axes.date_parts(self.table[name]) if isinstance(self._column(name), Date) else []

    def axis(self, name: str, part: str = "", most: int | None = None) -> Axis:
        """With `most` intervals or levels, if fewer than usual will do."""
        column = self._column(name)
        cells = column.read(self.table[name])
        if part:
            return axes.cycle_axis(cells, part)
        counts = cells.value_counts() if isinstance(column, Number) else []
        # Of two values, a rare one is pooled as a level is, since it may be one person's.
        is_line = len(counts) > 2 or min(counts, default=0) >= FEWEST_ROWS
        if not isinstance(column, Number) or not is_line or np.isnan(column.numbers(cells)).all():
            return axes.level_axis(cells, most or _MOST_LEVELS, self._traits)
        if isinstance(column, Date):
            return axes.trend_axis(cells, most or _INTERVALS)
        return axes.number_axis(column, cells, most or _INTERVALS)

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
        shares, means = self.step_means(rows, taken, changes, len(sizes))
        points, weights = axis.points[among], self.weights[among] / self.weights[among].sum()
        paths = axis.paths - np.bincount(points, weights, len(axis.labels)) @ axis.paths
        effect = paths @ means
        # Each row's pull on its step's mean, with Bessel's correction.
        bessel = np.sqrt(sizes / (sizes - 1).clip(min=1))
        pulls = (changes - means[taken]) * (shares * bessel[taken])[:, None]
        # The band comes from the steps' means, and from the centring.
        steps = [self._variance(rows, paths.T[taken] * pull[:, None]) for pull in pulls.T]
        centring = self._variance(among, effect[points] * weights[:, None])
        degrees = max(len(pd.unique(self._design.units[among])) - 1, 1)
        margin = scipy.special.stdtrit(degrees, 0.975) * np.sqrt(np.transpose(steps) + centring)
        if effect.shape[1] > 1:  # The steps of different rows can add up to more than certainty.
            effect /= np.ptp(effect, axis=0).clip(min=1)
        return Curve(
            axis.name, axis.part, axis.kind, axis.labels, axis.places,
            np.bincount(points, minlength=len(axis.labels)), effect, margin,
            unevenness=float(np.abs(pulls).sum()), reach=float((shares @ np.abs(changes)).max()),
        )  # fmt: skip

    def step_means(
        self, rows: np.ndarray, taken: np.ndarray, values: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's share in the step that it took, and each step's mean of `values`."""
        shares = self.weights[rows] / np.bincount(taken, self.weights[rows])[taken].clip(1e-300)
        return shares, np.transpose([np.bincount(taken, shares * v, count) for v in values.T])

    def _changes(self, axis: Axis, rows: np.ndarray, taken: np.ndarray) -> np.ndarray:
        if not len(rows):
            return self.probe(np.arange(1), {})[:0]
        starts_and_ends = np.array([[step.start, step.end] for step in axis.steps], dtype=float)
        twice, ends = np.tile(rows, 2), starts_and_ends[taken].T.ravel()
        before, after = np.split(self.probe(twice, {axis.name: axis.move(twice, ends)}), 2)
        return after - before

    def _variance(self, rows: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Of the sums of these rows' terms, with each unit's rows taken together."""
        units = pd.factorize(self._design.units[rows])[0]
        return np.array([np.square(np.bincount(units, column)).sum() for column in terms.T])


def _takers(step: Step, among: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    sides = [side[among[side]] for side in step.sides]
    share = max(1, most // len(sides))
    return np.concatenate([rng.choice(s, min(share, len(s)), replace=False) for s in sides])


@dataclass(frozen=True, eq=False)
class Residuals:
    """What a model leaves unexplained, which tells whether the table bears one of its terms out."""

    values: np.ndarray  # (rows, outputs): actual less predicted
    is_held_out: np.ndarray
    design: Design
    scale: np.ndarray | float = 1.0  # of a term in each row's prediction, if not the same

    def support(self, term: np.ndarray, degrees: int) -> np.ndarray:
        """For each output: whether the partial residuals rise with the term, (rows, outputs).

        Held-out rows are a fair test. The model drew the term from the others, so on all rows it
        must pass Scheffé's bound for any shape of so many degrees of freedom.
        """
        term, held, every = term * self.scale, self.is_held_out, np.ones(len(term), dtype=bool)
        overfit = self.values.std(axis=0) / self.values[held].std(axis=0).clip(1e-12)
        on_held, on_all = (
            np.array(
                [self._z(own, rest, among) for own, rest in zip(term.T, self.values.T, strict=True)]
            )
            for among in (held, every)
        )
        bound = np.sqrt(scipy.special.chdtri(max(degrees, 1), _LEVEL))
        return (on_held > -scipy.special.ndtri(_LEVEL / 2)) | (on_all * overfit.clip(max=1) > bound)

    def _z(self, term: np.ndarray, residuals: np.ndarray, among: np.ndarray) -> float:
        if not among.any() or not np.ptp(term[among]):
            return 0.0
        x, y = (v - self.design.mean(v, among).estimate for v in (term, term + residuals))
        covariance, variance = (self.design.mean(x * v, among).estimate for v in (y, x))
        noise = self.design.mean(x * (y - x * covariance / (variance or 1)), among)
        return (
            covariance * scipy.special.ndtri(0.975) / np.maximum(noise.high - noise.estimate, 1e-30)
        )


class Contrast(NamedTuple):
    gap: float  # between the two bands' changes
    bands: list[int]  # the one that changes more comes first
    points: list[int]


@dataclass(frozen=True, eq=False)
class Pair:
    other: str  # the title of the column whose bands of rows each get a curve
    strength: float  # the typical size of what the two columns do only together
    bands: list[str]
    curves: list[Curve]  # of the first column, one for each band

    @property
    def title(self) -> str:
        return f"{self.curves[0].title} × {self.other}"

    def contrast(self, output: int) -> Contrast:
        """The two bands, and the two points, between which the change differs most."""
        best = Contrast(0.0, [], [])
        for bands in combinations(range(len(self.curves)), 2):
            one, other = (self.curves[band] for band in bands)
            shared = np.flatnonzero(np.minimum(one.rows, other.rows) >= FEWEST_ROWS)
            gaps = (one.effect - other.effect)[shared, output]
            if len(shared) > 1 and np.ptp(gaps) > best.gap:
                points = sorted(shared[[gaps.argmin(), gaps.argmax()]].tolist())
                moves = {b: np.ptp(self.curves[b].effect[points, output]) for b in bands}
                best = Contrast(float(np.ptp(gaps)), sorted(bands, key=lambda b: -moves[b]), points)
        return best


def strongest_pairs(
    study: Study, curves: list[Curve], spread: float, residuals: Residuals, report: Callable
) -> list[Pair]:
    """Among the columns whose effect differs most from row to row, those that the table shows."""
    candidates = sorted(curves, key=lambda curve: -curve.unevenness)[:CANDIDATES]
    coarse = {c: study.axis(c.column, c.part, _COARSE) for c in candidates if c.unevenness > 0}
    pairs = [pair for pair in combinations(coarse, 2) if pair[0].column != pair[1].column]

    def measured(pair: tuple[Curve, Curve], rows: int) -> tuple[float, np.ndarray]:
        report()
        term = _joint_term(study, coarse[pair[0]], coarse[pair[1]], rows)
        return float(np.sqrt((study.weights @ term**2).max() / study.weights.sum())), term

    if len(pairs) > _SHORTLIST:
        pairs = nlargest(_SHORTLIST, pairs, key=lambda pair: measured(pair, _ROWS_TO_SHORTLIST)[0])
    strengths = {}
    for pair in pairs:
        strength, term = measured(pair, _ROWS_A_PAIR)
        degrees = len(coarse[pair[0]].steps) * len(coarse[pair[1]].steps)
        if strength > _LEAST_STRENGTH * spread and residuals.support(term, degrees).any():
            strengths[pair] = strength
    strong = nlargest(_MOST_PAIRS, strengths, key=strengths.__getitem__)
    drawn = [_drawn(study, *pair, strengths[pair]) for pair in strong]
    outputs = range(residuals.values.shape[1])
    return [p for p in drawn if max(p.contrast(k).gap for k in outputs) > _LEAST_CONTRAST * spread]


def _joint_term(study: Study, first: Axis, second: Axis, sample: int) -> np.ndarray:
    """(rows, outputs): the second-order accumulated effect at each row."""
    rng, cells = study.generator(), list(product(first.steps, second.steps))
    masks = {step: _takes(step, len(study.table)) for step in (*first.steps, *second.steps)}
    shared = [np.flatnonzero(masks[one] & masks[other]) for one, other in cells]
    most = max(FEWEST_ROWS, sample // max(len(cells), 1))
    takers = [rng.choice(rows, min(most, len(rows)), replace=False) for rows in shared]
    sizes = np.array([len(rows) for rows in takers])
    if not sizes.any():
        return np.zeros((len(study.table), 1))
    taken, rows = np.repeat(np.arange(len(cells)), sizes), np.tile(np.concatenate(takers), 4)
    corners = np.array([list(product((a.start, a.end), (b.start, b.end))) for a, b in cells])
    ends = corners[taken].transpose(2, 1, 0).reshape(2, -1)  # (axes, corners × rows)
    moved = {axis.name: axis.move(rows, to) for axis, to in zip((first, second), ends, strict=True)}
    twists = _twists(study.probe(rows, moved).reshape(4, len(taken), -1))
    means = study.step_means(rows[: len(taken)], taken, twists, len(cells))[1]
    by_step = means.reshape(len(first.steps), len(second.steps), -1)
    surface = np.einsum("pa,abk,qb->pqk", first.paths, by_step, second.paths, optimize=True)
    placed, shape = (first.points >= 0) & (second.points >= 0), (*surface.shape[:2], 1)
    cell = (first.points * shape[1] + second.points) * placed
    shares = np.bincount(cell, study.weights * placed, np.prod(shape)).reshape(shape)
    # What either column could do alone is taken out, by turns.
    for along in (0, 1) * 10:
        total = shares.sum(axis=along, keepdims=True).clip(min=1e-12)
        surface -= (shares * surface).sum(axis=along, keepdims=True) / total
    return surface.reshape(shares.size, -1)[cell] * placed[:, None]


def _takes(step: Step, rows: int) -> np.ndarray:
    return np.bincount(np.concatenate(step.sides), minlength=rows) > 0


def _twists(corners: np.ndarray) -> np.ndarray:
    """(rows, outputs) from (4, rows, outputs): how one step's change differs across the other.

    Probabilities level off towards 0 and 1, which would make any two strong columns interact.
    So the twist is measured in logarithms, and only then turned back into probability.
    """
    signs = np.array([1.0, -1.0, -1.0, 1.0])
    if corners.shape[2] == 1:
        return np.tensordot(signs, corners, 1)
    twists = np.tensordot(signs, np.log(corners.clip(min=_LEAST_PROBABILITY)), 1)
    typical = corners.mean(axis=0)
    return typical * (twists - (typical * twists).sum(axis=1, keepdims=True))


def _drawn(study: Study, first: Curve, second: Curve, strength: float) -> Pair:
    """The column with more points runs along the picture, and a line before levels."""
    along, across = sorted((first, second), key=lambda c: ("level" in c.kind, -len(c.labels)))
    axis = study.axis(along.column, along.part, _FINE)
    found = axes.bands_of(study.table[across.column], across.part, _BANDS)
    sizes = found[axis.points >= 0].value_counts()
    full = sizes.index[sizes >= 2 * FEWEST_ROWS][: None if across.part else _MOST_BANDS]
    bands = [band for band in found.cat.categories if band in full]
    curves = [study.curve(axis, _ROWS_A_STEP, (found == band).to_numpy()) for band in bands]
    return Pair(across.title, strength, bands, curves)
