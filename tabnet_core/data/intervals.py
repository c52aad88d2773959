"""95% intervals for scores and for paired differences between them. See also `Design.mean`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from tabnet_core.data.metrics import Metric

COVERAGE = 0.9  # of the range that is shown around a prediction

# Beyond this a class has too few rows for an interval of its ranks, which would also take minutes.
_MOST_RANKED_CLASSES = 100
# The resamples only estimate a standard error, for which a few hundred are enough.
_FEWEST_RESAMPLES = 200
_MOST_CELLS = 4_000_000  # each block sorts the rows anew, so small blocks are slow


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% limits, which are NaN when there is too little to tell."""

    estimate: float
    low: float
    high: float

    @property
    def side(self) -> int:
        """1 when wholly above zero, −1 when wholly below, else 0."""
        return int(self.low > 0) - int(self.high < 0)

    def in_words(self, text: Callable[[float], str]) -> str:
        """`12% (9% to 15%)`, with each number as `text` writes it."""
        if np.isnan(self.low):
            return "undefined" if np.isnan(self.estimate) else text(self.estimate)
        return f"{text(self.estimate)} ({text(self.low)} to {text(self.high)})"

    def negated(self) -> "Interval":
        return Interval(-self.estimate, -self.high, -self.low)

    def clipped(self, bounds: tuple[float, float]) -> "Interval":
        low, high = np.clip([self.low, self.high], *bounds).tolist()
        return Interval(self.estimate, low, high)


def t_interval(estimate: float, error: float, degrees: float, level: float = 0.95) -> Interval:
    half = float(scipy.special.stdtrit(degrees, (1 + level) / 2) * error)
    return Interval(float(estimate), float(estimate - half), float(estimate + half))


@dataclass(frozen=True, eq=False)
class CorrectedFolds:
    """Means over cross-validation folds, with the variance correction of Nadeau and Bengio.

    Folds share training rows, so their scores are correlated and the usual variance of a mean,
    s²/k, is too small. The correction adds s² times the ratio of test rows to training rows.
    """

    metric: Metric
    scores: Mapping[str, np.ndarray]  # by model, one for each fold
    test_to_train: float

    def score(self, name: str) -> Interval:
        return self._interval(self.scores[name]).clipped(self.metric.bounds)

    def gain(self, name: str, over: str) -> Interval:
        """How much better `name` scores than `over`; positive is better for every metric."""
        interval = self._interval(self.metric.sign * (self.scores[name] - self.scores[over]))
        return interval.clipped(self.metric.gain_bounds)

    def _interval(self, by_fold: np.ndarray) -> Interval:
        values = by_fold[np.isfinite(by_fold)]
        k = len(values)
        if k < 2:
            return Interval(float(values[0]) if k else np.nan, np.nan, np.nan)
        variance = values.var(ddof=1) * (1 / k + self.test_to_train)
        return t_interval(values.mean(), np.sqrt(variance), k - 1)


def effective_count(sizes: np.ndarray) -> float:
    """Kish's count: a few large units among small ones carry less evidence than their number."""
    return float(sizes.sum() ** 2 / (sizes.astype(float) ** 2).sum()) if sizes.any() else 0.0


class PairedBootstrap:
    """Scores several models on the same resamples of the same held-out rows.

    `units` labels rows that are not independent, such as those of one customer: they are drawn
    together. Intervals are Student's t on the bootstrap's standard error, which holds its level
    with few rows or units, where percentiles are too narrow.
    """

    def __init__(
        self,
        metric: Metric,
        y: np.ndarray,
        outputs: Mapping[str, np.ndarray],
        *,
        units: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        positive: int = 1,
        most_resamples: int = 1000,
        random_state: int = 0,
    ) -> None:
        self._metric = metric
        unit_of_row = np.arange(len(y)) if units is None else np.unique_inverse(units)[1]
        weights = np.ones(len(y)) if weights is None else weights
        self._effective_units = effective_count(np.bincount(unit_of_row, weights))
        if metric.by_class and next(iter(outputs.values())).shape[1] == 2:
            self._effective_units = min(self._effective_units, _effective_rows(y))
        self._scores = {n: metric.score(y, out, positive, weights) for n, out in outputs.items()}
        width = max(out.shape[1] for out in outputs.values())
        total = min(most_resamples, max(_FEWEST_RESAMPLES, _MOST_CELLS // (len(y) * width)))
        if metric.key in ("auc", "pr_auc") and width > _MOST_RANKED_CLASSES:
            self._effective_units, total = 0, 1
        draws = _draw_counts(unit_of_row, total, np.random.default_rng(random_state))
        blocks = [
            [metric.score_samples(y, out, counts, positive) for out in outputs.values()]
            for counts in (drawn * weights[:, None] for drawn in draws)
        ]
        self._resampled = dict(zip(outputs, np.hstack(blocks), strict=True))

    def score(self, name: str) -> Interval:
        interval = self._interval(self._scores[name], self._resampled[name])
        return interval.clipped(self._metric.bounds)

    def gain(self, name: str, *over: str) -> Interval:
        """How much better `name` scores than the mean of `over`; positive is always better."""
        score = self._scores[name] - float(np.mean([self._scores[other] for other in over]))
        with np.errstate(invalid="ignore"):  # both scores of a resample may be infinite
            resampled = self._resampled[name] - np.mean([self._resampled[o] for o in over], axis=0)
        interval = self._interval(self._metric.sign * score, self._metric.sign * resampled)
        return interval.clipped(self._metric.gain_bounds)

    def _interval(self, estimate: float, resampled: np.ndarray) -> Interval:
        defined, n = resampled[np.isfinite(resampled)], self._effective_units
        if n < 2 or len(defined) < len(resampled) / 2:
            return Interval(estimate, np.nan, np.nan)
        return t_interval(estimate, defined.std(ddof=1) * np.sqrt(n / (n - 1)), n - 1)


def _effective_rows(y: np.ndarray) -> float:
    """Satterthwaite's count: all rows for equal classes, about the rare one's for unequal ones."""
    sizes = np.unique_counts(y).counts.astype(float)
    return (1 / sizes).sum() ** 2 / (1 / sizes**3).sum()


def _draw_counts(
    unit_of_row: np.ndarray, total: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Blocks of (rows, resamples): how often each row's unit was drawn."""
    rows, n_units = len(unit_of_row), int(unit_of_row.max()) + 1
    block = max(1, _MOST_CELLS // rows)
    for start in range(0, total, block):
        size = min(block, total - start)
        cells = rng.integers(n_units, size=(n_units, size)) * size + np.arange(size)
        counts = np.bincount(cells.ravel(), minlength=n_units * size).reshape(n_units, size)
        yield counts[unit_of_row]
