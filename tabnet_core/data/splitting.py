"""Divide rows into training, validation and test rows: at random, by group or by time.

Every row gets a place between 0 and 1, and the parts are ranges of places. Rows that must stay
together, as one group or one moment, share a place, so no range can part them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.words import in_words

HELD_OUT_SHARE = 0.15
_GROUPS_TO_STRATIFY = 10  # for each class
_NEIGHBOURS = 8


@dataclass(frozen=True)
class SplitRule:
    kind: Literal["random", "group", "time"] = "random"
    column: str | None = None
    # For groups that no column names: the rows that agree in these columns, or whose
    # percentiles in them all lie within `near` of each other.
    alike: tuple[str, ...] = ()
    near: float = 0.0
    by_row_order: bool = False  # for a series without a column of times

    def __post_init__(self) -> None:
        object.__setattr__(self, "alike", tuple(self.alike))  # JSON gives a list

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return self.alike if self.column is None else (self.column,)

    def describe(self) -> str:
        """To follow "split": `at random`, `by patient`, `in order of day`."""
        if self.kind == "random":
            return "at random"
        if self.kind == "time":
            return f"in order of {in_words(self.names) or 'the rows'}"
        if len(self.alike) > 3:
            return "with like rows kept together"
        return f"by {'rows alike in ' * bool(self.alike)}{in_words(self.names)}"


@dataclass(frozen=True)
class Split:
    """Sorted row positions. Models fit on `train`, stop on `valid` and are scored on `test`."""

    train: np.ndarray
    valid: np.ndarray
    test: np.ndarray


def make_split(
    y: np.ndarray, *, stratify: bool, kind: str = "random", keys: np.ndarray | None, seed: int
) -> Split:
    """Split 70/15/15. `keys` holds each row's group or time; see `split_keys`."""
    for place in _placings(y, stratify, kind, keys, seed):
        test = place > 1 - HELD_OUT_SHARE
        train = place <= 1 - 2 * HELD_OUT_SHARE
        if split := _split_of(train, ~train & ~test, test):
            return split
    raise _too_few(y, kind, keys, 3)


def make_folds(
    y: np.ndarray,
    folds: int,
    *,
    stratify: bool,
    kind: str = "random",
    keys: np.ndarray | None,
    seed: int,
) -> list[Split]:
    """Cross-validation splits. By time, each fold tests on rows later than all it learns from."""
    for place in _placings(y, stratify, kind, keys, seed):
        attempts = (_fold(place, fold, folds, kind) for fold in range(folds))
        splits = [split for split in attempts if split]
        if len(splits) == folds:
            return splits
    raise _too_few(y, kind, keys, folds + 2 if kind == "time" else max(folds, 3))


def hold_out(y: np.ndarray, share: float, *, stratify: bool, seed: int) -> np.ndarray:
    """A random mask of about `share` of the rows. A class's only member is never held out."""
    return next(_placings(y, stratify, "random", None, seed)) > 1 - share


def fold_of_rows(
    y: np.ndarray, folds: int, *, stratify: bool, kind: str, keys: np.ndarray | None, seed: int
) -> np.ndarray | None:
    """Each row's fold: whole groups, or spans of time. None if there are too few to fill them.

    A class's only member is in fold -1, which is never held out.
    """
    for place in _placings(y, stratify, kind, keys, seed):
        fold = (place * folds).astype(int)
        if stratify:
            fold[np.bincount(y)[y] == 1] = -1
        if np.isin(np.arange(folds), fold).all():
            return fold
    return None


def split_keys(table: pd.DataFrame, rule: SplitRule) -> np.ndarray | None:
    """Each row's group code or time rank, or None for a random split.

    Blanks form one group, or count as the earliest time, so they are never tested on by time.
    """
    if rule.kind == "random":
        return None
    if rule.by_row_order:
        return np.arange(len(table))
    if not rule.names:
        raise TabNetLensError(f"A split by {rule.kind} needs a {rule.kind} column. Choose one.")
    if missing := [name for name in rule.names if name not in table.columns]:
        raise TabNetLensError(
            f"The split is by {rule.kind}, but the table has no column {missing[0]!r}. "
            "Choose another column to split by."
        )
    if rule.alike:
        keys = table.groupby(list(rule.alike), sort=False, dropna=False).ngroup().to_numpy()
        if not rule.near:
            return keys
        points = percentiles(table[list(rule.alike)])[np.unique(keys, return_index=True)[1]]
        return _near_groups(points, rule.near)[keys]
    cells = table[rule.names[0]]
    if rule.kind == "group":
        return pd.factorize(cells)[0]
    return pd.factorize(_as_times(cells), sort=True)[0]


