"""Proof by retraining: the test score of new models that see only a ranking's top k columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.needed.result import TOLERANCE
from tabnet_core.measures.baseline import check_against_baseline
from tabnet_core.measures.metrics import METRICS, Metric, default_metric
from tabnet_core.measures.thinning import commonest_classes, thinned
from tabnet_core.models.registry import fit_model
from tabnet_core.parallel import Tick, fan_out

EVALUATORS = {"boosted": "Boosted trees", "linear": "Linear model"}
RANDOM = "random"

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128)
_RANDOM_ORDERS = 3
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
    smallest_k: int | None = None  # for the winner; None until all curves are in
    smallest_k_score: float | None = None

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_key]

    @property
    def margin(self) -> float:
        return TOLERANCE * abs(self.with_all - self.baseline)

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
        close = means.index[(means - means.iloc[0]).abs() <= self.margin]
        winner = next(key for key in means.index if key != RANDOM)
        return [winner, *(key for key in close if key != winner)]

    def keeps(self, score: float) -> bool:
        return self.metric.sign * (self.with_all - score) <= self.margin


class Retrainer:
    """Scores subsets of columns with one evaluator, each subset once."""

    def __init__(
        self, findings: Findings, evaluator: str, seed: int, tick: Tick = lambda *_: None
    ) -> None:
        many = len(findings.problem.classes) > 5
        self._findings, self._seed, self._tick = findings, seed, tick
        self._problem = thinned(
            commonest_classes(findings.problem),
            train=_MOST_ROWS_OF_MANY_CLASSES if many else _MOST_ROWS,
            held_out=_MOST_HELD_OUT,
            rng=np.random.default_rng(seed),
        )
        self._truth = self._problem.y[self._problem.split.test]
        self._metric = default_metric(len(self._problem.classes) or 1, self._truth)
        self._fit = partial(_test_outputs, self._problem, evaluator, seed)
        self._known: dict[frozenset[str], float] = {}

    def prove(self, so_far: Proof | None = None) -> Iterator[Proof]:
        """Yield the proof again whenever a curve has been added to it."""
        proof = so_far or self._begin()
        rng = np.random.default_rng(self._seed)
        names = self._problem.names
        orders = {RANDOM: [list(rng.permutation(names)) for _ in range(_RANDOM_ORDERS)]}
        orders |= {key: [self._findings.order(key)] for key in self._findings.all_ranks}
        for key, draws in orders.items():
            if key not in proof.curves:
                scores = self._scores([order[:k] for order in draws for k in proof.sizes])
                proof.curves[key] = np.reshape(scores, (len(draws), -1)).mean(axis=0).tolist()
                yield proof
        proof.smallest_k, proof.smallest_k_score = self._smallest_k(proof)
        yield proof

    def _begin(self) -> Proof:
        names, split = self._problem.names, self._problem.split
        check = check_against_baseline(self._problem, self._fit(frozenset(names), self._tick))
        return Proof(
            metric_key=check.metric,
            training_rows=len(split.train),
            test_rows=len(split.test),
            columns=len(names),
            baseline=check.baseline,
            with_all=check.score,
            learned=check.beats_baseline,
            sizes=[k for k in _SIZES if k < len(names)] or [1],
            curves={},
        )

    def _smallest_k(self, proof: Proof) -> tuple[int, float]:
        """Bisect between the first size that keeps the score and the size before it."""
        winner = proof.leaders[0]
        order, sizes = self._findings.order(winner), [*proof.sizes, proof.columns]
        points = zip(sizes, [*proof.curves[winner], proof.with_all], strict=True)
        enough, score = next(point for point in points if proof.keeps(point[1]))
        too_few = max((k for k in proof.sizes if k < enough), default=0)
        while enough - too_few > max(1, enough // 20):
            k = (enough + too_few) // 2
            if proof.keeps(at_k := self._scores([order[:k]])[0]):
                enough, score = k, at_k
            else:
                too_few = k
        return enough, score

    def _scores(self, subsets: list[list[str]]) -> list[float]:
        wanted = list(map(frozenset, subsets))
        new = [chosen for chosen in dict.fromkeys(wanted) if chosen not in self._known]
        for chosen, outputs in zip(new, fan_out(self._fit, new, self._tick), strict=True):
            self._known[chosen] = self._metric.score(self._truth, outputs)
        return [self._known[chosen] for chosen in wanted]


def _test_outputs(
    whole: Problem, evaluator: str, seed: int, chosen: frozenset[str], tick: Tick
) -> np.ndarray:
    tick()
    problem = whole.with_features(whole.X[[name for name in whole.names if name in chosen]])
    name, settings = ("linear", {}) if evaluator == "linear" else ("xgboost", _QUICK)
    return fit_model(name, problem, seed, **settings).outputs(problem.codes[problem.split.test])
