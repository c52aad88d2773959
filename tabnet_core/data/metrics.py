"""Scores of held-out predictions.

`y` holds class codes or target values. `outputs` is (rows, classes) of probabilities, or (rows, 1)
for regression, so its width tells the task. Each formula also takes `counts` of shape
(rows, samples): how much each row weighs in each sample. That scores all the resamples of a
bootstrap with one sort, where scikit-learn's functions would need one call each.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabnet_core.words import fixed_text, number_text

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

# One confident mistake must not make the log loss infinite.
_SMALLEST_PROBABILITY = 1e-7
_SMALLEST_RATE = 0.01  # of the mean
# The rank of a class's one or two rows is luck, which must not swing an average over classes.
_ROWS_FOR_A_FULL_SAY = 10


def _mean(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return values.astype(float) @ counts / counts.sum(0)


def _over_classes(
    formula: Formula, y: np.ndarray, outputs: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Score class 1 of two, or average each class that occurs against the rest."""
    if outputs.shape[1] == 2:
        return formula(y == 1, outputs[:, 1], counts)
    classes, sizes = np.unique_counts(y)
    scores = [formula(y == k, outputs[:, k], counts) for k in classes]
    return _mean_where_defined(scores, np.minimum(sizes, _ROWS_FOR_A_FULL_SAY)[:, None])


def _mean_where_defined(scores: list[np.ndarray], say: np.ndarray | int = 1) -> np.ndarray:
    return np.nansum(np.multiply(scores, say), axis=0) / (np.isfinite(scores) * say).sum(0)


def _count_below(values: np.ndarray, counts: np.ndarray, cuts: np.ndarray) -> list[np.ndarray]:
    """How many values are under each cut, and how many are at or under it: (cuts, samples)."""
    order = np.argsort(values)
    running = np.zeros((len(values) + 1, counts.shape[1]))
    np.cumsum(counts[order], axis=0, out=running[1:])
    ordered = values[order]
    return [running[ordered.searchsorted(cuts)], running[ordered.searchsorted(cuts, "right")]]


def _class_auc(member: np.ndarray, probability: np.ndarray, counts: np.ndarray) -> np.ndarray:
    inside, outside = counts[member], counts[~member]
    under, at_or_under = _count_below(probability[~member], outside, probability[member])
    return (inside * (under + at_or_under)).sum(0) / (2 * inside.sum(0) * outside.sum(0))


