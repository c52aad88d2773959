"""A user's own scikit-learn estimator as a contestant. It reads their columns, not our codes."""

import pickle
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabnet_core.data.encoding import level_key
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.comparison.contest import Entry, timed_entry
from tabnet_core.features.comparison.scoreboard import Cost
from tabnet_core.parallel import thread_count


@dataclass(frozen=True, eq=False)
class OwnModel:
    name: str
    estimator: Any
    table: Any  # X as the user gave it

    def check(self, problem: Problem) -> None:
        from sklearn.base import BaseEstimator, is_classifier, is_regressor

        estimator = self.estimator
        if isinstance(estimator, type) or not all(
            hasattr(estimator, method) for method in ("fit", "predict")
        ):
            raise TabNetLensError(
                f"extra_models[{self.name!r}] is not an estimator. "
                "Pass an object with fit and predict, such as Ridge() or a pipeline."
            )
        is_other_task = is_regressor if problem.is_classification else is_classifier
        if isinstance(estimator, BaseEstimator) and is_other_task(estimator):
            raise TabNetLensError(
                f"extra_models[{self.name!r}] is not for {problem.task}, which this target sets. "
                "Pass another estimator, or set task."
            )

    def play(self, problem: Problem, seed: int) -> Entry:
        """It cannot stop on the validation rows, so it learns from them too."""
        from sklearn.base import clone

        start, estimator = time.perf_counter(), clone(self.estimator, safe=False)
        unseeded = {
            name: seed
            for name, value in getattr(estimator, "get_params", dict)().items()
            if name.endswith("random_state") and value is None
        }
        if unseeded:
            estimator.set_params(**unseeded)
        rows = np.union1d(problem.split.train, problem.split.valid)
        weights = {}
        if problem.weights is not None:
            rows = rows[problem.weights[rows] > 0]
            weights = self._weights(problem.weights[rows])
        y = _labels(problem)[problem.y[rows]] if problem.classes else problem.y[rows]
        estimator.fit(self._rows(problem, rows), y, **weights)
        cost = Cost(time.perf_counter() - start, np.nan, _size(estimator), "cpu", thread_count())
        return timed_entry(
            problem,
            lambda rows: self._rows(problem, rows),
            lambda X: _outputs(estimator, X, problem),
            cost,
        )

    def _rows(self, problem: Problem, rows: np.ndarray) -> Any:
        from scipy import sparse
        from sklearn.utils import _safe_indexing

        table = self.table.tocsr() if sparse.issparse(self.table) else self.table
        return _safe_indexing(table, problem.source_rows[rows])

    def _weights(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        from sklearn.utils.validation import has_fit_parameter

        last, path = self.estimator, ""
        while steps := getattr(last, "steps", None):
            last, path = steps[-1][1], f"{path}{steps[-1][0]}__"
        if has_fit_parameter(last, "sample_weight"):
            return {f"{path}sample_weight": weights}
        message = f"{self.name} takes no sample_weight, so it learns without the weights."
        warnings.warn(message, TabNetLensWarning, stacklevel=2)
        return {}


def _labels(problem: Problem) -> np.ndarray:
    has_text = any(isinstance(label, str) for label in problem.classes)
    return np.array(problem.classes, dtype=object if has_text else None)


def _outputs(estimator: Any, X: Any, problem: Problem) -> np.ndarray:
    if not problem.is_classification:
        return np.asarray(estimator.predict(X), dtype=float).reshape(-1, 1)
    code_of = {level_key(label): code for code, label in enumerate(problem.classes)}
    if hasattr(estimator, "predict_proba"):
        chances = np.asarray(estimator.predict_proba(X))
    elif hasattr(estimator, "decision_function"):
        from scipy.special import softmax

        scores = np.asarray(estimator.decision_function(X))
        chances = softmax(np.c_[0 * scores, scores] if scores.ndim == 1 else scores, axis=1)
    else:
        return np.eye(len(code_of))[[code_of[level_key(label)] for label in estimator.predict(X)]]
    outputs = np.zeros((len(chances), len(code_of)))  # a class may have no training row
    known = getattr(estimator, "classes_", problem.classes)
    outputs[:, [code_of[level_key(label)] for label in known]] = chances
    return outputs


def _size(estimator: Any) -> float:
    with suppress(pickle.PicklingError, AttributeError, TypeError):  # as with a lambda inside
        return len(pickle.dumps(estimator))
    return np.nan
