"""Few and small changes that reach a goal, with values that the table holds.

A goal is a margin: above 0 once it is achieved, and rising on the way. A beam search changes one
more column at a time, until it is. What it finds is then pared down: needless changes go, and
numbers slide back as far as they can. The model is only ever called on batches, so any will do.

A candidate is an array with, for each column, a position in its `Alternatives.values`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.data.columns import column_of
from tabnet_core.data.target import Threshold

Goal = Callable[[np.ndarray], np.ndarray]  # outputs (rows, outputs) to margins (rows,)

# In log odds. A change must clear the line by more than a model's rounding.
_CLEARANCE = 1e-4


def class_goal(wanted: list[int], threshold: Threshold | None = None) -> Goal:
    """Any of these classes is predicted, by the rule of `Target.predicted`."""

    def margins(outputs: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(outputs, 1e-300))
        if threshold is not None:
            # The class sought leads the best other by as much as it is over its threshold.
            sought = logs[:, threshold.sought] - np.log(max(threshold.value, 1e-301))
            logs[:, threshold.sought] = np.delete(logs, threshold.sought, 1).max(axis=1) + sought
        return logs[:, wanted].max(axis=1) - np.delete(logs, wanted, 1).max(axis=1) - _CLEARANCE

    return margins


def range_goal(low: float, high: float) -> Goal:
    """The prediction is from `low` to `high`. Either may be infinite."""

    def margins(outputs: np.ndarray) -> np.ndarray:
        inside = np.minimum(outputs[:, 0] - low, high - outputs[:, 0])
        return np.where(inside == 0, np.finfo(float).tiny, inside)

    return margins


def value_goal(value: float, *, upward: bool) -> Goal:
    return range_goal(value, np.inf) if upward else range_goal(-np.inf, value)


MOST_ROWS = 20_000  # that values are taken from

_PROBES, _LEVELS_PROBED = 12, 40


@dataclass(frozen=True, eq=False)
class Alternatives:
    """Everything here but `values` is, or goes by, positions in `values`."""

    values: pd.Series  # rising if they have an order; with the row's own
    own: int
    distances: np.ndarray  # from the row's own value, 0 to 1
    probes: np.ndarray  # a few that span the column, to try first
    of_rows: np.ndarray  # each row's value; a blank counts as no change
    can_slide: bool  # whether the values between `own` and another are lesser changes

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        """The first of `cells` is the row's own, and the others are the table's."""
        ordered = column_of(cells).is_ordered
        is_value = cells.notna().to_numpy() & ~cells.isin([np.inf, -np.inf]).to_numpy()
        found, _ = pd.factorize(cells.where(is_value), sort=ordered)
        is_blank = found[0] < 0
        own = found[0] = found.max() + 1 if is_blank else found[0]
        places, first_rows = np.unique(found, return_index=True)
        values = cells.iloc[first_rows[places >= 0]].reset_index(drop=True)
        counts = np.bincount(found[1:][found[1:] >= 0], minlength=len(values))
        if ordered and counts.any():
            distances, probes = _along(values[: len(values) - is_blank], counts, own)
        else:
            # A rare level is a longer way off than a common one.
            distances = 1 - 0.7 * np.sqrt(counts / max(counts.sum(), 1))
            probes = np.argsort(-counts, kind="stable")[:_LEVELS_PROBED]
        distances[own] = 0
        of_rows = np.where(found < 0, own, found)[1:]
        return cls(values, own, distances, probes[probes != own], of_rows, ordered and not is_blank)


def _along(values: pd.Series, counts: np.ndarray, own: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances and probes go by rank and by size alike, to suit even and skewed columns."""
    held = counts[: len(values)]
    ranks = (held.cumsum() - held / 2) / held.sum()
    numbers = pd.to_numeric(values).to_numpy(dtype=float)  # dates too
    sizes = (numbers - numbers[0]) / (np.ptp(numbers) or 1)
    start = own if own < len(values) else np.searchsorted(ranks, 0.5)  # a blank: the median
    distances = (np.abs(ranks - ranks[start]) + np.abs(sizes - sizes[start])) / 2
    steps = np.linspace(0, 1, _PROBES)
    probes = np.r_[np.searchsorted(ranks, steps), np.searchsorted(sizes, steps), own - 1, own + 1]
    return np.resize(distances, len(counts)), np.unique(probes.clip(0, len(values) - 1))


Margins = Callable[[pd.DataFrame], np.ndarray]  # above 0 for each row that reaches the goal

MOST_COLUMNS = 100  # that are worth offering to one search

_COLUMNS_FOLLOWED, _VALUES_FOLLOWED = 24, 3
# The beam's width after each change. Few goals need many changes, so it narrows.
_BEAMS = (16,) * 7 + (2,) * (_COLUMNS_FOLLOWED - 7)
_PARED_FOR_EACH = 3
_ROWS_BORROWED = 2_000
_RETREATS = np.array([0.001, 0.003, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95])
_SLIDES = 8


def find_changes(table: pd.DataFrame, margins: Margins, count: int) -> pd.DataFrame:
    """Up to `count` changed copies of the first row, with values from the other rows.

    Fewest columns come first, and then the nearest. None changes all the columns that another does.
    """
    columns = {name: Alternatives.of(cells) for name, cells in table.items()}
    if not any(len(column.probes) for column in columns.values()):
        return table.head(0)
    search = _BeamSearch(margins, columns)
    found = search.grow(count)
    if not len(found):
        found = search.borrow()
    pared = search.pare(search.different(found, _PARED_FOR_EACH * count))
    return search.rows(search.different(pared, count))


