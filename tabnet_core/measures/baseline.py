"""Does a model beat the trivial one?"""

from dataclasses import dataclass

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.measures.intervals import PairedBootstrap, resampling_units
from tabnet_core.measures.metrics import METRICS, default_metric
from tabnet_core.models.baseline import Baseline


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
