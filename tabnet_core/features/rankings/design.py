"""How rows depend on one another: by group, over time, both or not at all.

Everything that shuffles, resamples or tests rows asks the design what must stay together.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft

from tabnet_core.data.problem import Problem

_FORGOTTEN = 0.1  # an autocorrelation that no longer counts
_MEMORIES_A_STRETCH = 4
_FEWEST_STRETCHES, _MOST_STRETCHES = 10, 200
_LIKENESS_EDGES = (0.2, 0.6)


@dataclass(frozen=True, eq=False)
class Design:
    """Arrays go by position in the problem. Times are ranks."""

    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """The design that the problem's split stands for."""
        keys, kind = problem.split_keys, problem.split_kind
        return cls(keys if kind == "group" else None, keys if kind == "time" else None)

    @property
    def is_independent(self) -> bool:
        return self.groups is None and self.times is None

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(None if k is None else k[rows] for k in (self.groups, self.times)))

    def units(self, y: np.ndarray) -> list[np.ndarray]:
        """Labels from 0 of the rows that count as one observation, for each kind of dependence."""
        found = [] if self.groups is None else [np.unique_inverse(self.groups)[1]]
        if self.times is not None:
            count = int(np.clip(self._periods(y), _FEWEST_STRETCHES, _MOST_STRETCHES))
            found.append(_cut(self.times, count))
        return found or [np.arange(len(y))]

    def folds(self, y: np.ndarray, count: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and test masks. No test row shares a group or a period with a training row."""
        rng, cuts = np.random.default_rng(seed), []
        count = count if self.groups is None or self.times is None else 3
        if self.groups is not None:
            groups = np.unique_inverse(self.groups)[1]
            cuts.append(_cut(rng.permutation(groups.max() + 1)[groups], count))
        if self.times is not None:
            cuts.append(_cut(self.times, count))
        parts = np.column_stack(cuts or [np.lexsort((rng.random(len(y)), y)).argsort() % count])
        cells = product(*map(np.unique, parts.T))
        folds = [((parts != cell).all(axis=1), (parts == cell).all(axis=1)) for cell in cells]
        return [(train, test) for train, test in folds if train.any() and test.any()]

    def subsample(self, rows: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
        """That share of the groups or periods of `rows`. Independent rows are all kept."""
        if self.groups is not None:
            units = np.unique_inverse(self.groups[rows])[1]
        elif self.times is not None:
            units = _cut(self.times[rows], _FEWEST_STRETCHES)
        else:
            return rows
        count = units.max() + 1
        return rows[rng.permutation(count)[units] < np.ceil(share * count)]

    def shuffle(self, values: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each row, the row whose cell it gets in a copy that is as dependent as `values`."""
        donors = np.arange(len(y))
        if self.times is not None:
            # A chance likeness needs both series to be slow, so the shorter memory decides.
            lasts = min(memory(self._in_time_order(series)) for series in (values, y))
            order = np.argsort(self.times, kind="stable")
            if self.groups is None:
                donors[order] = order[_shuffled_stretches(len(y), lasts, rng)]
                return donors
        if self.groups is None:
            return rng.permutation(donors)
        return _swapped_groups(self.groups, donors if self.times is None else self.times, rng)

    def bands(self, codes: np.ndarray) -> np.ndarray:
        """For each column, from 0 to 8: how alike its cells are within groups and over time."""
        bands = np.zeros(codes.shape[1], dtype=int)
        if self.groups is not None:
            order = np.argsort(self.groups, kind="stable")
            bands += np.searchsorted(_LIKENESS_EDGES, neighbour_likeness(codes[order]))
        if self.times is not None:
            likeness = neighbour_likeness(self._in_time_order(codes))
            bands += 3 * np.searchsorted(_LIKENESS_EDGES, likeness)
        return bands

    def drifting(self, codes: np.ndarray, y: np.ndarray) -> list[int]:
        """The columns that, like the target, hold too few independent periods to be judged."""
        if self.times is None or self._periods(y) >= _FEWEST_STRETCHES:
            return []
        return [c for c, series in enumerate(codes.T) if self._periods(series) < _FEWEST_STRETCHES]

    def _periods(self, series: np.ndarray) -> int:
        return len(series) // (_MEMORIES_A_STRETCH * memory(self._in_time_order(series)))

    def _in_time_order(self, values: np.ndarray) -> np.ndarray:
        return values if self.times is None else values[np.argsort(self.times, kind="stable")]


def unit_ranks(codes: np.ndarray) -> np.ndarray:
    """Each column's ranks, centred and of length 1. Blanks and constant columns are 0."""
    ranks = pd.DataFrame(codes).rank(pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)


def neighbour_likeness(codes: np.ndarray) -> np.ndarray:
    """Each column's rank correlation between one row and the next."""
    ranks = unit_ranks(codes)
    return (ranks[1:] * ranks[:-1]).sum(axis=0)


def memory(series: np.ndarray) -> int:
    """After how many rows a series is no longer like itself."""
    size = next_fast_len(2 * len(series))
    spectrum = np.abs(rfft(unit_ranks(series)[:, 0], size)) ** 2
    return max(1, int(np.argmax(irfft(spectrum, size) < _FORGOTTEN)))


def _cut(keys: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` ranges of keys with about as many rows each, labelled from 0."""
    _, position, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    middles = (sizes.cumsum() - sizes / 2) / len(keys)
    return np.unique_inverse((middles * count).astype(int))[1][position]


def _shuffled_stretches(rows: int, lasts: int, rng: np.random.Generator) -> np.ndarray:
    """Positions, from a random start, in stretches of uneven length so that no cycle survives."""
    count = min(rows, max(1, rows // (_MEMORIES_A_STRETCH * lasts)))
    starts = np.sort(rng.choice(rows, count, replace=False))
    positions = (starts[0] + np.arange(rows)) % rows
    stretch = np.searchsorted(starts, positions, "right") % count
    shuffled = positions[np.argsort(rng.permutation(count)[stretch], kind="stable")]
    return shuffled[:: rng.choice([-1, 1])]


def _swapped_groups(groups: np.ndarray, along: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each group takes another's rows in their order, stretched or thinned to its own size."""
    order = np.lexsort((along, groups))
    _, starts, group, sizes = np.unique(groups[order], True, True, True)
    donor = rng.permutation(len(sizes))[group]
    progress = (np.arange(len(groups)) - starts[group] + 0.5) / sizes[group]
    donors = np.empty_like(order)
    donors[order] = order[starts[donor] + (progress * sizes[donor]).astype(int)]
    return donors
