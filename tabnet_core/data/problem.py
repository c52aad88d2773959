"""A table made ready for learning: the one input of every model, ranker and comparison."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import Level, TableEncoder, as_frame
from tabnet_core.data.splitting import Split, make_folds, make_split
from tabnet_core.data.target import TargetEncoder, Task, as_target, is_labelled, resolve_task
from tabnet_core.data.weights import as_weights, weight_of_classes
from tabnet_core.errors import TabNetLensError, TabNetLensWarning

FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that have a target. All arrays, and `split`, go by position in `X`."""

    X: pd.DataFrame  # column names are text
    y: np.ndarray  # class codes 0..K-1, or floats
    task: Task
    classes: list[Level]  # empty for regression
    weights: np.ndarray | None  # for the loss of every model alike; None when all are equal
    split: Split
    source_rows: np.ndarray  # each row's position in the user's table
    split_kind: str = "random"
    split_keys: np.ndarray | None = None  # each row's group or time
    excluded: tuple[str, ...] = ()  # columns whose codes are constant, so that nothing uses them

    @property
    def is_classification(self) -> bool:
        return self.task == "classification"

    @cached_property
    def names(self) -> list[str]:
        return list(self.X.columns)

    @cached_property
    def encoder(self) -> TableEncoder:
        """Fitted on the training rows, and shared with the models fitted on them."""
        return TableEncoder.fit(self.X.iloc[self.split.train])

    @cached_property
    def codes(self) -> np.ndarray:
        """Float32 (rows, features), of all rows."""
        return blank_out(self.encoder.transform(self.X), self.names, self.excluded)

    @cached_property
    def given_rows(self) -> np.ndarray:
        """The rows over which a model sums up its importances."""
        train = self.split.train
        return train if self.weights is None else train[self.weights[train] > 0]

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def with_split(self, split: Split) -> Self:
        return replace(self, split=split)

    def with_features(self, X: pd.DataFrame) -> Self:
        """The same rows, target and split with other columns."""
        return replace(self, X=X)

    def excluding(self, names: Iterable[str]) -> Self:
        excluded = tuple(dict.fromkeys([*self.excluded, *names]))
        return self if excluded == self.excluded else replace(self, excluded=excluded)

    def folds(self, count: int, seed: int) -> list[Self]:
        """The same problem under each cross-validation split, by the same rule."""
        splits = make_folds(
            self.y,
            count,
            stratify=self.is_classification,
            kind=self.split_kind,
            keys=self.split_keys,
            seed=seed,
        )
        return [self.with_split(split) for split in splits]


def make_problem(
    X: Any,
    y: Any,
    *,
    task: str = "auto",
    sample_weight: Any = None,
    class_weight: Any = None,
    split_kind: str = "random",
    split_keys: np.ndarray | None = None,
    seed: int = 0,
) -> Problem:
    """Check a table and its target, drop rows without a target, and split the rest."""
    frame = as_frame(X)
    if frame.shape[1] == 0:
        raise TabNetLensError(
            "There is no column to learn from. Use at least one beside the target."
        )
    target = as_target(y, len(frame))
    resolved = resolve_task(target, task)
    rows = labelled_rows(target)
    encoder = TargetEncoder.fit(target.iloc[rows], resolved)
    values = encoder.transform(target.iloc[rows])
    if len(rows) < FEWEST_ROWS:
        raise TabNetLensError(
            f"Only {len(rows)} rows have a target, and an analysis needs at least {FEWEST_ROWS}. "
            "Add more rows."
        )
    stratify = resolved == "classification"
    keys = None if split_keys is None else split_keys[rows]
    split = make_split(values, stratify=stratify, kind=split_kind, keys=keys, seed=seed)
    weights = as_weights(sample_weight, len(frame))[rows]
    if stratify:
        weights *= weight_of_classes(class_weight, values[split.train], encoder.classes)[values]
    if not weights[split.train].any():
        raise TabNetLensError(
            "Every training row has a weight of zero. Give more rows a weight, or leave out the "
            "rows that have none."
        )
    return Problem(
        X=frame.iloc[rows].rename(columns=str).reset_index(drop=True),
        y=values,
        task=resolved,
        classes=encoder.classes,
        weights=None if np.ptp(weights) == 0 else weights,
        split=split,
        source_rows=rows,
        split_kind=split_kind,
        split_keys=keys,
    )


def blank_out(codes: np.ndarray, names: list[str], excluded: tuple[str, ...]) -> np.ndarray:
    """`codes`, with the excluded columns set to zero in place."""
    codes[:, pd.Index(names).isin(excluded)] = 0
    return codes


def labelled_rows(target: pd.Series) -> np.ndarray:
    """The positions of the rows that have a target, with a warning that counts the others."""
    rows = np.flatnonzero(is_labelled(target))
    if 0 < len(rows) < len(target):
        warnings.warn(
            f"{len(target) - len(rows):,} of {len(target):,} rows have a blank or infinite target "
            "and are left out.",
            TabNetLensWarning,
            stacklevel=3,
        )
    return rows
