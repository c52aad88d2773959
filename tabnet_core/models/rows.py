"""Turn the arguments of `fit` into encoded training and validation rows."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.features import Features
from tabnet_core.data.splitting import hold_out
from tabnet_core.data.target import TargetEncoder, as_target, is_labelled
from tabnet_core.data.weights import as_weights
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.training.supervised import Examples

_VALIDATION_SHARE = 0.15
_MOST_VALIDATION_ROWS = 20_000
# With fewer rows, a held-out few would steer by chance and be missed in training.
_FEWEST_ROWS_TO_HOLD_OUT = 100
_MOST_SIGNAL_CLASSES = 32


@dataclass(frozen=True)
class Rows:
    codes: np.ndarray  # (rows, columns)
    y: np.ndarray  # class codes, or floats
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    def where(self, keep: np.ndarray) -> Self:
        return (
            self if keep.all() else type(self)(self.codes[keep], self.y[keep], self.weights[keep])
        )

    def weighted_by_class(self, weights: np.ndarray) -> Self:
        weighted = replace(self, weights=self.weights * weights[self.y])
        return weighted.where(weighted.weights > 0)

    def examples(self, features: Features) -> Examples:
        return Examples(features.transform(self.codes), self.y, self.weights)

    def signal(self) -> np.ndarray:
        """The target as (rows, outputs) with a total variance of 1, for choosing knots."""
        if self.y.dtype.kind == "f":
            columns = self.y[:, None]
        else:
            commonest = np.argsort(-np.bincount(self.y), kind="stable")[:_MOST_SIGNAL_CLASSES]
            columns = (self.y[:, None] == commonest).astype(np.float32)
        return columns / (np.sqrt(columns.var(axis=0).sum()) or 1.0)


def validation_rows(y: np.ndarray, seed: int) -> np.ndarray:
    """A mask of the rows to stop on when there is no `eval_set`: none of a tiny table."""
    if len(y) < _FEWEST_ROWS_TO_HOLD_OUT:
        return np.zeros(len(y), dtype=bool)
    share = min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / len(y))
    return hold_out(y, share, stratify=y.dtype.kind == "i", seed=seed)


def unpack_eval_set(eval_set: Any) -> tuple[Any, Any, Any]:
    """The last entry's table, target and weights."""
    entries = [eval_set] if isinstance(eval_set, tuple) and _is_table(eval_set[0]) else eval_set
    last = entries[-1] if isinstance(entries, list | tuple) else None
    if not isinstance(last, list | tuple) or len(last) not in (2, 3):
        raise TabNetLensError(
            "eval_set must be a list of pairs. Pass eval_set=[(X_valid, y_valid)], "
            "with row weights as a third item if you have them."
        )
    return last[0], last[1], last[2] if len(last) == 3 else None


def encode_eval_rows(codes: np.ndarray, y: Any, weights: Any, target: TargetEncoder) -> Rows:
    """Validation rows, without those whose target is blank or a class that training lacks."""
    labels = as_target(y, len(codes))
    keep = is_labelled(labels)
    rows = Rows(codes[keep], target.transform(labels[keep]), as_weights(weights, len(codes))[keep])
    known = rows.y >= 0 if target.classes else np.ones(len(rows), dtype=bool)
    if not known.any():
        raise TabNetLensError(
            "No row of eval_set has a target that training also has. "
            "Check that both spell their labels alike."
        )
    if not known.all():
        warnings.warn(
            f"{(~known).sum():,} row(s) of eval_set are left out: training lacks their class, "
            f"{quote_some(list(labels[keep][~known].unique()))}.",
            TabNetLensWarning,
            stacklevel=4,
        )
    return rows.where(known & (rows.weights > 0))


def warn_of_lone_classes(y: np.ndarray, target: TargetEncoder) -> None:
    lone = [target.classes[code] for code in np.flatnonzero(np.bincount(y) == 1)]
    if lone:
        warnings.warn(
            f"The class(es) {quote_some(lone)} have only one row each, too few to learn or check. "
            "Add rows, or merge them into another class.",
            TabNetLensWarning,
            stacklevel=4,
        )


def _is_table(item: Any) -> bool:
    return isinstance(item, pd.DataFrame | np.ndarray)
