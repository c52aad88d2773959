"""Retraining: the test score of new models that see only a ranking's top k columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.compute.likeness import with_text_scored
from tabnet_core.features.rankings.compute.needed import TOLERANCE
from tabnet_core.features.rankings.methods import RANDOM
from tabnet_core.measures.baseline import check_against_baseline
from tabnet_core.models.registry import fit_model
from tabnet_core.parallel import Tick, fan_out

EVALUATORS = {"boosted": "Boosted trees", "linear": "Linear model"}

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128)
_RANDOM_ORDERS = 3
_BRIEF_CELLS = 100_000
# About a hundred fits are needed, so each is a quick one.
_MOST_ROWS, _MOST_ROWS_OF_MANY_CLASSES, _MOST_HELD_OUT = 8_000, 3_000, 5_000
_QUICK: dict[str, Any] = {
    "variant": "codes", "learning_rate": 0.2, "max_depth": 5, "max_rounds": 150, "patience": 10,
}  # fmt: skip


@dataclass
class Proof:
    """One evaluator's results, as plain values that JSON can hold."""

    metric_key: str
    training_rows: int
    test_rows: int
    columns: int
    baseline: float
    with_all: float
    learned: bool  # whether the model on all columns beats the baseline
    sizes: list[int]
    curves: dict[str, list[float]]  # by ranking, and RANDOM: the score at each size

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_key]

    @property
    def mean_scores(self) -> pd.Series:
        """Each curve's mean height, the best first.

        It is taken over √k. Over k, the long flat end would hide the differences; over log k, the
        luck of the single top column would decide.
        """
        roots = np.sqrt(self.sizes)
        widths = np.diff(roots, prepend=roots[0]) + np.diff(roots, append=roots[-1])
        weights = widths if widths.any() else None  # a single size has no width
        means = pd.Series({k: np.average(c, weights=weights) for k, c in self.curves.items()})
        return means.sort_values(ascending=not self.metric.higher_is_better, kind="stable")

    @property
    def leaders(self) -> list[str]:
        """The winning ranking, then those within the margin of it, which may include RANDOM."""
        means = self.mean_scores
        close = means.index[
            (means - means.iloc[0]).abs() <= TOLERANCE * abs(self.with_all - self.baseline)
        ]
        winner = next(key for key in means.index if key != RANDOM)
        return [winner, *(key for key in close if key != winner)]


def retrain_on(
    whole: Problem,
    orders: Mapping[str, list[str]],
    evaluator: str,
    seed: int,
    so_far: Proof | None = None,
    tick: Tick = lambda *_: None,
) -> Iterator[Proof]:
    """Yield the proof again whenever a curve has been added. Each subset is fitted once."""
    most = _MOST_ROWS_OF_MANY_CLASSES if len(whole.classes) > 5 else _MOST_ROWS
    rng = np.random.default_rng(seed)
    pool = with_text_scored(whole).commonest_classes()
    problem = pool.thinned(train=most, held_out=_MOST_HELD_OUT, rng=rng)
    fit, names = partial(_test_outputs, problem, evaluator, seed), problem.names
    proof = so_far or _without_curves(problem, fit(frozenset(names), tick))
    rng = np.random.default_rng(seed)
    draws = {RANDOM: [list(rng.permutation(names)) for _ in range(_RANDOM_ORDERS)]}
    brief = len(problem.y) * len(names) < _BRIEF_CELLS
    known: dict[frozenset[str], float] = {}
    for key, own in (draws | {key: [order] for key, order in orders.items()}).items():
        if key not in proof.curves:
            wanted = [frozenset(order[:k]) for order in own for k in proof.sizes]
            new = [chosen for chosen in dict.fromkeys(wanted) if chosen not in known]
            for chosen, outputs in zip(new, fan_out(fit, new, tick, brief=brief), strict=True):
                known[chosen] = problem.score(outputs, proof.metric)
            scores = np.reshape([known[chosen] for chosen in wanted], (len(own), -1))
            proof.curves[key] = scores.mean(axis=0).tolist()
            yield proof


def _without_curves(problem: Problem, outputs: np.ndarray) -> Proof:
    check, columns = check_against_baseline(problem, outputs), len(problem.names)
    return Proof(
        metric_key=check.metric,
        training_rows=len(problem.split.train),
        test_rows=len(problem.split.test),
        columns=columns,
        baseline=check.baseline,
        with_all=check.score,
        learned=check.beats_baseline,
        sizes=[k for k in _SIZES if k < columns] or [1],
        curves={},
    )


def _test_outputs(
    whole: Problem, evaluator: str, seed: int, chosen: frozenset[str], tick: Tick
) -> np.ndarray:
    tick()
    problem = whole.with_features(whole.X[[name for name in whole.names if name in chosen]])
    name, settings = ("linear", {}) if evaluator == "linear" else ("xgboost", _QUICK)
    return fit_model(name, problem, seed, **settings).outputs(problem.codes[problem.split.test])
