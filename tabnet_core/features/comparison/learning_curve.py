"""Would more data help? Test scores of models that were given fewer of the labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.features.comparison.folds import Recipe
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, bootstrap, metrics_of
from tabnet_core.features.comparison.verdict import amount
from tabnet_core.features.train import in_sentence
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import Metric
from tabnet_core.parallel import Tick

Outputs = dict[str, np.ndarray]  # by model, for the test rows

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


def learn(
    problem: Problem, recipe: Recipe, pretrained: Any, known: Outputs, point: Point, tick: Tick
) -> Outputs:
    """`known` holds the two rivals' outputs with all the labels, or nothing."""
    sample, seeded = point.of(problem, recipe.seed), replace(recipe, seed=recipe.seed ^ point.draw)
    codes = sample.codes[sample.split.test]
    if sample is not problem or not known:
        known = {name: seeded.fit(name, sample, tick).outputs(codes) for name in RIVALS}
    started = seeded.fit("tabnet", sample, tick, pretrained=pretrained)
    return known | {"tabnet_pretrained": started.outputs(codes)}


def doubling_gains(
    problem: Problem, played: Mapping[Point, Outputs]
) -> dict[str, dict[str, Interval]]:
    """By metric and model: the gain from the last doubling of the labels."""
    *_, half, whole = played
    halves = [point for point in played if point.labels == half.labels]
    outputs = {f"{name} {p}": played[p][name] for name in RIVALS for p in (*halves, whole)}
    gains = {}
    for metric in metrics_of(problem):
        gain = bootstrap(problem, metric, outputs).gain
        gains[metric.key] = {
            name: gain(f"{name} {whole}", *(f"{name} {p}" for p in halves)) for name in RIVALS
        }
    return gains


def more_data_sentence(scores: pd.DataFrame, gains: Mapping[str, Interval], metric: Metric) -> str:
    if any(np.isnan(gain.estimate) for gain in gains.values()):
        return f"{metric.label} is undefined: {metric.undefined_when}."
    half, total = np.unique(scores["labels"])[-2:]
    helped = [LABELS[name] for name, gain in gains.items() if gain.side > 0]
    answer = "These test rows cannot show that more rows would help"
    if helped:
        answer = f"More rows would probably help {'both' if len(helped) > 1 else helped[0]}"
    by_model = " and ".join(
        f"{LABELS[name]} gained {amount(gain)}"
        if gain.estimate >= 0
        else f"{LABELS[name]} lost {amount(gain.negated())}"
        for name, gain in gains.items()
    )
    means = scores.pivot_table(metric.key, "labels", "model")
    ahead = metric.sign * (means["tabnet_pretrained"] - means["tabnet"]) > 0
    return (
        f"{answer}: from {half:,} to {total:,} labelled rows, {by_model} in {in_sentence(metric)}. "
        f"Pretraining left TabNet with a better score at {ahead.sum()} of {len(ahead)} sizes."
    )