def _class_average_precision(
    member: np.ndarray, probability: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    inside, cuts = counts[member], -probability[member]
    found = _count_below(cuts, inside, cuts)[1]
    flagged = _count_below(-probability, counts, cuts)[1]
    area = (inside * found / np.where(flagged > 0, flagged, 1)).sum(0) / inside.sum(0)
    return np.where(counts[~member].any(0), area, np.nan)


def _auc(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return _over_classes(_class_auc, y, outputs, counts)


def _pr_auc(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return _over_classes(_class_average_precision, y, outputs, counts)


def _accuracy(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return _mean(outputs.argmax(1) == y, counts)


def _balanced_accuracy(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    right = outputs.argmax(1) == y
    recalls = [_mean(right[y == k], counts[y == k]) for k in np.unique(y)]
    return np.where(np.isfinite(recalls).sum(0) > 1, _mean_where_defined(recalls), np.nan)


def _f1(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    predicted = outputs.argmax(1)

    def of_class(k: int) -> np.ndarray:
        actual, flagged = y == k, predicted == k
        return (
            2 * counts[actual & flagged].sum(0) / (counts[actual].sum(0) + counts[flagged].sum(0))
        )

    classes = [1] if outputs.shape[1] == 2 else np.union1d(y, predicted)
    return _mean_where_defined([of_class(k) for k in classes])


def _log_loss(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return _mean(log_losses(y, outputs), counts)


def _rmse(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.sqrt(_mean(row_losses(y, outputs), counts))


def _mae(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return _mean(np.abs(y - outputs[:, 0]), counts)


def _r2(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    centred = y - np.median(y)
    mean_square = _mean(centred**2, counts)
    variance = mean_square - _mean(centred, counts) ** 2
    varies = variance > 1e-12 * mean_square
    return np.where(varies, 1 - _rmse(y, outputs, counts) ** 2 / variance, np.nan)


def _d2(y: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    # One rate predicted as 0 must not make the deviance infinite.
    rates, mean = np.maximum(outputs[:, 0], _SMALLEST_RATE * y.mean()), _mean(y, counts)
    exact = _mean(y * np.log(np.where(y > 0, y, 1)), counts)
    deviance = exact - _mean(y * np.log(rates) + y - rates, counts)
    return 1 - deviance / (exact - mean * np.log(mean))


def log_losses(y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's log loss, from class codes and (rows, classes) probabilities."""
    return -np.log(np.maximum(outputs[np.arange(len(y)), y], _SMALLEST_PROBABILITY))


def row_losses(y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's log loss or squared error: what every model is fitted and stopped on."""
    return (y - outputs[:, 0]) ** 2 if outputs.shape[1] == 1 else log_losses(y, outputs)


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    meaning: str
    formula: Formula
    higher_is_better: bool = True
    for_regression: bool = False
    by_class: bool = False  # a rare class counts far beyond its share of the rows
    undefined_when: str = "there are no rows to score"
    bounds: tuple[float, float] = (0, 1)

    @property
    def sign(self) -> int:
        """Multiply a difference in scores by this to make a gain positive."""
        return 1 if self.higher_is_better else -1

    @property
    def gain_bounds(self) -> tuple[float, float]:
        low, high = self.bounds
        return low - high, high - low

    def score(
        self,
        y: np.ndarray,
        outputs: np.ndarray,
        positive: int = 1,
        weights: np.ndarray | None = None,
    ) -> float:
        """The score, or NaN where it is undefined. Of two classes, `positive` is the one sought."""
        counts = np.ones(len(y)) if weights is None else weights
        return float(self.score_samples(y, outputs, counts[:, None], positive)[0])

    def score_samples(
        self, y: np.ndarray, outputs: np.ndarray, counts: np.ndarray, positive: int = 1
    ) -> np.ndarray:
        """One score for each column of `counts`."""
        if not len(y):
            return np.full(counts.shape[1], np.nan)
        y, outputs = y.astype(float if self.for_regression else int), outputs.astype(float)
        if outputs.shape[1] == 2 and positive == 0:
            y, outputs = 1 - y, outputs[:, ::-1].copy()
            outputs[:, 1] = np.nextafter(outputs[:, 1], 1)  # a tie still goes to the same class
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.formula(y, outputs, counts)

    def format(self, value: float) -> str:
        if np.isnan(value):
            return "undefined"
        if self.key in ("rmse", "mae"):
            return number_text(value)
        return fixed_text(value, 4 if 0.999 < value < 1 else 3)


_ONE_CLASS = "the scored rows all have the same class"
_UNBOUNDED = (0, np.inf)

METRICS = {
    metric.key: metric
    for metric in (
        Metric("auc", "AUC", "How often a row of a class is ranked above a row outside it.",
               _auc, by_class=True, undefined_when=_ONE_CLASS),
        Metric("pr_auc", "PR-AUC", "Precision averaged over all levels of recall.",
               _pr_auc, by_class=True, undefined_when=_ONE_CLASS),
        Metric("accuracy", "Accuracy", "The share of rows given the right class.", _accuracy),
        Metric("balanced_accuracy", "Balanced accuracy", "Accuracy with every class counted alike.",
               _balanced_accuracy, by_class=True, undefined_when=_ONE_CLASS),
        Metric("f1", "F1", "The harmonic mean of precision and recall.", _f1, by_class=True,
               undefined_when="no scored row has, or is predicted to have, the class sought"),
        Metric("log_loss", "Log loss", "How surprised the probabilities are by the true class.",
               _log_loss, higher_is_better=False, bounds=_UNBOUNDED),
        Metric("r2", "R²", "The share of the target's variance that is explained.", _r2,
               for_regression=True, undefined_when="the scored rows all have the same target",
               bounds=(-np.inf, 1)),
        Metric("d2", "D²", "The share of the rates' Poisson deviance that is explained.", _d2,
               for_regression=True, undefined_when="the scored rows all have the same rate",
               bounds=(-np.inf, 1)),
        Metric("rmse", "RMSE", "The root mean squared error, in the target's units.", _rmse,
               higher_is_better=False, for_regression=True, bounds=_UNBOUNDED),
        Metric("mae", "MAE", "The mean absolute error, in the target's units.", _mae,
               higher_is_better=False, for_regression=True, bounds=_UNBOUNDED),
    )
}  # fmt: skip
