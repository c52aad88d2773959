"""Single cells and plain arrays of them: as levels, as text, and cut at round values."""

import numpy as np
import pandas as pd

from tabnet_core.words import counted

Level = str | bool | int | float

BLANK = "(blank)"
# What fewer rows than this have in common is as good as a single row's cell.
FEWEST_ROWS = 5

_EPOCH = pd.Timestamp("1970-01-01")
_ROWS_AN_INTERVAL = 10
_TAIL = 0.005


def plain_level(value: object) -> Level:
    """A level as JSON can hold it."""
    if isinstance(value, np.bool_ | np.integer | np.floating):
        value = value.item()
    return value if isinstance(value, str | bool | int | float) else str(value)


def level_key(value: object) -> str:
    """What makes two cells the same level: 1, 1.0 and "1" are."""
    if type(value) is str:
        return value
    level = plain_level(value)
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def as_labels(classes: list[Level]) -> np.ndarray:
    """An array in which numbers stay numbers beside text."""
    return np.array(classes, dtype=object if any(isinstance(c, str) for c in classes) else None)


def cell_text(cell: object, digits: int = 6) -> str:
    """As a file would hold it: for keys, addresses and downloads. `Column.text` is for people."""
    if pd.isna(cell):
        return BLANK
    if isinstance(cell, float | np.floating):
        is_long = 10**digits <= abs(float(cell)) + 1 < 1e15
        return f"{cell:.0f}" if is_long else f"{float(cell) + 0.0:.{digits}g}"
    if isinstance(cell, pd.Timestamp):
        return f"{cell:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00").removesuffix(":00")
    if isinstance(cell, pd.Timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sizes = {"d": minutes // 1440, "h": minutes // 60 % 24, "min": minutes % 60, "s": seconds}
        said = [
            f"{cell_text(round(size, 6), digits)} {unit}" for unit, size in sizes.items() if size
        ]
        return "-" * (cell.total_seconds() < 0) + (" ".join(said) or "0 s")
    return str(cell)


def as_date(days: float) -> pd.Timestamp:
    """From days since 1970, to the second."""
    return _EPOCH + pd.Timedelta(seconds=round(days * 86_400))


def as_levels(cells: pd.Series) -> pd.Series:
    """A categorical of text, commonest level first. A blank is a level too."""
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    merged, texts = pd.factorize(np.array([cell_text(cell, 15) for cell in found], dtype=object))
    order = np.argsort(-np.bincount(merged[codes]), kind="stable")
    levels = pd.Categorical.from_codes(order.argsort()[merged[codes]], texts[order])
    return pd.Series(levels, name=cells.name)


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
    rounded = np.array([round(float(v), int(d)) for v, d in zip(grid, digits, strict=True)])
    # Rounded inwards at the ends, where clipping would give away the lowest or highest cell.
    inwards = (rounded < distinct[0]).astype(int) - (rounded > distinct[-1])
    rounded = np.array([*map(round, (rounded + inwards * 10.0**-digits).tolist(), digits.tolist())])
    enough = np.where(grid % 1 == 0, 0, total / intervals / 2).clip(FEWEST_ROWS)
    is_shared = counts[chosen] >= enough
    return np.unique(np.where(is_shared, grid, rounded + 0.0))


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