class _BeamSearch:
    def __init__(self, margins: Margins, columns: dict[str, Alternatives]) -> None:
        self._margins = lambda candidates: margins(self.rows(candidates))
        self._names, self._columns = list(columns), list(columns.values())
        self._own = np.array([column.own for column in self._columns])
        self._slides = np.array([column.can_slide for column in self._columns])

    def rows(self, candidates: np.ndarray) -> pd.DataFrame:
        cells = zip(self._names, self._columns, candidates.T, strict=True)
        return pd.DataFrame({name: column.values.array.take(at) for name, column, at in cells})

    def grow(self, count: int) -> np.ndarray:
        moves = np.array([(c, v) for c, column in enumerate(self._columns) for v in column.probes])
        beam, found, best = self._own[None], self._own[None][:0], -np.inf
        for depth, width in enumerate(_BEAMS, 1):
            tried = self._beyond(self._extended(beam, moves), found)
            if not len(tried):
                break
            margins = self._margins(tried)
            is_last = len(found) > 0 or margins.max() <= best
            found = self.different(np.vstack([found, tried[margins > 0]]), _PARED_FOR_EACH * count)
            if is_last or len(found) >= count:
                break
            if depth == 1:
                moves = _promising(moves, margins)
            best, ranked = margins.max(), self._beyond(tried[np.argsort(-margins)], found)
            _, firsts = np.unique(ranked != self._own, axis=0, return_index=True)
            beam = ranked[np.sort(firsts)[:width]]
        return found

    def _extended(self, beam: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Each candidate with each move (column, value) on a column that it has left alone."""
        parent, move = np.nonzero((beam == self._own)[:, moves[:, 0]])
        extended = beam[parent]
        extended[np.arange(len(move)), moves[move, 0]] = moves[move, 1]
        return extended

    def _beyond(self, candidates: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Those that do not just add to the columns of one already found."""
        lacking = (candidates == self._own).astype(np.float32) @ (found != self._own).T
        return candidates[(lacking > 0).all(axis=1)]

    def borrow(self) -> np.ndarray:
        """Other rows' values, all at once: for a model that no single change moves."""
        rows = np.column_stack([column.of_rows[:_ROWS_BORROWED] for column in self._columns])
        return rows[self._margins(rows) > 0]

    def pare(self, found: np.ndarray) -> np.ndarray:
        found = self._improved(found, self._undone, len(self._columns))
        # Together first, or one number would slide far back and leave the other at its extreme.
        found = self._improved(found, self._slid_together, 1)
        found = self._improved(found, self._slid_apart, _SLIDES)
        return self._improved(found, self._undone, len(self._columns))

    def _improved(
        self, found: np.ndarray, variants: Callable[[np.ndarray], Iterator[np.ndarray]], rounds: int
    ) -> np.ndarray:
        """Replace each candidate by its nearest variant that still reaches the goal."""
        found, moving = found.copy(), np.arange(len(found))
        for _ in range(rounds):
            pairs = [(place, variant) for place in moving for variant in variants(found[place])]
            if not pairs:
                break
            places, tried = map(np.array, zip(*pairs, strict=True))
            good = (self._margins(tried) > 0) & (tried != found[places]).any(axis=1)
            order = self._nearest_first(tried[good])
            moving, firsts = np.unique(places[good][order], return_index=True)
            found[moving] = tried[good][order][firsts]
        return found

    def _undone(self, candidate: np.ndarray) -> Iterator[np.ndarray]:
        for column in np.flatnonzero(candidate != self._own):
            yield np.where(np.arange(len(candidate)) == column, self._own, candidate)

    def _slid_together(self, candidate: np.ndarray) -> Iterator[np.ndarray]:
        yield from self._slid(candidate, self._slides)

    def _slid_apart(self, candidate: np.ndarray) -> Iterator[np.ndarray]:
        for column in np.flatnonzero((candidate != self._own) & self._slides):
            yield from self._slid(candidate, np.arange(len(candidate)) == column)

    def _slid(self, candidate: np.ndarray, which: np.ndarray) -> np.ndarray:
        gaps = (self._own - candidate) * which
        steps = np.sign(gaps) * np.ceil(np.abs(gaps) * _RETREATS[:, None]).astype(int)
        return candidate + steps[np.r_[True, np.diff(steps, axis=0).any(axis=1)]]

    def _nearest_first(self, candidates: np.ndarray) -> np.ndarray:
        distances = [c.distances[at] for c, at in zip(self._columns, candidates.T, strict=True)]
        return np.lexsort((np.sum(distances, axis=0), (candidates != self._own).sum(axis=1)))

    def different(self, candidates: np.ndarray, most: int) -> np.ndarray:
        left, chosen = candidates[self._nearest_first(candidates)], candidates[:0]
        while len(left) and len(chosen) < most:
            chosen = np.vstack([chosen, left[0]])
            left = self._beyond(left, left[:1])
        return chosen


def _promising(moves: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Of the columns that did most alone: their best values, and a few that span the others."""
    ranked = moves[np.argsort(-margins, kind="stable")]
    kept = []
    for column in list(dict.fromkeys(ranked[:, 0]))[:_COLUMNS_FOLLOWED]:
        own = ranked[ranked[:, 0] == column]
        # A value that does harm alone may help once another column has changed.
        places = np.r_[:_VALUES_FOLLOWED, np.linspace(0, len(own) - 1, _VALUES_FOLLOWED + 1)]
        kept.append(own[np.unique(places.astype(int).clip(max=len(own) - 1))])
    return np.concatenate(kept)
