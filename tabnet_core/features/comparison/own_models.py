"""A user's own scikit-learn estimator as a contestant. It reads their columns, not our codes."""

import pickle
import time
import warnings
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from tabnet_core.data.encoding import level_key
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.comparison.contest import Entry, OwnModels, timed_outputs
from tabnet_core.features.comparison.scoreboard import LABELS, Cost
from tabnet_core.parallel import thread_count


def own_models(estimators: dict[Any, Any], X: Any, problem: Problem) -> OwnModels:
    """`X` is as the user gave it."""
    is_other_task = is_regressor if problem.is_classification else is_classifier
    for name, estimator in estimators.items():
        if not isinstance(name, str) or name in LABELS:
            raise TabNetLensError(
                f"Your model cannot be named {name!r}. Use a text that is not one of our keys, "
                "such as 'mine'."
            )
        has_methods = hasattr(estimator, "fit") and hasattr(estimator, "predict")
        if isinstance(estimator, type) or not has_methods:
            raise TabNetLensError(
                f"extra_models[{name!r}] is not an estimator. "
                "Pass an object with fit and predict, such as Ridge() or a pipeline."
            )
        if isinstance(estimator, BaseEstimator) and is_other_task(estimator):
            raise TabNetLensError(
                f"extra_models[{name!r}] is not for {problem.task}, which this target sets. "
                "Pass another estimator, or set task."
            )
    table = X.tocsr() if sparse.issparse(X) else X
    return {name: partial(_play, name, estimator, table) for name, estimator in estimators.items()}


def _play(name: str, original: Any, table: Any, problem: Problem, seed: int) -> Entry:
    """It cannot stop on the validation rows, so it learns from them too."""

    def inputs_of(rows: np.ndarray) -> Any:
        return _safe_indexing(table, problem.source_rows[rows])

    start, estimator = time.perf_counter(), clone(original, safe=False)
    for parameter, value in getattr(estimator, "get_params", dict)().items():
        if parameter.endswith("random_state") and value is None:
            estimator.set_params(**{parameter: seed})
    rows, weights = np.union1d(problem.split.train, problem.split.valid), {}
    if problem.weights is not None:
        rows = rows[problem.weights[rows] > 0]
        weights = _weights(name, estimator, problem.weights[rows])
    y = _labels(problem)[problem.y[rows]] if problem.classes else problem.y[rows]
    estimator.fit(inputs_of(rows), y, **weights)
    fit_seconds = time.perf_counter() - start
    outputs, seconds = timed_outputs(problem, inputs_of, partial(_outputs, estimator, problem))
    return Entry(outputs, Cost(fit_seconds, seconds, _size(estimator), "cpu", thread_count()))


def _weights(name: str, estimator: Any, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The argument of `fit` that takes them to a pipeline's last step."""
    last, path = estimator, ""
    while steps := getattr(last, "steps", None):
        last, path = steps[-1][1], f"{path}{steps[-1][0]}__"
    if has_fit_parameter(last, "sample_weight"):
        return {f"{path}sample_weight": weights}
    message = f"{name} takes no sample_weight, so it learns without the weights."
    warnings.warn(message, TabNetLensWarning, stacklevel=2)
    return {}


def _labels(problem: Problem) -> np.ndarray:
    has_text = any(isinstance(label, str) for label in problem.classes)
    return np.array(problem.classes, dtype=object if has_text else None)


def _outputs(estimator: Any, problem: Problem, X: Any) -> np.ndarray:
    if not problem.is_classification:
        return np.asarray(estimator.predict(X), dtype=float).reshape(-1, 1)
    code_of = {level_key(label): code for code, label in enumerate(problem.classes)}
    if hasattr(estimator, "predict_proba"):
        chances = np.asarray(estimator.predict_proba(X))
    elif hasattr(estimator, "decision_function"):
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
