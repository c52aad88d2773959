"""Moved to `data.metrics` and `data.target`."""

import numpy as np

from tabnet_core.data.metrics import METRICS, Metric, log_losses
from tabnet_core.data.problem import Problem
from tabnet_core.data.target import Target
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.words import number_text as plain_number

__all__ = ["METRICS", "Metric", "plain_number"]


def row_losses(y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return np.abs(y - outputs[:, 0]) if outputs.shape[1] == 1 else log_losses(y, outputs)


def metrics_for(n_outputs: int) -> list[Metric]:
    return Target.of(range(n_outputs * (n_outputs > 1))).metrics


def default_metric(n_outputs: int, y: np.ndarray | None = None) -> Metric:
    """R² for regression, AUC for two classes, accuracy for more.

    Given the `y` to be scored, fall back on a metric that a single value leaves defined.
    """
    if y is not None and len(np.unique(y)) < 2:
        return fallback_metric(n_outputs)
    return METRICS[{1: "r2", 2: "auc"}.get(n_outputs, "accuracy")]


def fallback_metric(n_outputs: int) -> Metric:
    """One that is defined on any rows."""
    return METRICS["rmse" if n_outputs == 1 else "accuracy"]


def find_metric(key: str, n_outputs: int) -> Metric:
    keys = [metric.key for metric in metrics_for(n_outputs)]
    if key not in keys:
        task = "regression" if n_outputs == 1 else "classification"
        raise TabNetLensError(
            f"metric={key!r} is not a {task} metric. Use one of {quote_some(keys, len(keys))}."
        )
    return METRICS[key]


def score_all(y: np.ndarray, outputs: np.ndarray, positive: int = 1) -> dict[str, float]:
    return {m.key: m.score(y, outputs, positive) for m in metrics_for(outputs.shape[1])}


def positive_class(problem: Problem) -> int:
    """Of two classes, PR-AUC and F1 are about the rarer one, and the second if neither is."""
    return int(len(problem.classes) != 2 or problem.y.mean() <= 0.5)
