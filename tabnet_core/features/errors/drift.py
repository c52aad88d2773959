"""For a split by time: the error period by period, and the columns that changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tabnet_core.data.problem import Problem
from tabnet_core.features.errors.estimates import chance_of_excess, mean_interval
from tabnet_core.features.errors.groups import SMALL_GROUP, groups_of
from tabnet_core.measures.cells import is_ordered
from tabnet_core.measures.grid import as_numbers, is_dated
from tabnet_core.measures.intervals import Interval, resampling_units

_MOST_PERIODS = 6  # in each part of the split
_BANDS = 10
_LEAST_SHIFT, _LEVEL = 0.1, 0.01
_LEAST_TREND = 1.1


@dataclass(frozen=True)
class Period:
    part: str
    middle: float  # the mean time; for dates, in days since 1970
    rows: int
    error: Interval


@dataclass(frozen=True, eq=False)
class Drift:
    column: str
    shift: float  # the share of the rows that would have to change group to undo it
    groups: list[str]
    before: np.ndarray  # each group's share of the training rows
    after: np.ndarray  # and of the test rows


@dataclass(frozen=True, eq=False)
class OverTime:
    column: str
    is_dated: bool
    periods: list[Period]
    earlier: float  # the error on the validation rows
    later: float  # and on the test rows
    trend: int
    drifts: list[Drift]  # largest first
    columns_checked: int


def times_of(cells: pd.Series) -> tuple[np.ndarray, bool]:
    """A split's time column on a number line, and whether it holds dates."""
    if not is_ordered(cells):
        dates = pd.to_datetime(cells.astype(object), errors="coerce", format="ISO8601", utc=True)
        cells = dates if dates.notna().any() else pd.Series(pd.factorize(cells, sort=True)[0])
    return as_numbers(cells), is_dated(cells)


def periods_of(
    part: str, problem: Problem, rows: np.ndarray, times: np.ndarray, errors: np.ndarray
) -> list[Period]:
    """Of about equally many rows. `times` and `errors` are those of `rows`."""
    known = ~np.isnan(times)
    rows, times, errors = rows[known], times[known], errors[known]
    if not len(rows):
        return []
    count = int(np.clip(len(rows) // (2 * SMALL_GROUP), 1, _MOST_PERIODS))
    codes = np.searchsorted(np.quantile(times, np.arange(1, count) / count), times)
    periods = []
    for inside in (codes == code for code in np.unique(codes)):
        units = resampling_units(problem, rows[inside])
        # Within one moment there are no stretches of time to tell apart.
        units = rows[inside] if units is None or not np.ptp(units) else units
        error = mean_interval(errors[inside], units)
        periods.append(Period(part, float(times[inside].mean()), int(inside.sum()), error))
    return periods


def trend_of(earlier: np.ndarray, later: np.ndarray, units: np.ndarray) -> int:
    """1 if the errors clearly grow, −1 if they clearly shrink, else 0."""
    errors, is_later = np.r_[earlier, later], np.arange(len(units)) >= len(earlier)
    is_worse = is_later if later.mean() > earlier.mean() else ~is_later
    is_large = errors[is_worse].mean() > _LEAST_TREND * errors[~is_worse].mean()
    is_clear = is_large and chance_of_excess(errors, is_worse, units) < 0.025
    return int(np.sign(later.mean() - earlier.mean())) if is_clear else 0


def find_drifts(table: pd.DataFrame, is_later: np.ndarray) -> list[Drift]:
    """The columns whose later rows differ from the earlier ones, by much and beyond chance."""
    drifts = []
    for name, cells in table.items():
        groups = groups_of(cells, _BANDS)
        counts = np.array([groups[s].value_counts(sort=False) for s in (~is_later, is_later)])
        labels = list(groups.cat.categories)
        before, after = counts / counts.sum(axis=1, keepdims=True)
        expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
        chance = chdtrc(max(len(labels) - 1, 1), ((counts - expected) ** 2 / expected).sum())
        shift = float(np.abs(after - before).sum() / 2)
        if shift >= _LEAST_SHIFT and chance * table.shape[1] < _LEVEL:
            drifts.append(Drift(str(name), shift, labels, before, after))
    return sorted(drifts, key=lambda drift: -drift.shift)