def percentiles(numbers: pd.DataFrame) -> np.ndarray:
    """From 0 to 1, with blanks at -1."""
    return numbers.rank(pct=True).to_numpy(float, na_value=-1)


def _near_groups(points: np.ndarray, radius: float) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    found = KDTree(points).query(points, _NEIGHBOURS, p=np.inf, distance_upper_bound=radius)[1]
    rows, turns = np.nonzero(found < len(points))
    links = coo_array((np.ones(len(rows)), (rows, found[rows, turns])), (len(points),) * 2)
    return csgraph.connected_components(links, directed=False)[1]


def _as_times(cells: pd.Series) -> pd.Series:
    """Text sorts by its letters, which would put 02/01/2025 before 31/12/2024."""
    if pd.api.types.infer_dtype(cells) != "string":
        return cells
    times = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
    if len(unread := cells[times.isna() & cells.notna()].unique()):
        raise TabNetLensError(
            f"A split by time needs dates or numbers, but {cells.name!r} holds text such as "
            f"{quote_some(list(unread[:3]))}. Change the column's type, or choose another."
        )
    return times


def _placings(
    y: np.ndarray, stratify: bool, kind: str, keys: np.ndarray | None, seed: int
) -> Iterator[np.ndarray]:
    """Ways to place the rows, best first. The later ones rescue tiny classes and uneven groups."""
    rng = np.random.default_rng(seed)
    units = np.arange(len(y)) if keys is None else np.unique(keys, return_inverse=True)[1]
    sizes = np.bincount(units)
    draws = np.arange(len(sizes)) if kind == "time" else rng.random(len(sizes))
    order, alike = np.argsort(draws), np.zeros(len(sizes), int)
    if stratify and keys is None:
        yield _spread(order, sizes, y)
    elif stratify and kind == "group" and len(sizes) >= _GROUPS_TO_STRATIFY * len(np.unique(y)):
        # A group goes by its rarest class, so that rare classes reach every part.
        _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
        rarity = pd.Series(counts.argsort().argsort()[classes]).groupby(units).min()
        yield _spread(order, sizes, rarity.to_numpy())[units]
    yield _spread(order, sizes, alike)[units]
    even = _spread(order, np.ones_like(sizes), alike)
    yield even[units]
    if len(sizes) >= 3:
        even[order[-2:]] = 1 - 1.5 * HELD_OUT_SHARE, 1 - 0.5 * HELD_OUT_SHARE
        yield even[units]


def _spread(order: np.ndarray, sizes: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Lay each stratum's units end to end from 0 to 1, and give the middle of each."""
    lengths = pd.Series(sizes[order]).groupby(strata[order])
    places = np.empty(len(order))
    places[order] = (lengths.cumsum() - sizes[order] / 2) / lengths.transform("sum")
    return places


def _fold(place: np.ndarray, fold: int, folds: int, kind: str) -> Split | None:
    if kind == "time":
        start, end = (fold + 1) / (folds + 1), (fold + 2) / (folds + 1)
        test, along = (place > start) & (place <= end), place / start
    else:
        test = np.floor(place * folds) == fold
        along = (place - (fold + 1) / folds) % 1 / (1 - 1 / folds)
    # `along` runs from 0 to 1 over the rows to learn from. At least their last unit validates.
    rest = ~test & (along <= 1)
    last = along[rest].max(initial=0)
    valid = rest & ((along > 1 - HELD_OUT_SHARE) | (along == last))
    return _split_of(rest & ~valid, valid, test)


def _split_of(train: np.ndarray, valid: np.ndarray, test: np.ndarray) -> Split | None:
    if train.any() and valid.any() and test.any():
        return Split(np.flatnonzero(train), np.flatnonzero(valid), np.flatnonzero(test))
    return None


def _too_few(y: np.ndarray, kind: str, keys: np.ndarray | None, needed: int) -> TabNetLensError:
    unit = {"random": "rows", "group": "groups", "time": "distinct times"}[kind]
    count = len(y if keys is None else np.unique(keys))
    return TabNetLensError(
        f"There are too few {unit} ({count}) to keep some for validation and some for testing: "
        f"it takes at least {max(needed, count + 1)}. Add rows, or split another way."
    )
