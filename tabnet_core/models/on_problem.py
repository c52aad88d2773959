"""The earlier calls, kept until their callers use the registry."""

from typing import Any

from tabnet_core.data.problem import Problem
from tabnet_core.models.inputs import Header
from tabnet_core.models.loading import as_estimator
from tabnet_core.models.tabnet.estimators import TabNetClassifier, TabNetRegressor


def tabnet_for(problem: Problem, **parameters: Any) -> Any:
    return (TabNetClassifier if problem.is_classification else TabNetRegressor)(**parameters)


def fit_on(estimator: Any, problem: Problem, callback: Any = None, pretrained: Any = None) -> Any:
    estimator._header = Header(list(problem.names), matches_by_name=True)
    options = {"pretrained": getattr(pretrained, "model_", pretrained), "watch": estimator._hold}
    problem, seed = problem.excluding(estimator.exclude or ()), estimator.random_state or 0
    estimator._hold(
        estimator._kind.fit(problem, seed, callback, **options, **estimator.get_params())
    )
    return estimator


def old_attribute(model: Any, name: str) -> Any:
    is_old = name.endswith("_") or name in ("explain", "attention", "predict", "predict_proba")
    if name.startswith("_") or not is_old or name == "model_":
        raise AttributeError(name)
    return model if name == "predictor_" else getattr(as_estimator(model), name)
