"""Is a model clearly of use? The one test behind "learned", for every model of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.data.problem import Problem
from tabnet_core.models.linear import Baseline

# With enough rows any gain is clear, so it must also be this large.
_LEAST_AUC, _LEAST_R2, _LEAST_D2 = 0.55, 0.02, 0.005
_CAPPED_SHARE = 0.02  # of the targets, at each end
_FEWEST_CLASS_ROWS, _MOST_RESAMPLED_CLASSES = 5, 100
# Accuracy cannot show a model that only ranks rare classes well.
_LEAST_ERRORS_SAVED = 0.1
_VISIBLE_CAPPING = 0.2


@dataclass(frozen=True)
class BaselineCheck:
    metric: str  # a key of METRICS
    score: float  # over several folds, their mean
    baseline: float
    beats_baseline: bool  # clearly, and by enough to be of use
    skill: float = nan  # what decided that: AUC, D², or R² with extreme values capped
    folds: int = 1
    rows: int = 0

    @property
    def hangs_on_extremes(self) -> bool:
        is_decisive = self.score < _LEAST_R2 <= self.skill
        return self.metric == "r2" and (
            is_decisive or abs(self.score - self.skill) > _VISIBLE_CAPPING
        )


def check_against_baseline(problem: Problem, test_outputs: np.ndarray) -> BaselineCheck:
    """Score a model's outputs for the test rows beside the baseline's."""
    return check_folds([problem], [test_outputs])


def check_folds(folds: Sequence[Problem], outputs: Sequence[np.ndarray]) -> BaselineCheck:
    """Each fold is the same problem under another split, with the outputs for its test rows."""
    problem, pooled = folds[0], np.concatenate(outputs)
    rows = np.concatenate([fold.split.test for fold in folds])
    guesses = [Baseline.fit(fold).outputs(fold.split.test) for fold in folds]

    def scores(key: str) -> list[float]:
        return [_mean_score(key, folds, each) for each in (outputs, guesses)]

    # In cross-validation each row trains too, which doubles the variance of a useless model.
    widening = np.sqrt(min(len(folds), 2))
    if problem.classes:
        within = _mean_score("auc", folds, outputs) if len(folds) > 1 else nan
        skill, is_useful = _ranks_classes(problem, rows, pooled, widening, within)
    elif problem.target.exposure:
        skill, is_useful = _explains_rates(folds, pooled, widening)
    else:
        skill, is_useful = _explains_variance(folds, pooled, widening)
    key = problem.target.metric_for(problem.y[rows]).key
    score, baseline = scores(key)
    if key == "accuracy" and is_useful and score - baseline < _LEAST_ERRORS_SAVED * (1 - baseline):
        key, (score, baseline) = "auc", scores("auc")
    return BaselineCheck(key, score, baseline, is_useful, skill, len(folds), len(rows))


def _mean_score(key: str, folds: Sequence[Problem], outputs: Sequence[np.ndarray]) -> float:
    pairs = zip(folds, outputs, strict=True)
    scores = np.array([fold.score(own, METRICS[key]) for fold, own in pairs])
    return float(np.nanmean(scores)) if np.isfinite(scores).any() else nan


def _ranks_classes(
    problem: Problem, rows: np.ndarray, outputs: np.ndarray, widening: float, within: float
) -> tuple[float, bool]:
    """AUC, and whether it is above chance by Mann and Whitney's test and by the bootstrap.

    `within` is the folds' own mean AUC. Pooling would also credit a drift from fold to fold.
    """
    is_common = np.bincount(problem.y[rows])[problem.y[rows]] >= _FEWEST_CLASS_ROWS
    if len(np.unique(problem.y[rows[is_common]])) > 1:
        rows, outputs = rows[is_common], outputs[is_common]
    y, metric = problem.y[rows], METRICS["auc"]
    sizes = np.unique_counts(y).counts.astype(float)
    if len(sizes) < 2:
        return nan, False
    variances = (len(y) + 1) / (12 * sizes * (len(y) - sizes))
    margin = 1.96 * np.sqrt(variances.sum() / (len(sizes) * (len(sizes) - 1)))
    design, auc = problem.design.take(rows), problem.score(outputs, metric, rows)
    is_plain = design.is_independent and design.weights is None
    if not is_plain and len(problem.classes) <= _MOST_RESAMPLED_CLASSES:
        low = design.bootstrap(metric, y, {"model": outputs}, most_resamples=200).score("model").low
        margin = np.maximum(margin, auc - low)
    auc = float(np.fmin(auc, within))
    return auc, bool(auc >= _LEAST_AUC and auc - widening * margin > 0.5)


def _explains_variance(
    folds: Sequence[Problem], outputs: np.ndarray, widening: float
) -> tuple[float, bool]:
    """R² with both ends capped, and whether it is above zero."""
    ordered = np.sort(np.concatenate([fold.y[fold.split.test] for fold in folds]))
    # Counted among the values that differ, or a target that is mostly zero would lose them all.
    capped = max(1, int(_CAPPED_SHARE * (ordered != np.median(ordered)).sum()))
    if len(ordered) <= 2 * capped or ordered[capped] == ordered[-1 - capped]:
        return nan, False
    ends = ordered[capped], ordered[-1 - capped]
    # R² orders models as RMSE does, but in a resample of a few rows its divisor can be near zero.
    ours, theirs, is_clear = _against_own_mean(
        folds, folds[0].y.clip(*ends), outputs.clip(*ends), METRICS["rmse"], widening
    )
    r2 = 1 - (ours / theirs) ** 2 if theirs else nan
    return r2, is_clear and r2 >= _LEAST_R2


def _explains_rates(
    folds: Sequence[Problem], outputs: np.ndarray, widening: float
) -> tuple[float, bool]:
    """Counts are mostly luck, so even a good model of their rates explains little."""
    ours, theirs, is_clear = _against_own_mean(folds, folds[0].y, outputs, METRICS["d2"], widening)
    return ours - theirs, is_clear and ours - theirs >= _LEAST_D2


def _against_own_mean(
    folds: Sequence[Problem], y: np.ndarray, outputs: np.ndarray, metric: Metric, widening: float
) -> tuple[float, float, bool]:
    """Both scores, and whether the model's is clearly better. No drift can spoil that rival."""
    design, tests = folds[0].design, [fold.split.test for fold in folds]
    means = [design.take(test).mean(y[test]).estimate for test in tests]
    both = {"model": outputs, "mean": np.repeat(means, list(map(len, tests)))[:, None]}
    rows = np.concatenate(tests)
    bootstrap = design.take(rows).bootstrap(metric, y[rows], both)
    ours, theirs = (bootstrap.score(name).estimate for name in both)
    gain = bootstrap.gain("model", "mean")
    return ours, theirs, bool(gain.estimate > widening * (gain.estimate - gain.low))


def in_sentence(metric: Metric) -> str:
    """Its label in the middle of a sentence: "log loss", but "AUC"."""
    return metric.label if metric.label.isupper() else metric.label.lower()


def score_text(check: BaselineCheck) -> str:
    """R² and D² are set against the rows' own mean, which scores 0."""
    metric, baseline = METRICS[check.metric], max(check.baseline, 0)
    return f"{in_sentence(metric)} {metric.format(check.score)} against {metric.format(baseline)}"
