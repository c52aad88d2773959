"""Every model's score and every paired difference, each with its interval, and their verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.data.intervals import CorrectedFolds, Interval, PairedBootstrap
from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.data.problem import Problem
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.models.registry import MODEL_LABELS
from tabnet_core.words import counted

Outputs = dict[str, np.ndarray]  # by model, for the test rows

RIVALS = ("tabnet", "xgboost")
USUAL = (*RIVALS, "baseline", "linear", "forest")
# In the order of every table.
LABELS = {
    **{name: MODEL_LABELS[name] for name in RIVALS},
    "average": "Average of the two",
    "tabnet_pretrained": "Pretrained TabNet",
    **MODEL_LABELS,
}

_SIMILAR_TIME = 1.25
_NEARLY_ALL = 0.9
_FEW_TEST_ROWS = 200


def label_of(name: str) -> str:
    """A user's own model goes by the name that they gave it."""
    return LABELS.get(name, name)


@dataclass(frozen=True)
class Cost:
    fit_seconds: float
    predict_seconds: float  # for 1,000 rows
    size_bytes: float
    device: str
    threads: int
    note: str = ""
    is_cut_short: bool = False


@dataclass(frozen=True, eq=False)
class FoldResult:
    scores: dict[str, dict[str, float]]  # by model and metric
    costs: dict[str, Cost]
    test_rows: int
    learning_rows: int  # training and validation
    outputs: Outputs = field(default_factory=dict)  # of the two rivals
    rows: np.ndarray | None = None  # the test rows, as positions in the problem

    @classmethod
    def of(cls, problem: Problem, outputs: Outputs, costs: dict[str, Cost]) -> Self:
        split = problem.split
        scores = {name: all_scores(problem, own) for name, own in _with_average(outputs).items()}
        kept = {name: outputs[name] for name in RIVALS if name in outputs}
        learning = len(split.train) + len(split.valid)
        return cls(scores, costs, len(split.test), learning, kept, split.test)

    def joined(self, other: Self) -> Self:
        """With further models on the same fold."""
        return replace(self, scores=self.scores | other.scores, costs=self.costs | other.costs)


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
    learned_on: str = ""  # the metric by which its run calls TabNet useful, from the folds pooled

    @classmethod
    def of_split(cls, problem: Problem, outputs: Outputs, costs: Mapping[str, Cost]) -> Self:
        """From each model's outputs for the test rows, by a paired bootstrap."""
        outputs, y = _with_average(outputs), problem.y[problem.split.test]
        evidence = {m.key: problem.bootstrap(outputs, m) for m in problem.target.metrics}
        scores, gains = _intervals(evidence, list(outputs))
        metric = problem.target.metric_for(y).key
        return cls(scores, gains, dict(costs), metric, len(y), 1, problem.design.kind)

    @classmethod
    def of_folds(cls, problem: Problem, folds: Sequence[FoldResult]) -> Self:
        """From cross-validation, with intervals corrected for overlapping training sets."""
        names = [name for name in folds[0].scores if all(name in fold.scores for fold in folds)]
        ratio = float(np.mean([fold.test_rows / fold.learning_rows for fold in folds]))

        def corrected(metric: Metric) -> CorrectedFolds:
            by_model = {n: np.array([fold.scores[n][metric.key] for fold in folds]) for n in names}
            return CorrectedFolds(metric, by_model, ratio)

        scores, gains = _intervals({m.key: corrected(m) for m in problem.target.metrics}, names)
        costs = {n: _mean_cost([f.costs[n] for f in folds]) for n in names if n in folds[0].costs}
        metric = problem.target.metric
        if np.isnan(scores[metric.key]["baseline"].low):
            metric = problem.target.metric_for(problem.y[:1])
        rows = sum(fold.test_rows for fold in folds)
        return cls(scores, gains, costs, metric.key, rows, len(folds), problem.design.kind)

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

    def beating_both(self, metric: str) -> list[str]:
        """The models that clearly beat both rivals, best first."""
        others = [name for name in self.trained if name not in RIVALS]
        found = [n for n in others if all(self.gain(metric, n, r).side > 0 for r in RIVALS)]
        return sorted(found, key=lambda name: -self.gain(metric, name).estimate)

    def only_tabnet_explains(self, metric: str) -> bool:
        """A failed model's R² swings so far that no interval can show it to be the worse one."""
        return metric == self.learned_on == "r2" and self.scores[metric]["xgboost"].estimate <= 0

    def beats(self, metric: str, other: str) -> bool:
        """Whether either rival clearly does."""
        return any(self.gain(metric, rival, other).side > 0 for rival in RIVALS)

    def better_rival(self, metric: str) -> str:
        return "tabnet" if self.gain(metric).estimate >= 0 else "xgboost"

    def winner(self, metric: str) -> str | None:
        """A model that the user added wins by beating both rivals."""
        added = (name for name in self.beating_both(metric) if name not in USUAL)
        return next(added, {1: "tabnet", -1: "xgboost"}.get(self.gain(metric).side))

    def summary(self) -> pd.DataFrame:
        """Models × metrics; NaN where a metric is undefined."""
        scores = pd.DataFrame(self.scores).map(lambda interval: interval.estimate)
        return scores.loc[self.models].rename_axis("model")


def all_scores(problem: Problem, outputs: np.ndarray) -> dict[str, float]:
    return {metric.key: problem.score(outputs, metric) for metric in problem.target.metrics}


def _with_average(outputs: Outputs) -> Outputs:
    if "tabnet" not in outputs:
        return outputs
    return {**outputs, "average": (outputs["tabnet"] + outputs["xgboost"]) / 2}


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


