"""Would more data help? Test scores of models that were given fewer of the labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.features.comparison.scoreboard import (
    LABELS,
    RIVALS,
    bootstrap,
    metrics_of,
)
from tabnet_core.features.comparison.verdict import amount, inline
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS, positive_class, score_all

_FEWEST_LABELS = 40
_POINTS = 5
# Small samples differ a lot and cost little, so they are drawn several times.
_DRAWS, _MOST_LABELS_TO_REDRAW = 3, 1500


@dataclass(frozen=True)
class Point:
    labels: int  # training and validation rows together: both use up labels
    draw: int

    def of(self, problem: Problem, seed: int) -> Problem:
        """The problem with only this many labels. Within a draw, each sample holds the smaller."""
        split, rng = problem.split, np.random.default_rng([seed, self.draw])
        share = self.labels / (len(split.train) + len(split.valid))
        if share == 1:
            return problem
        valid = max(1, round(share * len(split.valid)))
        train_rows = _sample(problem, split.train, self.labels - valid, rng)
        return problem.with_split(
            Split(train_rows, _sample(problem, split.valid, valid, rng), split.test)
        )


def plan(problem: Problem) -> list[Point]:
    """From a few dozen labels up to half of them, evenly on a log scale, and then all."""
    total = len(problem.split.train) + len(problem.split.valid)
    half = total // 2
    fewest = min(half, max(_FEWEST_LABELS, 4 * len(problem.classes), total // 200))
    steps = int(min(_POINTS - 1, 1 + round(np.log2(half / fewest))))
    sizes = np.geomspace(half, fewest, steps).round().astype(int)[::-1].tolist()
    return [
        Point(size, draw)
        for size in [*sizes, total]
        for draw in range(_DRAWS if size < min(total, _MOST_LABELS_TO_REDRAW) else 1)
    ]


def _sample(problem: Problem, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Stratified, with each class's first row ahead of any class's second."""
    strata = problem.y[rows] if problem.is_classification else np.zeros(len(rows))
    draws = pd.Series(rng.random(len(rows)))
    by_class = draws.groupby(strata)
    place = (by_class.rank(method="first") - 1) / by_class.transform("size")
    return np.sort(rows[np.lexsort((draws, place))[:count]])


class LearningCurve:
    """Collects test outputs point by point."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.points = plan(problem)
        self._records: list[dict[str, object]] = []
        self._half, self._all = sorted({point.labels for point in self.points})[-2:]
        self._kept: dict[tuple[str, int], list[np.ndarray]] = {}

    def add(self, point: Point, outputs: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """Take each model's outputs for the test rows, and give the scores so far."""
        y, positive = self._problem.y[self._problem.split.test], positive_class(self._problem)
        for model, own in outputs.items():
            self._records.append({"model": model, **vars(point), **score_all(y, own, positive)})
            if point.labels >= self._half:
                self._kept.setdefault((model, point.labels), []).append(own)
        return pd.DataFrame(self._records)

    def doubling_gains(self) -> dict[str, dict[str, Interval]]:
        """By metric and model: the gain from the last doubling of the labels."""
        outputs = {
            f"{model} {labels} {draw}": found
            for (model, labels), draws in self._kept.items()
            for draw, found in enumerate(draws)
            if model in RIVALS
        }
        gains: dict[str, dict[str, Interval]] = {}
        for metric in metrics_of(self._problem):
            evidence = bootstrap(self._problem, metric, outputs)
            gains[metric.key] = {
                model: evidence.gain(
                    f"{model} {self._all} 0",
                    *(key for key in outputs if key.startswith(f"{model} {self._half} ")),
                )
                for model in RIVALS
            }
        return gains


def more_data_sentence(scores: pd.DataFrame, gains: Mapping[str, Interval], metric: str) -> str:
    if any(np.isnan(gain.estimate) for gain in gains.values()):
        return f"{METRICS[metric].label} is undefined: {METRICS[metric].undefined_when}."
    half, total = np.unique(scores["labels"])[-2:]
    helped = [LABELS[name] for name, gain in gains.items() if gain.side > 0]
    answer = {
        0: "These test rows cannot show that more rows would help",
        1: f"More rows would probably help {''.join(helped)}",
        2: "More rows would probably help both",
    }[len(helped)]
    by_model = " and ".join(
        f"{LABELS[name]} gained {amount(gain)}"
        if gain.estimate >= 0
        else f"{LABELS[name]} lost {amount(gain.negated())}"
        for name, gain in gains.items()
    )
    return (
        f"{answer}: from {half:,} to {total:,} labelled rows, {by_model} "
        f"in {inline(METRICS[metric].label)}."
    )


def pretraining_sentence(scores: pd.DataFrame, metric: str) -> str:
    means = scores.pivot_table(metric, "labels", "model")
    if "tabnet_pretrained" not in means:
        return ""
    ahead = METRICS[metric].sign * (means["tabnet_pretrained"] - means["tabnet"]) > 0
    return f"Pretraining left TabNet with a better score at {ahead.sum()} of {len(ahead)} sizes."
