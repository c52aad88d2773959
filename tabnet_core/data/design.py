"""Which rows depend on one another, by group or over time, and how much each weighs.

Whatever splits, samples, shuffles or puts an interval on rows asks the design, so that the rows
of one customer, or of one stretch of time, count as one piece of evidence everywhere.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.intervals import Interval, PairedBootstrap, effective_count, t_interval
from tabnet_core.data.metrics import Metric
from tabnet_core.data.splitting import Split, fold_of_rows, make_folds, make_split

_FORGOTTEN = 0.1  # an autocorrelation that no longer counts
_MEMORIES_A_STRETCH = 4
_FEWEST_STRETCHES = 10
_LIKENESS_EDGES = (0.2, 0.6)
_BEYOND_CHANCE = 3  # times
# As in Agresti and Coull's interval: a value that happened not to occur is still uncertain.
_PSEUDO_ROWS = 2
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Design:
    """Of `size` rows. Every array, here and in the methods, has one entry for each of them."""

    size: int
    groups: np.ndarray | None = None  # codes
    times: np.ndarray | None = None  # ranks
    weights: np.ndarray | None = None  # of scores and means; None when all are equal
    memory: float = 0.0  # over how many ranks of time the target stays like itself
    records: np.ndarray | None = None  # codes, shared by the copies of a row at one time

    def following(self, y: np.ndarray, X: pd.DataFrame | None = None) -> Self:
        """With the memory of this target, and the copies among these rows."""
        if self.times is None:
            return self
        records = self.records if X is None else _records(X, self.times, y)
        return replace(self, memory=self._memory_of(y), records=records)

    def take(self, rows: np.ndarray) -> Self:
        """Of the rows at these positions, or under this mask."""
        own = {name: getattr(self, name) for name in ("groups", "times", "weights", "records")}
        size = int(rows.sum()) if rows.dtype == bool else len(rows)
        return replace(self, size=size, **{n: a[rows] for n, a in own.items() if a is not None})

    @property
    def kind(self) -> str:
        """How the rows are split: "random", "group" or "time"."""
        return "group" if self.groups is not None else "random" if self.times is None else "time"

    @property
    def keys(self) -> np.ndarray | None:
        return self.times if self.groups is None else self.groups

    @property
    def is_independent(self) -> bool:
        return self.keys is None

    @cached_property
    def unit_sets(self) -> list[np.ndarray]:
        """Labels from 0 of the rows that count as one observation, for each kind of dependence."""
        found = [] if self.groups is None else [np.unique_inverse(self.groups)[1]]
        if self.times is not None and self.size and np.ptp(self.times):
            # Errors can be slower than the target, so stretches also lengthen as rows are added.
            count = min(self._periods(self.memory), np.sqrt(self.size))
            found.append(_cut(self.times, max(_FEWEST_STRETCHES, round(count))))
        return found or [np.arange(self.size)]

    @property
    def units(self) -> np.ndarray:
        """Each row's group, its stretch of time, or itself. Of two kinds, the one with fewer."""
        return min(self.unit_sets, key=lambda units: units.max(initial=0))

    # Splits. `strata` comes from `Target.strata`.

    def split(self, strata: np.ndarray | None, seed: int) -> Split:
        return make_split(**self._splitting(strata, seed))

    def folds(self, strata: np.ndarray | None, count: int, seed: int) -> list[Split]:
        """For cross-validation. By time, each fold tests on rows later than all it learns from."""
        return make_folds(folds=count, **self._splitting(strata, seed))

    def fold_of_rows(self, strata: np.ndarray | None, count: int, seed: int) -> np.ndarray | None:
        """Whole groups or spans of time; -1 for a class's only row. None if there are too few."""
        return fold_of_rows(folds=count, **self._splitting(strata, seed))

    def _splitting(self, strata: np.ndarray | None, seed: int) -> dict[str, Any]:
        y = np.zeros(self.size) if strata is None else strata
        rule = {"kind": self.kind, "keys": self.keys, "seed": seed}
        return {"y": y, "stratify": strata is not None, **rule}

    def fold_masks(
        self, y: np.ndarray, count: int, seed: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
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

    def half(self, rng: np.random.Generator) -> np.ndarray:
        """A mask of about half of the rows, in whole units."""
        return _cut(rng.permutation(self.units.max() + 1)[self.units], 2) == 1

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

    def shuffle(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each row, the row whose cell it gets in a copy that is as dependent as `values`."""
        donors = np.arange(self.size)
        if self.groups is not None:
            return _swapped_groups(self.groups, donors if self.times is None else self.times, rng)
        if self.times is None:
            return rng.permutation(donors)
        if self.records is not None:
            _, first, record = np.unique(self.records, return_index=True, return_inverse=True)
            single = replace(self.take(first), records=None)
            return first[single.shuffle(values[first], rng)][record]
        # A likeness by chance needs both series to be slow, so the shorter memory decides.
        lasts = min(self._memory_of(values), self.memory or np.inf)
        count = int(np.clip(self._periods(lasts), 1, self.size))
        order = np.argsort(self.times, kind="stable")
        donors[order] = order[_shuffled_stretches(self.size, count, rng)]
        return donors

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

    def drifting(self, codes: np.ndarray) -> list[int]:
        """The columns that, like the target, hold too few independent periods to be judged."""
        if self.times is None or self._periods(self.memory) >= _FEWEST_STRETCHES:
            return []
        periods = [self._periods(self._memory_of(series)) for series in codes.T]
        return np.flatnonzero(np.less(periods, _FEWEST_STRETCHES)).tolist()

    def _memory_of(self, series: np.ndarray) -> float:
        return memory(self._in_time_order(series)) * self._span / self.size

    def _periods(self, lasts: float) -> float:
        return self._span / (_MEMORIES_A_STRETCH * lasts) if lasts else np.inf

    @property
    def _span(self) -> float:
        return self.size if self.times is None else float(np.ptp(self.times) + 1)

    def _in_time_order(self, values: np.ndarray) -> np.ndarray:
        return values if self.times is None else values[np.argsort(self.times, kind="stable")]

    # Estimates. `among` is a mask of the rows meant.

    def mean(
        self,
        values: np.ndarray,
        among: np.ndarray | None = None,
        *,
        level: float = 0.95,
        possible: Sequence[float] = (),
    ) -> Interval:
        """A weighted share of booleans, by Wilson's interval, or a mean, by Student's.

        `possible` lists the few values that a row can have, such as the cost of each error.
        """
        if not (shares := self._shares(among)).any():
            return _UNKNOWN
        inside, tail = shares > 0, (1 + level) / 2
        mean = float(np.average(values[inside], weights=shares[inside]))
        variance, degrees = self._variance(shares * (values - mean), shares)
        rows = effective_count(shares)
        if values.dtype != bool:
            variance += _PSEUDO_ROWS * sum((value - mean) ** 2 for value in possible) / rows**2
            interval = t_interval(mean, np.sqrt(variance), degrees, level)
            floor = 0 if values[inside].min() >= 0 else -np.inf
            return interval.clipped((min(possible, default=floor), max(possible, default=np.inf)))
        z = scipy.special.ndtri(tail)
        if not np.isclose(degrees + 1, inside.sum()) and inside.sum() > 1:
            z = scipy.special.stdtrit(degrees, tail)
            is_mixed = variance > 0 and 0 < values[inside].sum() < inside.sum()
            rows = min(rows, mean * (1 - mean) / variance) if is_mixed else degrees + 1
        middle = (mean + z**2 / (2 * rows)) / (1 + z**2 / rows)
        half = z * np.sqrt(mean * (1 - mean) / rows + z**2 / (4 * rows**2)) / (1 + z**2 / rows)
        low, high = np.round([middle - half, middle + half], 14).tolist()  # so that 100% is exact
        return Interval(mean, low, high).clipped((0, 1))

    def lift(self, values: np.ndarray, among: np.ndarray) -> Interval:
        """The share of booleans among some rows, over their share among all."""
        own, shares = self._shares(among), self._shares(None)
        if not own.any() or not (overall := shares @ values):
            return _UNKNOWN
        lift, rows = own @ values / overall, effective_count(own)
        terms = (own * (values - lift * overall) - lift * shares * (values - overall)) / overall
        variance, degrees = self._variance(terms, shares)
        unseen = np.array([0, 1 / overall]) - lift
        variance += _PSEUDO_ROWS * (unseen @ unseen) * ((1 - shares @ among) / rows) ** 2
        return t_interval(lift, np.sqrt(variance), degrees).clipped((0, np.inf))

    def excess_p_value(self, values: np.ndarray, inside: np.ndarray) -> float:
        """One-sided, for the mean inside being so far above the mean outside.

        It is the larger of two: one from each side's own spread, by units, and one from the spread
        of all rows, which guards against a few rows that happen to be alike.
        """
        sides, values = [self._shares(inside), self._shares(~inside)], values.astype(float)
        if min(map(np.count_nonzero, sides)) < 2 or np.ptp(values) == 0:
            return 1.0
        gap = (sides[0] - sides[1]) @ values
        spreads = [self._variance(side * (values - side @ values), side) for side in sides]
        variances, degrees = np.transpose(spreads)
        if np.isnan(variances).any():
            return 1.0
        own = scipy.special.stdtr(degrees.min(), -gap / max(np.sqrt(variances.sum()), 1e-300))
        pooled = scipy.special.ndtr(-gap / np.sqrt(values.var() * np.square(sides).sum()))
        return float(max(own, pooled))

    def bootstrap(
        self,
        metric: Metric,
        y: np.ndarray,
        outputs: Mapping[str, np.ndarray],
        positive: int = 1,
        most_resamples: int = 1000,
    ) -> PairedBootstrap:
        return PairedBootstrap(
            metric, y, outputs, units=self.units, weights=self.weights, positive=positive,
            most_resamples=most_resamples,
        )  # fmt: skip

    def _shares(self, among: np.ndarray | None) -> np.ndarray:
        """Each row's part in a mean."""
        weights = np.ones(self.size) if self.weights is None else self.weights
        weights = weights if among is None else weights * among
        return weights / (weights.sum() or 1)

    def _variance(self, terms: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
        """Of an estimate to which each row adds its term, and the degrees of freedom."""
        count = effective_count(np.bincount(self.units, shares))
        if count < 1.5:
            return np.nan, np.nan
        sums = np.bincount(self.units, np.where(shares > 0, terms, 0))
        return float(sums @ sums) * count / (count - 1), count - 1


def sample_rows(rows: np.ndarray, most: float, seed: int) -> np.ndarray:
    """All of `rows`, or a sorted random `most` of them."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, int(most), replace=False))


def stratified_sample(
    rows: np.ndarray,
    strata: np.ndarray | None,
    most: float,
    rng: np.random.Generator,
    least: float = 1,
) -> np.ndarray:
    """`most` of `rows`, in their order, and more where a stratum would have under `least`."""
    draws = rng.random(len(rows))
    by_stratum = pd.Series(draws).groupby(np.zeros(len(rows)) if strata is None else strata)
    before = by_stratum.rank(method="first").to_numpy() - 1
    turn = np.lexsort((draws, before / by_stratum.transform("size").to_numpy())).argsort()
    return rows[(turn < most) | (before < least)]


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
    size = 2 ** len(series).bit_length() * 2
    spectrum = np.abs(np.fft.rfft(unit_ranks(series)[:, 0], size)) ** 2
    return max(1, int(np.argmax(np.fft.irfft(spectrum, size) < _FORGOTTEN)))


def _records(X: pd.DataFrame, times: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """None unless rows have copies, as after a join: at their own time, and with their target."""
    if len(pd.unique(times)) == len(times):
        return None
    X = X.astype({name: str for name in X if X[name].dtype == object})  # a list has no hash
    rng, cells = np.random.default_rng(0), pd.util.hash_pandas_object(X, index=False).to_numpy()

    def codes(*keys: np.ndarray) -> np.ndarray:
        return pd.Series(y).groupby(list(keys), sort=False).ngroup().to_numpy()

    def repeats(*keys: np.ndarray) -> int:
        return len(y) - 1 - codes(*keys).max()

    # With a few coarse columns, different cases look the same, but then they do so at any time.
    if (found := repeats(cells, times)) <= _BEYOND_CHANCE * repeats(cells, rng.permutation(times)):
        return None
    differing, by_chance = (found - repeats(cells, times, own) for own in (y, rng.permutation(y)))
    return codes(cells, times) if _BEYOND_CHANCE * differing < by_chance else None


def _cut(keys: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` ranges of keys with about as many rows each, labelled from 0."""
    _, position, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    middles = (sizes.cumsum() - sizes / 2) / len(keys)
    return np.unique_inverse((middles * count).astype(int))[1][position]


def _shuffled_stretches(rows: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Positions, from a random start, in stretches of uneven length so that no cycle survives."""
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
