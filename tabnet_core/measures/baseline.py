"""The trivial model that every other must beat."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.measures.intervals import PairedBootstrap, resampling_units
from tabnet_core.measures.metrics import METRICS, default_metric


@dataclass(frozen=True, eq=False)
class Baseline:
    """Gives every row the training rows' mean target, or their class shares."""

    constant: np.ndarray  # (outputs,)
    fit_seconds: ClassVar[float] = 0.0
    threads: ClassVar[int] = 1

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        rows = problem.split.train
        y, weights = problem.y[rows], problem.weights_of(rows)
        if not problem.is_classification:
            return cls(np.array([np.average(y, weights=weights)]))
        totals = np.bincount(y, weights, minlength=len(problem.classes))
        return cls(totals / totals.sum())

    @property
    def size_bytes(self) -> int:
        return self.constant.nbytes

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        return np.tile(self.constant, (len(codes), 1))


@dataclass(frozen=True)
class BaselineCheck:
    metric: str  # a key of METRICS
    score: float
    baseline: float
    beats_baseline: bool  # the 95% interval of the gain lies above zero


def check_against_baseline(problem: Problem, test_outputs: np.ndarray) -> BaselineCheck:
    """Score a model's outputs for the test rows beside the baseline's."""
    rows = problem.split.test
    y = problem.y[rows]
    metric = default_metric(test_outputs.shape[1], y)
    outputs = {"model": test_outputs, "baseline": Baseline.fit(problem).outputs(rows)}
    # R² orders models as RMSE does, but in a resample of a few rows its divisor can be near zero.
    deciding = metric if problem.is_classification else METRICS["rmse"]
    bootstrap = PairedBootstrap(deciding, y, outputs, units=resampling_units(problem))
    score, baseline = (metric.score(y, values) for values in outputs.values())
    return BaselineCheck(metric.key, score, baseline, bootstrap.gain("model", "baseline").side > 0)


def score_text(check: BaselineCheck) -> str:
    metric = METRICS[check.metric]
    return f"{metric.label} {metric.format(check.score)} against {metric.format(check.baseline)}"
