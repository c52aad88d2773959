"""Fit the network estimators on a `Problem`, by its split and its weights."""

from typing import Any, TypeVar

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.models.supervised import SupervisedEstimator
from tabnet_core.models.tabnet import TabNetClassifier, TabNetRegressor

Estimator = TypeVar("Estimator", bound=SupervisedEstimator)


def tabnet_for(problem: Problem, **parameters: Any) -> TabNetClassifier | TabNetRegressor:
    """An unfitted TabNet for the problem's task."""
    return (TabNetClassifier if problem.is_classification else TabNetRegressor)(**parameters)


def fit_on(estimator: Estimator, problem: Problem, **options: Any) -> Estimator:
    """Fit on the training rows and stop on the validation rows; `options` are `fit`'s keywords.

    The estimator predicts the user's labels, has an output for every class of the problem, and
    its `predictor_` reads `problem.codes`.
    """
    y = np.array(problem.classes, dtype=object)[problem.y] if problem.classes else problem.y
    train, valid = (
        (problem.X.iloc[rows], y[rows], problem.weights_of(rows))
        for rows in (problem.split.train, problem.split.valid)
    )
    return estimator._fit(*train, [valid], problem.classes, **options)
