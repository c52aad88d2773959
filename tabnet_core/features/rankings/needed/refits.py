"""Models on subsets of the columns, each fitted once, and the tests between them."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy.special import stdtr

from tabnet_core.features.rankings.needed.learner import Learner
from tabnet_core.features.rankings.needed.result import FALSE_DISCOVERY_RATE
from tabnet_core.features.rankings.needed.sample import Sample
from tabnet_core.measures.intervals import Interval, PairedBootstrap
from tabnet_core.measures.metrics import Metric
from tabnet_core.parallel import fan_out

Columns = frozenset[int]

# With many rows any trifle is significant, so a rise must exceed a share of the gain over the
# baseline. That bar stays between these shares of the loss, which any refit moves a little.
_SHARE_OF_GAIN, _SHARES_OF_LOSS = 0.003, np.array([0.001, 0.02])
_LAST_DIGIT = 1e-4  # of a score
_USUAL_FITS = 8  # their number is not known in advance


def p_value(rises: np.ndarray, units: list[np.ndarray]) -> float:
    """That the mean rise is not above zero, by the kind of unit that gives the weakest evidence."""
    mean, found = rises.mean(), []
    for labels in units:
        sums, sizes = np.bincount(labels, rises - mean), np.bincount(labels).astype(float)
        effective = max(sizes.sum() ** 2 / (sizes**2).sum(), 1.001)
        error = np.sqrt((sums**2).sum() * effective / (effective - 1)) / len(rises)
        found.append(stdtr(effective - 1, -mean / error) if error > 0 else float(mean <= 0))
    return float(max(found))


def discoveries(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's procedure, as a mask."""
    ordered = np.sort(p_values)
    under = ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / len(ordered)
    return p_values <= ordered[under].max(initial=-1)


class Refits:
    """Losses and scores are those of the sample's judged rows, out of fold."""

    def __init__(
        self, sample: Sample, learner: Learner, metric: Metric, progress: Callable[[float], object]
    ) -> None:
        self.learner, self._metric, self._progress = learner, metric, progress
        self._judged, self._units = sample.judged, sample.units
        self._truth = sample.problem.y[sample.judged]
        self._margins: dict[Columns, np.ndarray] = {}

    def shuffled(self, everything: Columns, sets: list[list[int]], seed: int) -> np.ndarray:
        """Each row's rise in loss (sets, rows) when a set is shuffled under the whole model."""
        self._margins[everything], rises = self.learner.shuffle_each(sets, seed, self._tick)
        return rises[:, self._judged]

    def fit(self, sets: Iterable[Columns]) -> None:
        new = [columns for columns in dict.fromkeys(sets) if columns not in self._margins]
        fits = fan_out(partial(Learner.predict, self.learner), new, self._tick)
        for columns, margins in zip(new, fits, strict=True):
            self._margins[columns] = margins

    def loss(self, columns: Columns) -> float:
        return float(self._losses(columns).mean())

    def p_worse(self, columns: Columns, than: Columns) -> float:
        """That `columns` do no worse. It is 1 where the metric that users see says so."""
        if self._metric.sign * (self.score(columns) - self.score(than)) > _LAST_DIGIT:
            return 1.0
        loss = self.loss(than)
        bar = np.clip(_SHARE_OF_GAIN * (self.loss(frozenset()) - loss), *_SHARES_OF_LOSS * loss)
        return p_value(self._losses(columns) - self._losses(than) - bar, self._units)

    def score(self, columns: Columns) -> float:
        return self._metric.score(self._truth, self._outputs(columns))

    def score_lost(self, base: Columns, rivals: list[Columns]) -> list[Interval]:
        outputs = {str(key): self._outputs(columns) for key, columns in enumerate([base, *rivals])}
        units = min(self._units, key=np.max)
        bootstrap = PairedBootstrap(
            self._metric, self._truth, outputs, units=units, most_resamples=200
        )
        return [bootstrap.gain("0", key) for key in list(outputs)[1:]]

    def _losses(self, columns: Columns) -> np.ndarray:
        self.fit([columns])
        return self.learner.losses(self._margins[columns])[self._judged]

    def _outputs(self, columns: Columns) -> np.ndarray:
        self.fit([columns])
        return self.learner.in_target_units(self._margins[columns][self._judged])

    def _tick(self, *_: object) -> None:
        self._progress(len(self._margins) / (len(self._margins) + _USUAL_FITS))
