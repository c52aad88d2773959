"""Divide rows into training, validation and test rows: at random, by group or by time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensError

HELD_OUT_SHARE = 0.15


@dataclass(frozen=True)
class SplitRule:
    kind: Literal["random", "group", "time"] = "random"
    column: str | None = None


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
    place = _places(y, stratify, kind, keys, seed)
    test = place > 1 - HELD_OUT_SHARE
    train = place <= 1 - 2 * HELD_OUT_SHARE
    return _checked(train, ~train & ~test, test, kind)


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
    place = _places(y, stratify, kind, keys, seed)
    splits = []
    for fold in range(folds):
        if kind == "time":
            start, end = (fold + 1) / (folds + 1), (fold + 2) / (folds + 1)
            test = (place > start) & (place <= end)
            train = place <= start * (1 - HELD_OUT_SHARE)
            valid = ~train & (place <= start)
        else:
            turned = (place - fold / folds) % 1
            test = np.floor(place * folds) == fold
            valid = ~test & (turned > 1 - HELD_OUT_SHARE * (1 - 1 / folds))
            train = ~test & ~valid
        splits.append(_checked(train, valid, test, kind))
    return splits


def hold_out(y: np.ndarray, share: float, *, stratify: bool, seed: int) -> np.ndarray:
    """A random mask of about `share` of the rows. A class's only member is never held out."""
    return _places(y, stratify, "random", None, seed) > 1 - share


def split_keys(table: pd.DataFrame, rule: SplitRule) -> np.ndarray | None:
    """Each row's group code or time rank, or None for a random split."""
    if rule.kind == "random":
        return None
    if rule.column not in table.columns:
        raise TabNetLensError(
            f"The split is by {rule.kind}, but the table has no column {rule.column!r}. "
            "Choose another column to split by."
        )
    return pd.factorize(table[rule.column], sort=rule.kind == "time")[0]


def _places(
    y: np.ndarray, stratify: bool, kind: str, keys: np.ndarray | None, seed: int
) -> np.ndarray:
    """Each row's place in (0, 1), spread evenly; rows that must stay together share one."""
    rng = np.random.default_rng(seed)
    if keys is not None:
        _, unit, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        order = np.arange(len(sizes)) if kind == "time" else rng.permutation(len(sizes))
        middles = np.empty(len(sizes))
        middles[order] = (sizes[order].cumsum() - sizes[order] / 2) / len(y)
        return middles[unit]
    draws = pd.Series(rng.random(len(y))).groupby(y if stratify else np.zeros(len(y)))
    return ((draws.rank(method="first") - 0.5) / draws.transform("size")).to_numpy()


def _checked(train: np.ndarray, valid: np.ndarray, test: np.ndarray, kind: str) -> Split:
    if not (train.any() and valid.any() and test.any()):
        unit = {"random": "rows in each class", "group": "groups", "time": "distinct times"}[kind]
        raise TabNetLensError(
            f"There are too few {unit} to keep some for validation and some for testing. "
            "Add rows, or split another way."
        )
    return Split(np.flatnonzero(train), np.flatnonzero(valid), np.flatnonzero(test))
