"""Each column's own association with the target, with no model and no regard to other columns.

The p-value is that of Spearman's test, Kruskal and Wallis's, or the chi-squared test, whichever
suits the two kinds of value. Where rows are weighted or depend on one another, a score test over
whole groups or stretches of time must agree. The size is a rank correlation.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.columns import Column
from tabnet_core.data.design import Design
from tabnet_core.data.intervals import Interval, effective_count, t_interval
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.compute.likeness import commonest_levels, orthonormal
from tabnet_core.features.rankings.methods.filters import to_levels
from tabnet_core.words import fixed_text, in_words

PASSING_Q = 0.05

_CELLS, _ROWS = 10_000_000, (5_000, 100_000)
# A number is tested for a trend, and in bands for curves and blanks. They share the error rate so.
_TREND_SHARE, _BANDS = 0.9, 5
_LOPSIDED_SHARE = 0.9
_FEWEST_ROWS = 5  # in a side of a contrast
_MEDIUM_EFFECT = 0.5  # Cohen's d
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Association:
    p_value: float = 1.0
    q_value: float = 1.0  # by Benjamini and Hochberg, over all columns
    # Of levels or many classes, it is the strongest contrast's, and the interval allows for that.
    size: Interval = _UNKNOWN
    direction: str = ""  # "churn = yes is less common where tenure is higher"
    # The same for a table: "churn = yes", and "less common if higher".
    outcome: str = ""
    change: str = ""
    is_slight: bool = False  # the interval rules out an effect of medium size
    drifts: bool = False  # as slowly as the target, so that any likeness could be luck

    @property
    def passes(self) -> bool:
        return self.q_value <= PASSING_Q

    @property
    def q_text(self) -> str:
        return "< 0.001" if self.q_value < 0.001 else fixed_text(self.q_value, 3)

    @property
    def in_words(self) -> str:
        size, q = fixed_text(self.size.estimate), self.q_text
        return f"{self.direction} (rank correlation {size}, q {q if '<' in q else f'= {q}'})"


class _Variable(NamedTuple):
    values: np.ndarray  # numbers, or codes from 0
    is_ordered: bool

    def take(self, rows: np.ndarray) -> "_Variable":
        return _Variable(self.values[rows], self.is_ordered)

    def scores(self) -> np.ndarray:
        """(rows, 1) of ranks, or (rows, levels) of indicators."""
        _, position, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        if self.is_ordered:
            return (counts.cumsum() - counts / 2)[position, None]
        return np.eye(self.values.max() + 1)[self.values]


def associate(problem: Problem, seed: int = 0) -> dict[str, Association]:
    """Of every column that is not excluded, on all rows of the problem."""
    from scipy.stats import false_discovery_control

    most = np.clip(_CELLS / len(problem.names), *_ROWS)
    rows = problem.sample(np.arange(len(problem.y)), most, np.random.default_rng(seed), most / 20)
    # SciPy sums ranks in the values' own type, and float32 loses the test in its rounding.
    tests, codes = _Tests(problem, rows), problem.codes[rows].astype(float)
    drifting = tests.design.drifting(codes)
    found = {
        column.name: Association(drifts=True) if index in drifting else tests.of(column, own)
        for index, (column, own) in enumerate(zip(problem.encoder.columns, codes.T, strict=True))
        if column.name not in problem.excluded
    }
    q_values = false_discovery_control([one.p_value for one in found.values()])
    pairs = zip(found.items(), q_values.tolist(), strict=True)
    return {name: replace(one, q_value=q_value) for (name, one), q_value in pairs}


class _Tests:
    def __init__(self, problem: Problem, rows: np.ndarray) -> None:
        target, y = problem.target, problem.y[rows]
        name = target.quantity() if target.exposure else target.name
        self.design, self.name = problem.design.take(rows), in_words([name or "the target"])
        self.y = _Variable(commonest_levels(y), False) if target.classes else _Variable(y, True)
        self.column = ""  # the one that is being tested
        self.is_held_out = ~np.isin(rows, problem.split.train)
        # The classes whose direction may be given: of two, the default one.
        self.classes: dict[int, str] = {}
        for code in [target.default_class] if target.width == 2 else range(len(target.classes)):
            level = self.y.values[y == code]
            if len(level) and len(level) == (self.y.values == level[0]).sum():
                self.classes[level[0]] = in_words([target.labels[code]])
        # A lopsided class cannot correlate strongly with anything.
        share = max(0.5, np.bincount(y).max() / len(y)) if target.classes else 0.5
        self.medium = _MEDIUM_EFFECT * np.sqrt(share * (1 - share))

    def of(self, column: Column, codes: np.ndarray) -> Association:
        self.column = in_words([column.name])
        if len(np.unique(codes)) < 2:
            return Association(size=Interval(0, 0, 0), is_slight=True)
        every, known = np.ones(len(codes), bool), ~np.isnan(codes)
        if column.kind == "text":  # The rows that taught it its words would confirm their luck.
            words = _Variable(codes[rows := known & self.is_held_out], True)
            contrast = {"worded to score higher": words.scores()[:, 0]}
            return self._sized(self._p_value(words, rows), contrast, rows)
        if not column.is_ordered:
            levels = _Variable(commonest_levels(codes), False)
            contrasts = _level_contrasts(column, codes, levels.values)
            return self._sized(self._p_value(levels, every), contrasts, every)
        trend = _Variable(codes[known], True)
        higher = "later" if column.kind == "date" else "higher"
        size = self._sized(1.0, {higher: trend.scores()[:, 0]}, known)
        # A few odd values beside a rare class are far from the normal curve that ranks assume.
        median = np.median(trend.values)
        if not self.y.is_ordered and (trend.values == median).mean() > _LOPSIDED_SHARE:
            trend = _Variable(np.sign(trend.values - median).astype(int) + 1, False)
        bands = _Variable(commonest_levels(to_levels(codes, _BANDS)), False)
        p_trend = self._p_value(trend, known) / _TREND_SHARE
        p_bands = self._p_value(bands, every) / (1 - _TREND_SHARE)
        if p_bands < min(p_trend, 1):
            low, high = np.quantile(codes[known], [0.25, 0.75])
            middle = (low < codes) & (codes < high)
            curve = self._sized(1.0, {"in its middle half": middle, "blank": ~known}, every)
            size = max(size, curve, key=lambda one: np.nan_to_num(abs(one.size.estimate)))
        return replace(size, p_value=min(p_trend, p_bands, 1.0))

    def _p_value(self, x: _Variable, rows: np.ndarray) -> float:
        """`x` is of these rows only."""
        y, design = self.y.take(rows), self.design.take(rows)
        if len(x.values) < _FEWEST_ROWS or np.ptp(x.values) == 0 or np.ptp(y.values) == 0:
            return 1.0
        plain = _independent_p_value(x, y)
        if design.is_independent and design.weights is None:
            return plain
        return max(plain, _score_p_value(x, y, design))

    def _sized(
        self, p_value: float, contrasts: dict[str, np.ndarray], rows: np.ndarray
    ) -> Association:
        """With the strongest correlation between a contrast and the target, or one class."""
        design, outcomes = self.design.take(rows), self.y.take(rows).scores()
        classes = [level for level in self.classes if level < outcomes.shape[1]]
        wheres = [where for where, x in contrasts.items() if _has_two_sides(x)]
        if not wheres or not (self.y.is_ordered or classes):
            return Association(p_value)
        weights = np.ones(design.size) if design.weights is None else design.weights
        xs = _standardised(np.column_stack([contrasts[where] for where in wheres]), weights)
        ys = _standardised(outcomes[:, classes or [0]], weights)
        every = (xs.T * weights) @ ys / (weights.sum() or 1)
        i, j = np.unravel_index(np.abs(every).argmax(), every.shape)
        r, x, y = float(every[i, j]), xs[:, i], ys[:, j]
        influence = r + x * y - r * (x**2 + y**2) / 2  # its mean is r, and as uncertain
        level, count = 1 - 0.05 / every.size, max(effective_count(weights), 2)
        own = design.mean(influence, level=level)
        # A rare level that happens to miss a class looks certain, so normal theory is the floor.
        least = t_interval(r, (1 - r**2) / np.sqrt(count), count - 1, level)
        size = (least if own.high < least.high else own).clipped((-1, 1))
        outcome, way = self.name, "higher" if r > 0 else "lower"
        if classes:
            outcome += f" = {self.classes[classes[j]]}"
            way = "more common" if r > 0 else "less common"
        is_slight = bool(max(-size.low, size.high) < self.medium)
        return Association(
            p_value,
            size=size,
            direction=f"{outcome} is {way} where {self.column} is {wheres[i]}",
            outcome=outcome,
            change=f"{way} if {wheres[i]}",
            is_slight=is_slight,
        )


def _level_contrasts(column: Column, codes: np.ndarray, levels: np.ndarray) -> dict:
    """Each level against the rest. Of two, one says it all."""
    contrasts = {}
    for level in pd.unique(levels[np.argsort(codes)]):
        own = np.unique(codes[levels == level])
        cell = "blank" if np.isnan(own[0]) else column.text(column.decode(own[:1]).iloc[0])
        contrasts["a rare level" if len(own) > 1 else in_words([cell])] = levels == level
    return dict([*contrasts.items()][-1:]) if len(contrasts) == 2 else contrasts


def _has_two_sides(x: np.ndarray) -> bool:
    """So that a direction never rests on, or names the cell of, a row or two."""
    least = _FEWEST_ROWS if x.dtype == bool else 1
    return bool(least <= np.count_nonzero(x != x[:1]) <= len(x) - least)


def _standardised(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = weights / (weights.sum() or 1)
    centred = values - shares @ values
    return centred / np.sqrt(shares @ centred**2).clip(1e-9)


def _independent_p_value(x: _Variable, y: _Variable) -> float:
    from scipy import stats

    if x.is_ordered and y.is_ordered:
        return float(stats.spearmanr(x.values, y.values).pvalue)
    if x.is_ordered or y.is_ordered:
        values, levels = (x.values, y.values) if x.is_ordered else (y.values, x.values)
        return float(stats.kruskal(*(values[levels == k] for k in np.unique(levels))).pvalue)
    # In sparse cells Pearson's statistic overstates, and in small ones the likelihood ratio does.
    counts = stats.contingency.crosstab(x.values, y.values).count
    return float(max(stats.chi2_contingency(counts, False, power).pvalue for power in (0, 1)))


def _score_p_value(x: _Variable, y: _Variable, design: Design) -> float:
    """Sets the sum of the units' scores against what flipping their signs at random would give.

    That distribution's mean and variance are exact, and Satterthwaite's chi-squared has them too.
    """
    weights = np.ones(design.size) if design.weights is None else design.weights
    a, b = (
        orthonormal(np.sqrt(weights)[:, None] * _standardised(one.scores(), weights))
        for one in (x, y)
    )
    found = [1.0] if not (a.size and b.size) else []
    for units in design.unit_sets if not found else ():
        sums = np.array([np.bincount(units, left * right) for left in a.T for right in b.T])
        own = (sums**2).sum(axis=0)
        spread = np.square(sums @ sums.T).sum() - own @ own  # half the variance
        scale = spread / own.sum() if spread > 1e-9 * (own @ own) else np.inf
        total = np.square(sums.sum(axis=1)).sum()
        found.append(
            scipy.special.chdtrc(own.sum() / scale, total / scale) if scale < np.inf else 1.0
        )
    return float(max(found))
