"""A regularised linear model: what a table gives without bends or interactions."""

import time
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.contract import Model
from tabnet_core.parallel import thread_count
from tabnet_core.training.held_out import training_losses
from tabnet_core.training.progress import Callback, Progress

_PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.1)
_MOST_LEVELS = 100  # rarer levels share one indicator
_MOST_ROWS_TIMES_CLASSES = 1_000_000  # of many classes: each of its 1,000 steps scores them all
_MANY_CLASSES = 50


@dataclass(frozen=True, eq=False)
class _Design:
    """Standardised numbers with flags for blanks, and an indicator for each level."""

    is_category: np.ndarray
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    has_blanks: np.ndarray
    one_hot: Any

    @classmethod
    def fit(cls, codes: np.ndarray, is_category: np.ndarray) -> Self:
        from sklearn.preprocessing import OneHotEncoder

        numbers = codes[:, ~is_category].astype(float)
        blank = np.isnan(numbers)
        numbers[:, blank.all(0)] = 0
        low, high, mean, spread = (
            f(numbers, axis=0) for f in (np.nanmin, np.nanmax, np.nanmean, np.nanstd)
        )
        one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_LEVELS)
        if is_category.any():
            one_hot.fit(codes[:, is_category])
        return cls(is_category, low, high, mean, np.where(spread, spread, 1), blank.any(0), one_hot)

    def __call__(self, codes: np.ndarray) -> Any:
        # Clipped to the training range, so that one wild cell cannot ruin a whole score.
        numbers = codes[:, ~self.is_category].clip(self.low, self.high)
        scaled = np.nan_to_num((numbers - self.mean) / self.spread)
        dense = np.hstack([scaled, np.isnan(numbers[:, self.has_blanks])])
        if not self.is_category.any():
            return dense
        levels = self.one_hot.transform(codes[:, self.is_category])
        return sparse.hstack([sparse.csr_array(dense), levels], format="csr")


@dataclass(frozen=True, eq=False)
class LinearModel(Model):
    """Logistic or ridge regression, with the penalty that suits the validation rows best."""

    design: _Design
    slopes: np.ndarray  # (design columns, outputs)
    intercepts: np.ndarray  # (outputs,)
    fit_seconds: float
    threads: int

    @classmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression, Ridge

        start = time.perf_counter()
        train, valid = problem.split.train, problem.split.valid
        classes = len(problem.classes)
        if classes > _MANY_CLASSES and classes * len(train) > _MOST_ROWS_TIMES_CLASSES:
            raise TabNetLensError(
                f"With {classes:,} classes and {len(train):,} rows it would take many minutes."
            )
        # As a number, an excluded column is clipped to its one value whatever codes come later.
        is_category = problem.encoder.is_category & ~problem.X.columns.isin(problem.excluded)
        design = _Design.fit(problem.codes[train], is_category)
        inputs, checks = design(problem.codes[train]), design(problem.codes[valid])
        weights = problem.weights_of(train)
        weights = None if weights is None else weights / weights.mean()
        logistic = LogisticRegression(max_iter=200, warm_start=True)

        def solve(penalty: float) -> tuple[np.ndarray, np.ndarray]:
            if not problem.is_classification:
                ridge = Ridge(penalty).fit(inputs, problem.y[train], weights)
                return ridge.coef_[:, None], np.array([ridge.intercept_])
            logistic.set_params(C=1 / penalty)
            return _solve_logistic(logistic, inputs, problem.y[train], weights, problem.classes)

        solutions = []
        for done, penalty in enumerate(_PENALTIES, 1):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                solutions.append(solve(penalty))
            if progress:
                progress(Progress(done, done / len(_PENALTIES), time.perf_counter() - start))
        slopes, intercepts = min(solutions, key=lambda s: _valid_loss(problem, _link(checks, *s)))
        return cls(design, slopes, intercepts, time.perf_counter() - start, thread_count())

    @property
    def size_bytes(self) -> int:
        return self.slopes.nbytes + self.intercepts.nbytes

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        return _link(self.design(codes), self.slopes, self.intercepts)


def _solve_logistic(
    model: Any, inputs: Any, y: np.ndarray, weights: np.ndarray | None, classes: list[Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Scores for a softmax over all classes; those that `y` lacks get no probability."""
    seen = np.unique(y)
    slopes, intercepts = np.zeros((inputs.shape[1], len(classes))), np.full(len(classes), -np.inf)
    intercepts[seen] = 0
    if len(seen) > 1:
        model.fit(inputs, y, weights)
        scored = seen[-len(model.coef_) :]  # of two classes, only the second has coefficients
        slopes[:, scored], intercepts[scored] = model.coef_.T, model.intercept_
    return slopes, intercepts


def _link(inputs: Any, slopes: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
    scores = inputs @ slopes + intercepts
    return scores if len(intercepts) == 1 else softmax(scores, axis=1)


def _valid_loss(problem: Problem, outputs: np.ndarray) -> float:
    y, weights = problem.y[problem.split.valid], problem.weights_of(problem.split.valid)
    losses = training_losses(y, outputs)
    return float(losses.sum() if weights is None else losses @ weights)
