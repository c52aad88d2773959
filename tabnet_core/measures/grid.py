"""Where to cut a column: at round values with about equally many rows between, or by level."""

import numpy as np
import pandas as pd

from tabnet_core.measures.cells import BLANK, is_ordered
from tabnet_core.words import counted

# What fewer rows than this have in common is as good as a single row's cell.
FEWEST_ROWS = 5

_ROWS_AN_INTERVAL = 10
_TAIL = 0.005
_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp("1970-01-01")


def round_grid(values: np.ndarray, intervals: int) -> np.ndarray:
    """Up to `intervals` + 1 rising values that span the finite ones, apart from their far tails.

    A value that many rows share, such as 0, takes one place only. Any other is rounded.
    """
    distinct, counts = np.unique_counts(values[np.isfinite(values)])
    if len(distinct) <= 2:
        return distinct
    total, passed = counts.sum(), np.cumsum(counts)
    intervals = min(intervals, max(2, total // _ROWS_AN_INTERVAL))
    weights = counts.astype(float)
    for _ in range(12):
        weights = np.minimum(counts, weights.sum() / intervals)
    wanted = np.linspace(_TAIL, 1 - _TAIL, intervals + 1) * weights.sum()
    beyond = np.clip(total // _ROWS_AN_INTERVAL, 1, FEWEST_ROWS)
    ends = np.searchsorted(passed, [beyond, total - beyond + 1])
    chosen = np.unique(np.searchsorted(np.cumsum(weights), wanted).clip(*ends))
    if len(chosen) < 2:
        chosen = np.array([0, len(distinct) - 1])
    grid = distinct[chosen]
    gaps = np.minimum(np.diff(grid, prepend=-np.inf), np.diff(grid, append=np.inf))
    digits = -np.floor(np.log10(gaps / 2)).astype(int)
    rounded = np.array([round(float(v), int(d)) for v, d in zip(grid, digits, strict=True)]) + 0.0
    enough = np.where(grid % 1 == 0, 0, total / intervals / 2).clip(FEWEST_ROWS)
    is_shared = counts[chosen] >= enough
    return np.where(is_shared, grid, rounded.clip(distinct[0], distinct[-1]))


def common_levels(levels: pd.Series, most: int, fewest: int = FEWEST_ROWS) -> pd.Series:
    """`as_levels` cells with the rare levels pooled into a last one. Blanks stay apart."""
    counts = levels.value_counts(sort=False)
    common = counts.drop(BLANK, errors="ignore").loc[lambda rows: rows >= fewest].index[:most]
    kept = [*common, *([BLANK] if BLANK in counts.index else [])]
    pooled = levels.cat.set_categories(kept)
    if len(kept) == len(counts):
        return pooled
    rare = f"({counted(len(counts) - len(kept), 'rare level')})"
    return pooled.cat.add_categories([rare] * (rare not in kept)).fillna(rare)


def with_real_dates(cells: pd.Series) -> pd.Series:
    """Python's own date objects as pandas dates; any other cells as they are."""
    is_dated = cells.dtype == object and pd.api.types.infer_dtype(cells) == "date"
    return pd.to_datetime(cells) if is_dated else cells


def is_dated(cells: pd.Series) -> bool:
    return pd.api.types.is_datetime64_any_dtype(cells)


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Of cells that are `is_ordered`: floats, or days since 1970 on the column's own clock."""
    if is_dated(cells):
        cells = (cells.dt.tz_localize(None) - _EPOCH) / _DAY
    values = cells.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def as_date(days: float) -> pd.Timestamp:
    """The reverse of `as_numbers`, to the second."""
    return _EPOCH + pd.Timedelta(seconds=round(days * 86_400))


def cuts_of(cells: pd.Series, intervals: int) -> list:
    """`round_grid` as values that compare with the cells; none for categories and flags."""
    if not is_ordered(cells) or cells.nunique() <= 2:
        return []
    values = as_numbers(cells)
    if not is_dated(cells):
        return round_grid(values, intervals).tolist()
    a_day = 1 if np.nanmax(values) - np.nanmin(values) > 7 else 24 * 60
    days = round_grid(np.floor(values * a_day), intervals) / a_day
    dates = pd.DatetimeIndex([as_date(day) for day in days])
    is_summer = np.zeros(len(dates), dtype=bool)
    return list(dates.tz_localize(cells.dt.tz, is_summer, "shift_forward").unique())