def verdict(board: Scoreboard, metric: str) -> str:
    """Who wins, by how much, how surely, and at what cost."""
    chosen, winner = METRICS[metric], board.winner(metric)
    if math.isnan(board.gain(metric).estimate):
        return f"{chosen.label} is undefined here, because {chosen.undefined_when}."
    leader, label = board.better_rival(metric), in_sentence(chosen)
    if winner and winner not in RIVALS:
        return (
            f"{label_of(winner)} beats both TabNet and XGBoost: it leads {LABELS[leader]}, the "
            f"better of the two, on {label} by {amount(board.gain(metric, winner, leader))}."
        )
    other = RIVALS[leader == "tabnet"]
    name, lead = LABELS[leader], board.gain(metric, leader, other)
    pace = _pace(board.costs[leader].fit_seconds, board.costs[other].fit_seconds)
    if winner and not _beat_guessing(board, metric):
        return f"Neither model clearly beats guessing, though {name} is ahead on {label}."
    if winner:
        joint = "but" if pace.endswith("slower") else "and"
        return f"{name} wins on {label} by {amount(lead)}, {joint} trains {pace}."
    if leader == "tabnet" and board.only_tabnet_explains(metric):
        return (
            f"XGBoost explains none of the variation. TabNet leads it on {label} by {amount(lead)}."
        )
    if lead.estimate == 0:
        return f"No clear winner: both have the same {label}, and {name} trains {pace}."
    return f"No clear winner: {name} leads on {label} by {amount(lead)} and trains {pace}."


def _explained(board: Scoreboard) -> dict[str, Interval] | None:
    """For a number, each model's gain over the rows' own mean. Drift can ruin the baseline's."""
    return board.scores.get("d2") or board.scores.get("r2")


def _beat_guessing(board: Scoreboard, metric: str) -> bool:
    shares = _explained(board)
    explained = [shares[name].estimate for name in RIVALS if shares]
    is_clear = board.beats(metric, "baseline") and not max(explained, default=1) <= 0
    return is_clear or metric == board.learned_on


def basis(board: Scoreboard) -> str:
    """Where the interval comes from, and what it covers."""
    if board.folds > 1:
        by = {"group": ", split by group", "time": ", each later than its training rows"}
        return (
            f"The mean of {board.folds} folds{by.get(board.split_kind, '')}. The interval allows "
            "for the training rows that folds share."
        )
    units = {"group": " in whole groups", "time": " in stretches of time"}.get(board.split_kind, "")
    return (
        f"All are scored on the same {counted(board.test_rows, 'test row')}. The interval "
        f"resamples them{units}, so it covers the luck of those rows, but not of training."
    )


def linear_suffices(board: Scoreboard, metric: str) -> bool:
    """It is not clearly beaten, and has nearly all of the better rival's gain over guessing."""
    if "linear" not in board.models or board.beats(metric, "linear"):
        return False
    names = "linear", board.better_rival(metric)
    own, best = (board.gain(metric, name, "baseline").estimate for name in names)
    if shares := _explained(board):
        own, best = (shares[name].estimate for name in names)
    return own >= _NEARLY_ALL * best > 0


def cautions(board: Scoreboard, metric: str) -> list[str]:
    """What a reader must know before acting on the verdict, worst first."""
    if math.isnan(board.gain(metric).estimate):
        return []
    better = board.beating_both(metric)
    found = [
        f"{label_of(name)} beats both TabNet and XGBoost."
        for name in better
        if name != board.winner(metric)
    ]
    if not _beat_guessing(board, metric):
        found.append(
            f"Neither TabNet nor XGBoost clearly beats guessing on {in_sentence(METRICS[metric])}, "
            "so which of them leads says little."
        )
    elif linear_suffices(board, metric) and "linear" not in better:
        found.append(
            "Neither TabNet nor XGBoost clearly beats a linear model, which is simpler to explain."
        )
    if board.costs["xgboost"].is_cut_short:
        found.append(
            "XGBoost grows a tree for every class in each round, so with this many classes it was "
            "stopped early to save time. Given hours, it might score better."
        )
    if board.folds == 1 and board.test_rows < _FEW_TEST_ROWS:
        found.append(
            f"With {counted(board.test_rows, 'test row')} only a large gap can show. "
            "Cross-validation uses more of them."
        )
    return found


def amount(interval: Interval) -> str:
    """`0.012 (95% interval 0.008 to 0.016)`, in as many digits as the interval supports."""
    estimate, low, high = _limits_as_text(interval)
    if interval.estimate and not estimate.strip("0."):
        estimate = f"under {estimate[:-1]}1"
    if math.isnan(interval.low):
        return f"{estimate} (too little data for an interval)"
    return f"{estimate} (95% interval {low} to {high})"


def _limits_as_text(interval: Interval) -> list[str]:
    values = (interval.estimate, interval.low, interval.high)
    width = interval.high - interval.low
    size = width if width > 0 else abs(interval.estimate) or 0.01
    digits = 3 if math.isnan(size) else max(0, 1 - math.floor(math.log10(size)))
    # A limit must not round to zero: the verdict turns on which side of zero it lies.
    while digits < 12 and any(value and round(value, digits) == 0 for value in values[1:]):
        digits += 1
    return [f"{value:z,.{digits}f}".replace("-", "−") for value in values]


def _pace(seconds: float, other_seconds: float) -> str:
    ratio = max(seconds, other_seconds) / max(min(seconds, other_seconds), 1e-9)
    if ratio < _SIMILAR_TIME:
        return "in about the same time"
    times = f"{ratio:.1f}" if ratio < 3 else f"{ratio:,.0f}"
    return f"{times}× {'slower' if seconds > other_seconds else 'faster'}"
