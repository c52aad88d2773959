"""A problem's rows as a network learns from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tabnet_core.data.features import NetworkInputs, varying_columns
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.errors import TabNetLensError
from tabnet_core.training.supervised import Examples

_MOST_SIGNAL_CLASSES = 32


@dataclass(frozen=True)
class Rows:
    codes: np.ndarray  # (rows, columns)
    y: np.ndarray  # class codes, or floats
    weights: np.ndarray
    positions: np.ndarray  # in the problem

    @classmethod
    def of(cls, problem: Problem, rows: np.ndarray) -> Self:
        """Those of `rows` that have a weight."""
        weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        rows = rows[weights[rows] > 0]
        return cls(problem.codes[rows], problem.y[rows], weights[rows], rows)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def joined(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))

    def examples(self, features: NetworkInputs, *, is_training: bool = False) -> Examples:
        inputs = features.transform(self.codes, is_training=is_training)
        return Examples(inputs, self.y, self.weights)

    def signal(self) -> np.ndarray:
        """The target as (rows, outputs) with a total variance of 1. Two classes take one."""
        if self.y.dtype.kind == "f":
            columns = self.y[:, None]
        else:
            commonest = np.argsort(-np.bincount(self.y), kind="stable")[:_MOST_SIGNAL_CLASSES]
            commonest = commonest[:1] if len(commonest) == 2 else commonest
            columns = (self.y[:, None] == commonest).astype(np.float32)
        return columns / (np.sqrt(columns.var(axis=0).sum()) or 1.0)


def learning_rows(problem: Problem, split: Split) -> tuple[Rows, Rows, float, float]:
    """Training and validation rows, and the mean and spread that their target is scaled by."""
    train, valid = Rows.of(problem, split.train), Rows.of(problem, split.valid)
    if problem.classes:
        return train, valid, 0.0, 1.0
    mean, spread = float(train.y.mean()), float(train.y.std()) or 1.0
    train, valid = (replace(rows, y=(rows.y - mean) / spread) for rows in (train, valid))
    return train, valid, mean, spread


def usable_columns(codes: np.ndarray) -> list[int]:
    """The positions of the columns that vary. An excluded column's codes do not."""
    columns = varying_columns(codes)
    if not columns:
        raise TabNetLensError(
            f"No column is left to learn from: in these rows (n_samples={len(codes)}), every "
            "column is constant, blank or excluded. Add a column whose values differ."
        )
    return columns
