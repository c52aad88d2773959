"""Every model's score on every metric, and every paired difference, each with its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.measures.intervals import (
    CorrectedFolds,
    Interval,
    PairedBootstrap,
    resampling_units,
)
from tabnet_core.measures.metrics import (
    Metric,
    default_metric,
    fallback_metric,
    metrics_for,
    positive_class,
)
from tabnet_core.models.registry import MODEL_LABELS

RIVALS = ("tabnet", "xgboost")
# In the order of every table.
LABELS = {
    **{name: MODEL_LABELS[name] for name in RIVALS},
    "average": "Average of the two",
    "tabnet_pretrained": "Pretrained TabNet",
    **MODEL_LABELS,
}


@dataclass(frozen=True)
class Cost:
    fit_seconds: float
    predict_seconds: float  # for 1,000 rows
    size_bytes: float
    device: str
    threads: int
    note: str = ""
    is_cut_short: bool = False


@dataclass(frozen=True)
class FoldResult:
    scores: dict[str, dict[str, float]]  # by model and metric
    costs: dict[str, Cost]
    test_rows: int
    learning_rows: int  # training and validation


@dataclass(frozen=True)
class Scoreboard:
    """Small enough to store as JSON, so that pages and reports recompute nothing."""

    scores: dict[str, dict[str, Interval]]  # by metric and model
    gains: dict[str, dict[str, Interval]]  # by metric and "model>other"; positive favours model
    costs: dict[str, Cost]
    default_metric: str
    test_rows: int
    folds: int  # 1 for the shared split
    split_kind: str

    @classmethod
    def of_split(
        cls, problem: Problem, outputs: Mapping[str, np.ndarray], costs: Mapping[str, Cost]
    ) -> Self:
        """From each model's outputs for the test rows, by a paired bootstrap."""
        outputs = with_average(outputs)
        y = problem.y[problem.split.test]
        evidence = {m.key: bootstrap(problem, m, outputs) for m in metrics_of(problem)}
        metric = default_metric(len(problem.classes) or 1, y).key
        scores, gains = _intervals(evidence, list(outputs))
        return cls(scores, gains, dict(costs), metric, len(y), 1, problem.split_kind)

    @classmethod
    def of_folds(cls, problem: Problem, folds: Sequence[FoldResult]) -> Self:
        """From cross-validation, with intervals corrected for overlapping training sets."""
        names = [name for name in folds[0].scores if all(name in fold.scores for fold in folds)]
        ratio = float(np.mean([fold.test_rows / fold.learning_rows for fold in folds]))

        def corrected(metric: Metric) -> CorrectedFolds:
            by_model = {n: np.array([fold.scores[n][metric.key] for fold in folds]) for n in names}
            return CorrectedFolds(metric, by_model, ratio)

        scores, gains = _intervals({m.key: corrected(m) for m in metrics_of(problem)}, names)
        costs = {n: _mean_cost([f.costs[n] for f in folds]) for n in names if n in folds[0].costs}
        metric = default_metric(len(problem.classes) or 1)
        if np.isnan(scores[metric.key]["baseline"].low):
            metric = fallback_metric(len(problem.classes) or 1)
        rows = sum(fold.test_rows for fold in folds)
        return cls(scores, gains, costs, metric.key, rows, len(folds), problem.split_kind)

    @property
    def models(self) -> list[str]:
        scored = self.scores[self.default_metric]
        return [name for name in {**LABELS, **scored} if name in scored]

    @property
    def trained(self) -> list[str]:
        """Without the baseline, and the average of the two."""
        return [name for name in self.models if name not in ("baseline", "average")]

    def gain(self, metric: str, model: str = "tabnet", over: str = "xgboost") -> Interval:
        return self.gains[metric][f"{model}>{over}"]

    def winner(self, metric: str) -> str | None:
        return {1: "tabnet", -1: "xgboost"}.get(self.gain(metric).side)

    def summary(self) -> pd.DataFrame:
        """Models × metrics; NaN where a metric is undefined."""
        scores = pd.DataFrame(self.scores).map(lambda interval: interval.estimate)
        return scores.loc[self.models].rename_axis("model")


def metrics_of(problem: Problem) -> list[Metric]:
    return metrics_for(len(problem.classes) or 1)


def with_average(outputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {**outputs, "average": (outputs["tabnet"] + outputs["xgboost"]) / 2}


def bootstrap(
    problem: Problem, metric: Metric, outputs: Mapping[str, np.ndarray]
) -> PairedBootstrap:
    y, units = problem.y[problem.split.test], resampling_units(problem)
    return PairedBootstrap(metric, y, outputs, units=units, positive=positive_class(problem))


def _intervals(
    evidence: Mapping[str, PairedBootstrap | CorrectedFolds], names: list[str]
) -> tuple[dict[str, dict[str, Interval]], dict[str, dict[str, Interval]]]:
    scores = {key: {name: found.score(name) for name in names} for key, found in evidence.items()}
    gains = {
        key: {f"{a}>{b}": found.gain(a, b) for a, b in permutations(names, 2)}
        for key, found in evidence.items()
    }
    return scores, gains


def _mean_cost(costs: list[Cost]) -> Cost:
    means = np.mean([(c.fit_seconds, c.predict_seconds, c.size_bytes) for c in costs], axis=0)
    is_cut_short = any(cost.is_cut_short for cost in costs)
    return Cost(means[0], means[1], means[2], costs[0].device, costs[0].threads, "", is_cut_short)
