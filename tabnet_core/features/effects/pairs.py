"""Pairs of columns that interact: where the effect of one depends on the other."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from tabnet_core.features.effects.axes import Axis, Step
from tabnet_core.features.effects.curves import Curve, Study
from tabnet_core.measures.cells import BLANK
from tabnet_core.measures.grid import FEWEST_ROWS

CANDIDATES = 10
_MOST_PAIRS = 5
_COARSE, _FINE = 4, 10  # intervals or levels, for measuring a pair and for drawing it
_ROWS_A_PAIR, _ROWS_A_STEP = 500, 80
_BANDS, _MOST_BANDS = 3, 5
# As shares of the predictions' standard deviation: over all rows, and at its largest.
_LEAST_STRENGTH, _LEAST_CONTRAST = 0.04, 0.25
_LEAST_PROBABILITY = 1e-6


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
    study: Study, curves: list[Curve], spread: float, report: Callable[[float], None]
) -> list[Pair]:
    """Among the columns whose effect differs most from row to row, strongest first."""
    candidates = sorted(curves, key=lambda curve: -curve.unevenness)[:CANDIDATES]
    axes = {c: study.axis(c.column, c.part, _COARSE) for c in candidates if c.unevenness > 0}
    pairs = [pair for pair in combinations(axes, 2) if pair[0].column != pair[1].column]
    strengths: list[float] = []
    for first, second in pairs:
        report(len(strengths) / len(pairs))
        strengths.append(interaction_strength(study, axes[first], axes[second]))
    order = np.argsort(strengths)[::-1][:_MOST_PAIRS]
    strong = [index for index in order if strengths[index] > _LEAST_STRENGTH * spread]
    drawn = [_drawn(study, pairs[i][0], pairs[i][1], strengths[i]) for i in strong]
    outputs = range(curves[0].effect.shape[1])
    return [p for p in drawn if max(p.contrast(k).gap for k in outputs) > _LEAST_CONTRAST * spread]


def interaction_strength(study: Study, first: Axis, second: Axis) -> float:
    """The root mean square over the rows of the second-order accumulated effect."""
    rng, cells = study.generator(), list(product(first.steps, second.steps))
    if not cells:
        return 0.0
    masks = {step: _takes(step, len(study.table)) for step in (*first.steps, *second.steps)}
    shared = [np.flatnonzero(masks[one] & masks[other]) for one, other in cells]
    most = max(FEWEST_ROWS, _ROWS_A_PAIR // len(cells))
    takers = [rng.choice(rows, min(most, len(rows)), replace=False) for rows in shared]
    sizes = np.array([len(rows) for rows in takers])
    if not sizes.any():
        return 0.0
    taken, rows = np.repeat(np.arange(len(cells)), sizes), np.tile(np.concatenate(takers), 4)
    corners = np.array([list(product((a.start, a.end), (b.start, b.end))) for a, b in cells])
    ends = corners[taken].transpose(2, 1, 0).reshape(2, -1)  # (axes, corners × rows)
    moved = {axis.name: axis.move(rows, to) for axis, to in zip((first, second), ends, strict=True)}
    twists = _twists(study.probe(rows, moved).reshape(4, len(taken), -1))
    means = np.zeros((len(cells), twists.shape[1]))
    np.add.at(means, taken, twists / sizes[taken, None])
    by_step = means.reshape(len(first.steps), len(second.steps), -1)
    surface = np.einsum("pa,abk,qb->pqk", first.paths, by_step, second.paths, optimize=True)
    shares = np.zeros((*surface.shape[:2], 1))
    placed = (first.points >= 0) & (second.points >= 0)
    np.add.at(shares, (first.points[placed], second.points[placed]), 1 / len(placed))
    # What either column could do alone is taken out, by turns.
    for along in (0, 1) * 10:
        total = shares.sum(axis=along, keepdims=True).clip(min=1e-12)
        surface -= (shares * surface).sum(axis=along, keepdims=True) / total
    return float(np.sqrt((shares * surface**2).sum(axis=(0, 1)).max()))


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
    bands = {
        label: rows
        for label, rows in _bands(study.axis(across.column, across.part, _MOST_BANDS + 1)).items()
        if (rows & (axis.points >= 0)).sum() >= 2 * FEWEST_ROWS
    }
    curves = [study.curve(axis, _ROWS_A_STEP, rows) for rows in bands.values()]
    return Pair(across.title, strength, list(bands), curves)


def _bands(axis: Axis) -> dict[str, np.ndarray]:
    """The rows of each of a few levels, or of a low, a middle and a high stretch."""
    if "level" in axis.kind or len(axis.labels) <= _BANDS:
        return {label: axis.points == i for i, label in enumerate(axis.labels[:_MOST_BANDS])}
    places = axis.places[~np.isnan(axis.places)]
    below = np.array([(axis.positions <= place).sum() for place in places[:-1]])
    thirds = np.arange(1, _BANDS) / _BANDS * np.isfinite(axis.positions).sum()
    cuts = np.unique(np.abs(below - thirds[:, None]).argmin(axis=1))
    names = [axis.labels[cut] for cut in cuts]
    labels = [f"up to {names[0]}", *(f"over {names[0]}, up to {name}" for name in names[1:])]
    found = np.where(np.isnan(axis.positions), -1, np.searchsorted(places[cuts], axis.positions))
    bands = {label: found == i for i, label in enumerate([*labels, f"over {names[-1]}"])}
    return bands | {BLANK: found < 0}
