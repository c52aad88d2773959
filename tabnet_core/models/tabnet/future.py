"""What a network should predict for times after its last training row.

Left alone, it carries the last days forward. Where earlier rows foretold later ones better by
another rule, such as a line in time or in columns that keep growing, copies of rows are moved into
the future to teach it that rule.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.design import sample_rows
from tabnet_core.data.features import NetworkInputs
from tabnet_core.data.problem import Problem
from tabnet_core.models.rows import Rows
from tabnet_core.models.shrinkage import residuals, ridge_slopes
from tabnet_core.training.supervised import Examples

_PERIODS, _FEWEST_PERIODS, _ROWS_A_PERIOD = 32, 6, 5
_RECENT_PERIODS, _RECENT_DAYS = 3, 28  # what lasts under half as long is a dip, not a new level
_STEADY = {8: 2.5, 4: 6.0}  # stretches of time, and the t value that their mean rise must reach
_MARGIN = 0.6  # of the simpler rule's squared error, which another must beat at most origins
_TREND_MARGIN = 0.7
_CLEAR, _STEEP = 3.0, 8.0  # standard errors
_LEAST_PACE = 0.6
_LEAST_DIP = 0.05  # standard deviations of the target
_TWIN_CORRELATION = 0.95
_MOST_CLOCKS = 3
_MOST_GROWTH = 5.0
_HORIZONS = np.array([1 / _PERIODS, 1 / 4, 1 / 2, 1])  # in spans of the training rows
_REACH = 3.0  # of a drifting column, in its training ranges
_ORIGINS = np.array([0.4, 0.6, 0.8])
_OUT_OF_RANGE, _NO_WORSE = 0.1, 1.1
_FEWEST_DRIFTING_ROWS, _MOST_ROWS = 20, 5000
_SHARE_OF_COPIES = {True: 0.5, False: 0.25}  # by whether there is a trend

# From the times and the levels of past periods, to the levels at later times.
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Future:
    """Copies of training rows, with later cells and the target that goes with them."""

    cells: dict[int, np.ndarray]  # of the columns that move on: the clock, or those that drift
    knots: dict[int, list[float]]  # for those cells, the nearest first
    twins: list[int]  # columns that rise with time too, and stay at their last value
    has_trend: bool
    sources: np.ndarray  # among the training rows
    y: np.ndarray
    weights: np.ndarray

    @classmethod
    def find(
        cls, problem: Problem, training: Rows, validation: Rows, inputs: NetworkInputs, is_log: bool
    ) -> Self | None:
        """None where the last level may as well go on. Validation rows only help to choose."""
        if len(problem.classes) > 2:
            return None
        for clock in _clocks(problem, training, inputs.columns)[:_MOST_CLOCKS]:
            rows = training.joined(validation)
            dated = np.flatnonzero(~np.isnan(rows.codes[:, clock]))
            rows, own = rows.take(dated), dated < len(training)
            if found := cls._of_drift(problem, rows, clock, inputs, training):
                return found
            twins = [i for i in inputs.columns if i != clock and _rise_together(rows, i, clock)]
            others = [index for index in inputs.columns if index not in twins]
            y = np.log(rows.y + rows.y.mean() / 10 * (rows.y.min() <= 0)) if is_log else rows.y
            parts = problem.encoder.parts(training.codes)
            parts = [part for part in parts if part.column in others]
            left = residuals(
                rows.codes, y[:, None], rows.weights, problem.encoder, others, parts, clock
            )
            series = Series(rows.codes[:, clock].astype(float), left[:, 0], rows.weights, is_log)
            is_date = problem.encoder.columns[clock].kind == "date"
            if (rule := series.best_rule(own, is_date)) is not None:
                return cls._copies(clock, twins, series.take(own), rule, training, dated[own])
        return None

    @classmethod
    def _copies(
        cls,
        clock: int,
        twins: list[int],
        series: "Series",
        rule: Rule,
        training: Rows,
        dated: np.ndarray,
    ) -> Self:
        rng, has_trend = np.random.default_rng(0), rule in _TRENDS
        picked = rng.permutation(len(dated))[: int(_SHARE_OF_COPIES[has_trend] * len(dated))]
        horizons = _HORIZONS if has_trend else _HORIZONS[:1]
        end, span = series.times.max(), np.ptp(series.times)
        knots = _knots_beyond(end, span, horizons)
        # Most lie in the near future, which is asked for most.
        ahead = rng.random(len(picked)) ** 2 if has_trend else np.ones(len(picked))
        times = end + (knots[-1] - end) * ahead
        centres, levels = series.periods()
        slope = _slope(centres, levels)
        then = series.times[picked]
        before = np.interp(then, centres, levels - slope * centres) + slope * then
        after = rule(centres, levels, times)
        y, weights = training.y[dated[picked]], training.weights[dated[picked]]
        if y.dtype.kind == "i":  # a class cannot be shifted, but its weight can
            share = training.y.mean()
            before, after = (p.clip(share / 5, 1 - (1 - share) / 5) for p in (before, after))
            weights = weights * np.where(y, after / before, (1 - after) / (1 - before))
        elif series.is_log:
            y = y * after.clip(min=levels.min() / _MOST_GROWTH) / before.clip(min=levels.min() / 2)
        else:
            y = y + after - before
        return cls({clock: times}, {clock: knots}, twins, has_trend, dated[picked], y, weights)

    @classmethod
    def _of_drift(
        cls, problem: Problem, rows: Rows, clock: int, inputs: NetworkInputs, training: Rows
    ) -> Self | None:
        """Where the target has followed other columns out of their range, as sales follow users."""
        kinds = problem.encoder.columns
        numbers = [i for i in inputs.columns if i != clock and kinds[i].kind == "number"]
        if problem.classes or not (found := _drift_of(rows, clock, numbers)):
            return None
        columns, sides, slopes = found
        rng, codes = np.random.default_rng(0), training.codes[:, columns].astype(float)
        picked = np.flatnonzero(~np.isnan(codes).any(axis=1))
        picked = rng.permutation(picked)[: int(_SHARE_OF_COPIES[True] * len(codes))]
        low, high = np.nanmin(codes, axis=0), np.nanmax(codes, axis=0)
        ends, reaches = np.where(sides > 0, high, low), _REACH * (high - low) * sides
        # Columns move together in some copies and apart in others, to show which one counts.
        ahead = rng.random((len(picked), len(columns)))
        ahead[::2] = ahead[::2, :1]
        cells = ends + reaches * ahead**2
        y = training.y[picked] + (cells - codes[picked]) @ slopes
        knots = map(_knots_beyond, ends, reaches, repeat(_HORIZONS))
        return cls(
            dict(zip(columns, cells.T, strict=True)),
            dict(zip(columns, knots, strict=True)),
            [clock],
            True,
            picked,
            y.clip(min=training.y.min() / _MOST_GROWTH) if training.y.min() >= 0 else y,
            training.weights[picked],
        )

    def reached_by(self, inputs: NetworkInputs) -> NetworkInputs:
        """`inputs`, with knots for the later cells."""
        axes: list[Any] = list(inputs.axes)
        for column, knots in self.knots.items():
            place = inputs.columns.index(column)
            axes[place] = axes[place].extended(knots)
        return replace(inputs, axes=axes)

    def added_to(self, examples: Examples, inputs: NetworkInputs) -> Examples:
        if not set(self.cells) <= set(inputs.columns).difference(inputs.parts_only):
            return examples
        copies = examples.inputs[self.sources]
        for column, cells in self.cells.items():
            place = inputs.columns.index(column)
            copies[:, place] = inputs.axes[place].place(cells)
        twins = np.flatnonzero(np.isin(inputs.columns, self.twins))
        copies[:, twins] = examples.inputs[:, twins].max(axis=0)
        return Examples(
            np.vstack([examples.inputs, copies]),
            np.append(examples.targets, self.y),
            np.append(examples.weights, self.weights),
            self.sources,
        )


@dataclass(frozen=True, eq=False)
class Series:
    """The target over time, without what the other columns and the calendar explain."""

    times: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    is_log: bool

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.times[rows], self.values[rows], self.weights[rows], self.is_log)

    def periods(self, count: int = _PERIODS) -> tuple[np.ndarray, np.ndarray]:
        """The mean time and the level of spans with about as many rows each."""
        count = min(count, len(self.times) // _ROWS_A_PERIOD + 1)
        ends = np.quantile(self.times, np.arange(1, count) / count, method="lower")
        period = np.unique_inverse(np.searchsorted(ends, self.times)).inverse_indices
        sizes = np.bincount(period, self.weights)
        times, levels = (np.bincount(period, self.weights * v) for v in (self.times, self.values))
        return times / sizes, np.exp(levels / sizes) if self.is_log else levels / sizes

    def best_rule(self, is_training: np.ndarray, is_date: bool) -> Rule | None:
        """By a backtest with a rolling origin. A rule must clearly beat the simpler ones."""
        training = self.take(is_training)
        if not is_training.any() or len(training.periods()[0]) < _FEWEST_PERIODS:
            return None
        centres, levels = self.periods()
        count = len(centres)
        origins = range(max(count // 3, 3), count - count // 8)

        def error(rule: Rule, origin: int) -> float:
            later = slice(origin, origin + max(count // 4, 1))
            misses = rule(centres[:origin], levels[:origin], centres[later]) - levels[later]
            return np.median(np.square(misses)) + 1e-12

        def beats(rule: Rule, other: Rule, margin: float = _MARGIN) -> bool:
            ratios = [error(rule, origin) / error(other, origin) for origin in origins]
            return bool(np.median(ratios) < margin and np.median(ratios[-len(ratios) // 4 :]) < 1)

        # A level lasts if earlier ones did. The last third is what is in doubt.
        earlier = levels[: count * 2 // 3]
        wanders = np.square(np.diff(earlier)).mean() < earlier.var()
        level = _last if wanders or not is_date else _recent
        if is_date and beats(_mean, level):
            level = _mean
        if _rises_steadily(centres, np.log(levels) if self.is_log else levels):
            trend: Rule = _line
            for bent in [_growth, _drift] if levels.min() > 0 else [_drift]:
                trend = bent if beats(bent, trend) else trend
            if beats(trend, level, _TREND_MARGIN):
                return trend
        if self._lies_on_a_line():  # a backtest of a few noisy periods can miss even that
            return _growth if self.is_log else _line
        return level if level is not _last and training._ends_apart_from(level) else None

    @property
    def _noise(self) -> float:
        """The standard deviation of a row, whatever the level does."""
        return float(np.diff(self.values[np.argsort(self.times, kind="stable")]).std() / 2**0.5)

    def _lies_on_a_line(self) -> bool:
        """Whether the periods rise or fall beyond doubt, and only noise keeps them off the line."""
        centres, levels = self.periods()
        levels = np.log(levels) if self.is_log else levels
        line = np.polynomial.Polynomial.fit(centres, levels, 1)(centres)
        variance = self._noise**2 * len(levels) / len(self.times)  # of a level
        misfit = np.square(levels - line).sum()
        is_steep = line.var() * len(levels) > _STEEP**2 * variance
        # In noise, a rise that has ended can pass for a line too.
        late = slice(-len(levels) * 2 // 5, None)
        along = line[late] - line[late].mean()
        keeps_pace = along @ levels[late] > _LEAST_PACE * along @ along
        fits = misfit < scipy.special.chdtri(len(levels) - 2, 0.02) * variance
        return bool(is_steep and keeps_pace and fits)

    def _ends_apart_from(self, rule: Rule) -> bool:
        """Whether the last rows, which a network would follow, clearly differ from its level."""
        centres, levels = self.periods()
        level = rule(centres, levels, centres[-1:])[0]
        gaps = self.values - (np.log(level) if self.is_log else level)
        for start in np.quantile(self.times, 1 - np.array([0.5, 1, 2, 4]) / _PERIODS):
            last = self.times >= start
            gap = abs(np.average(gaps[last], weights=self.weights[last]))
            if gap > max(_CLEAR * self._noise / last.sum() ** 0.5, _LEAST_DIP * self.values.std()):
                return True
        return False


def _last(times: np.ndarray, levels: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.full(len(later), levels[-1])


def _recent(times: np.ndarray, levels: np.ndarray, later: np.ndarray) -> np.ndarray:
    count = max(_RECENT_PERIODS, int((times > times[-1] - _RECENT_DAYS).sum()))
    return np.full(len(later), np.median(levels[-count:]))


def _mean(times: np.ndarray, levels: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.full(len(later), levels.mean())


def _line(times: np.ndarray, levels: np.ndarray, later: np.ndarray) -> np.ndarray:
    slope = _slope(times, levels)
    return np.median(levels - slope * times) + slope * later


def _drift(times: np.ndarray, levels: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The line of the later half, from the latest level: for a trend that bends or wanders."""
    half = slice(len(times) // 2, None)
    slope = _slope(times[half], levels[half])
    return np.median((levels - slope * times)[-_RECENT_PERIODS:]) + slope * later


def _growth(times: np.ndarray, levels: np.ndarray, later: np.ndarray) -> np.ndarray:
    logs = np.log(levels.clip(min=1e-9))
    return np.exp(_line(times, logs, later).clip(max=logs.max() + np.log(_MOST_GROWTH)))


_TRENDS: list[Rule] = [_line, _drift, _growth]


def _rises_steadily(times: np.ndarray, levels: np.ndarray) -> bool:
    """Or falls, from stretch to stretch, as a random walk seldom does."""
    for count, least in _STEADY.items():
        stretches = np.array_split(np.column_stack([times, levels]), min(count, len(times)))
        lasted, rose = np.diff([stretch.mean(axis=0) for stretch in stretches], axis=0).T
        if abs((rose / lasted).mean()) * len(rose) ** 0.5 > least * (rose / lasted).std():
            return True
    return False


def _slope(times: np.ndarray, levels: np.ndarray) -> float:
    """Theil and Sen's, which one odd period cannot tilt."""
    first, second = np.triu_indices(len(times), 1)
    return float(np.median((levels[second] - levels[first]) / (times[second] - times[first])))


def _knots_beyond(end: float, span: float, horizons: np.ndarray) -> list[float]:
    """Rounded outwards, or a model file would give the last row's cell away."""
    step = np.sign(span) * 10 ** np.floor(np.log10(abs(span) * horizons[0]))
    return (np.ceil((end + span * horizons) / step) * step).tolist()


def _drift_of(
    rows: Rows, clock: int, numbers: list[int]
) -> tuple[list[int], np.ndarray, np.ndarray] | None:
    """The columns that leave their range, on which side (±1), and the target's slope on each.

    None unless a line through them foretold later rows clearly better than a line in time did,
    and than holding them at their edges.
    """
    rows = rows.take(sample_rows(np.arange(len(rows)), _MOST_ROWS, 0))
    rows = rows.take(np.argsort(rows.codes[:, clock], kind="stable"))
    X = pd.DataFrame(rows.codes[:, [*numbers, clock]], dtype=float)
    spread, origins = X.std().replace(0, 1).to_numpy(), (len(rows) * _ORIGINS).astype(int)
    X = np.nan_to_num((X - X.mean()).to_numpy() / spread)
    if origins[0] < _FEWEST_DRIFTING_ROWS or not numbers:
        return None
    X, times, gains = X[:, :-1], X[:, -1:], []

    def error(seen: np.ndarray, later: np.ndarray) -> float:
        y, weights = rows.y[: len(seen), None], rows.weights[: len(seen)]
        said = y.mean() + (later - seen.mean(axis=0)) @ ridge_slopes(seen, y, weights)
        return np.abs(said[:, 0] - rows.y[len(seen) :]).mean() + 1e-12

    leaves = np.zeros(len(numbers), dtype=bool)
    for origin in origins:
        seen, later = X[:origin], X[origin:]
        held = later.clip(seen.min(axis=0), seen.max(axis=0))
        if (is_out := (held != later).mean(axis=0) > _OUT_OF_RANGE).any():
            timed = np.hstack([seen, times[:origin]]), np.hstack([held, times[origin:]])
            gains.append(error(seen, later) / min(error(seen, held), error(*timed)))
            leaves |= is_out
    if not gains or min(gains) > _MARGIN or gains[-1] > _NO_WORSE:
        return None
    slopes = ridge_slopes(X, rows.y[:, None], rows.weights)[:, 0] / spread[:-1]
    sides = np.where(X[origins[-1] :].mean(axis=0) < 0, -1, 1)
    return np.compress(leaves, numbers).tolist(), sides[leaves], slopes[leaves]


def _clocks(problem: Problem, rows: Rows, columns: list[int]) -> list[int]:
    """Dates, the latest first, and numbers that rise with the design's time or the rows' order."""
    times = rows.positions if problem.design.times is None else problem.design.times[rows.positions]
    some = sample_rows(np.arange(len(rows)), 500, 0)
    rises = (np.diff(rows.codes[some[np.argsort(times[some])]], axis=0) >= 0).all(axis=0)
    own = problem.encoder.columns
    dates = [index for index in columns if own[index].kind == "date"]
    dates.sort(key=lambda index: -own[index].offset - np.nanmax(rows.codes[:, index]))
    in_order = [index for index in [*dates, *columns] if own[index].is_ordered and rises[index]]
    if problem.design.times is not None:
        return list(dict.fromkeys([*in_order, *dates]))
    return list(dict.fromkeys([*dates, *in_order]))


def _rise_together(rows: Rows, column: int, clock: int) -> bool:
    pair = rows.codes[:, [column, clock]]
    pair = pair[~np.isnan(pair[:, 0])].astype(float)
    if len(pair) < len(rows) / 2 or not np.ptp(pair, axis=0).all():
        return False
    return bool(np.corrcoef(pair.T)[0, 1] > _TWIN_CORRELATION)
