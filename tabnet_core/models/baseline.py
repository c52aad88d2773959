"""The trivial model that every other must beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.models.contract import Model
from tabnet_core.training.progress import Callback


@dataclass(frozen=True, eq=False)
class Baseline(Model):
    """Gives every row the training rows' mean target, or their class shares."""

    constant: np.ndarray  # (outputs,)

    @classmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        rows = problem.split.train
        y, weights = problem.y[rows], problem.weights_of(rows)
        if not problem.classes:
            return cls(np.array([np.average(y, weights=weights)]))
        totals = np.bincount(y, weights, minlength=len(problem.classes))
        return cls(totals / totals.sum())

    @property
    def size_bytes(self) -> int:
        return self.constant.nbytes

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        return np.tile(self.constant, (len(codes), 1))
