"""Quick boosted trees on subsets of the columns, each fitted once, and the tests between them.

Every row is predicted by trees that did not see it, and no tree sees a test row. So all rows can
testify that a column is needed, while the test rows have no part in choosing the smallest set.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import scipy

from tabnet_core.data.design import Design
from tabnet_core.data.intervals import Interval, effective_count
from tabnet_core.data.metrics import log_losses
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.compute.likeness import commonest_levels
from tabnet_core.models.boosting import grow_trees, tree_matrix
from tabnet_core.models.derived import out_of_fold_means
from tabnet_core.parallel import Tick, fan_out

Columns = frozenset[int]
Fold = tuple[np.ndarray, np.ndarray]  # masks of the rows to fit on, and to predict

_TREES = {"lambda": 5, "max_bin": 64}
# Where effects just add up, the noise of deep trees would hide all but the largest of them.
_DEPTHS = (5, 3, 1)
# Long steps make each fit noisier. That costs a small table power, but not one of many rows.
_ROUNDS_A_LOOK, _ROUNDS_OF_MANY_ROWS, _MANY_ROWS = 10, 5, 12_000
_LEARNING_A_LOOK, _MOST_LOOKS = 1.5, 25
_WORTH_GOING_ON = 0.002  # the share by which a look must lower the loss
_PRIOR_ROWS, _ROWS_FOR_THREE_FOLDS = 5, 5_000
_ROWS_TO_SHUFFLE = 6_000
# With many rows any trifle is significant, so a rise must exceed a share of the gain over the
# baseline. That bar stays between these shares of the loss, which any refit moves a little.
_SHARE_OF_GAIN, _SHARES_OF_LOSS = 0.003, np.array([0.001, 0.02])
_LAST_DIGIT = 1e-4  # of a score
_USUAL_FITS = 8  # their number is not known in advance


def make_folds(problem: Problem, seed: int) -> list[Fold]:
    """Of the training rows. The test rows are dealt out among them, only to be predicted."""
    train, test, size = problem.split.train, problem.split.test, len(problem.y)
    count = 5 if len(train) < _ROWS_FOR_THREE_FOLDS else 3
    found, folds = problem.design.take(train).fold_masks(problem.y[train], count, seed), []
    for index, (fitted, predicted) in enumerate(found):
        rows = train[fitted], np.concatenate([train[predicted], test[index :: len(found)]])
        folds.append((np.isin(np.arange(size), rows[0]), np.isin(np.arange(size), rows[1])))
    return folds


@dataclass(frozen=True, eq=False)
class Learner:
    """Holds arrays only, so that it travels cheaply to other processes."""

    inputs: list[np.ndarray]  # for each fold, (rows, inputs)
    owners: np.ndarray  # the column that each input comes from
    is_category: np.ndarray  # of each input
    folds: list[Fold]
    train: np.ndarray  # the rows whose loss stops the trees
    labels: np.ndarray  # class codes, or the target with its tails drawn in
    weights: np.ndarray
    outputs: int
    centre: float
    scale: float
    depth: int = _DEPTHS[0]

    @classmethod
    def of(cls, problem: Problem, folds: list[Fold]) -> Self:
        y, outputs, train = problem.y, problem.target.width, problem.split.train
        centre, scale, labels = 0.0, 1.0, y
        if outputs == 1:
            # A few huge errors would otherwise decide both the trees and the tests.
            centre = float(np.median(y[train]))
            gaps = np.abs(y[train] - centre)
            scale = 2 * float(gaps.clip(max=np.quantile(gaps, 0.99) or None).mean()) or 1.0
            labels = np.arcsinh((y - centre) / scale)
        codes, kinds = problem.codes.copy(), problem.encoder.is_category
        parts = problem.encoder.parts(codes[train])
        # Trees overfit a choice among many levels, so rare ones are known by their mean target.
        pooled = []
        for column in np.flatnonzero(kinds):
            codes[:, column] = commonest_levels(codes[:, column])
            if len(np.unique(codes[:, column])) + 1 < len(np.unique(problem.codes[:, column])):
                pooled.append(column)
        shared = [codes, *(part.of(problem.codes) for part in parts)]
        signal = labels if outputs == 1 else y == np.bincount(y[train]).argmax()
        slots = [np.unique_inverse(problem.codes[:, column])[1] for column in pooled]
        inputs = []
        for fitted, _ in folds:
            means = [
                out_of_fold_means(own, signal, fitted * 1.0, folds, _PRIOR_ROWS) for own in slots
            ]
            inputs.append(np.column_stack([*shared, *means]))
        owners = np.array([*range(len(kinds)), *(part.column for part in parts), *pooled])
        weights = np.ones(len(y)) if problem.weights is None else problem.weights
        is_category = np.pad(kinds, (0, len(owners) - len(kinds)))
        return cls(
            inputs, owners, is_category, folds, train, labels, weights / weights.mean(), outputs,
            centre, scale,
        )  # fmt: skip

    def predict(self, columns: Iterable[int], tick: Tick) -> np.ndarray:
        """Margins (rows, trees a round) from these columns alone."""
        return self._fit(np.flatnonzero(np.isin(self.owners, list(columns))), tick)[0]

    def fit_all(self, tick: Tick) -> tuple[Self, np.ndarray, list[Any]]:
        """On all columns, at the depth that predicts best: the learner, margins and boosters."""
        least = np.inf
        for depth in _DEPTHS if len(self.train) < _MANY_ROWS else _DEPTHS[:1]:
            learner = replace(self, depth=depth)
            margins, boosters = learner._fit(np.arange(len(self.owners)), tick)
            if (loss := self.losses(margins[self.train], self.train).mean()) >= least:
                break
            least, best = loss, (learner, margins, boosters)
        return best

    def shuffle_each(
        self,
        margins: np.ndarray,
        boosters: list[Any],
        sets: list[list[int]],
        design: Design,
        seed: int,
    ) -> np.ndarray:
        """Each row's rise in loss (sets, rows) under a shuffle, for what `fit_all` gave."""
        rng, rises = np.random.default_rng(seed), np.zeros((len(sets), len(margins)))
        shuffles = int(np.clip(_ROWS_TO_SHUFFLE // len(margins), 1, 5))
        intact = self.losses(margins)
        for booster, inputs, (_, test) in zip(boosters, self.inputs, self.folds, strict=True):
            used = self.owners[[int(name[1:]) for name in booster.get_score()]]
            held, own_design = inputs[test], design.take(test)
            rows = np.tile(np.flatnonzero(test), shuffles)
            for index, columns in enumerate(sets):
                if np.isin(columns, used).any():
                    mixed, own = inputs[rows], np.isin(self.owners, columns)
                    donors = [own_design.shuffle(held[:, columns[0]], rng) for _ in range(shuffles)]
                    mixed[:, own] = held[:, own][np.concatenate(donors)]
                    shuffled = booster.inplace_predict(mixed, predict_type="margin")
                    losses = self.losses(shuffled.reshape(len(rows), -1), rows)
                    rises[index, test] = losses.reshape(shuffles, -1).mean(axis=0) - intact[test]
        return rises

    def losses(self, margins: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """Each row's weighted log loss or squared error."""
        labels = self.labels[rows]
        if self.outputs == 1:
            return self.weights[rows] * (labels - margins[:, 0]) ** 2
        return self.weights[rows] * log_losses(labels, self.in_target_units(margins))

    def in_target_units(self, margins: np.ndarray) -> np.ndarray:
        if self.outputs == 1:
            return np.sinh(margins.astype(float)) * self.scale + self.centre
        if self.outputs == 2:
            return scipy.special.expit(np.hstack([-margins, margins]).astype(float))
        return scipy.special.softmax(margins.astype(float), axis=1)

    def _fit(self, chosen: np.ndarray, tick: Tick) -> tuple[np.ndarray, list[Any]]:
        """All folds grow in step and stop together, so none stops on the luck of its own rows."""
        # One thread: on a few thousand rows, more only wait for one another.
        settings = {"nthread": 1, "min_child_weight": 5 if self.outputs == 1 else 1}
        rounds = _ROUNDS_A_LOOK if len(self.train) < _MANY_ROWS else _ROUNDS_OF_MANY_ROWS
        trees = {**_TREES, **settings, "max_depth": self.depth, "eta": _LEARNING_A_LOOK / rounds}

        def matrix(inputs: np.ndarray, rows: np.ndarray) -> Any:
            cells = inputs[np.ix_(rows, chosen)] if len(chosen) else np.zeros((rows.sum(), 1))
            kinds = self.is_category[chosen] if len(chosen) else [False]
            return tree_matrix(cells, kinds, self.labels[rows], self.weights[rows])

        pairs = [
            [matrix(inputs, rows) for rows in fold]
            for inputs, fold in zip(self.inputs, self.folds, strict=True)
        ]
        margins = np.zeros((len(self.labels), self.outputs if self.outputs > 2 else 1), np.float32)
        least, classes = np.inf, self.outputs if self.outputs > 1 else 0
        for boosters in grow_trees(trees, classes, pairs, _MOST_LOOKS, rounds):
            tick()
            for booster, (_, held), (_, rows) in zip(boosters, pairs, self.folds, strict=True):
                margins[rows] = booster.predict(held, output_margin=True).reshape(rows.sum(), -1)
            loss = self.losses(margins[self.train], self.train).mean()
            if loss >= least * (1 - _WORTH_GOING_ON):
                break
            least = loss
        return margins, boosters


def p_value(rises: np.ndarray, design: Design) -> float:
    """That the mean rise is not above zero, by the kind of unit that gives the weakest evidence."""
    mean, found = rises.mean(), []
    for labels in design.unit_sets:
        sums = np.bincount(labels, rises - mean)
        count = max(effective_count(np.bincount(labels).astype(float)), 1.001)
        error = np.sqrt((sums**2).sum() * count / (count - 1)) / len(rises)
        found.append(
            scipy.special.stdtr(count - 1, -mean / error) if error > 0 else float(mean <= 0)
        )
    return float(max(found))


class Refits:
    """Wherever `rows` is asked for, it holds the positions of the rows whose losses count."""

    def __init__(
        self, problem: Problem, folds: list[Fold], progress: Callable[[float], object]
    ) -> None:
        self.problem, self.learner, self._progress = problem, Learner.of(problem, folds), progress
        self.metric = problem.target.metric_for(problem.y)
        self._margins: dict[Columns, np.ndarray] = {}

    def shuffled(self, everything: Columns, sets: list[list[int]], seed: int) -> np.ndarray:
        """Each row's rise in loss (sets, rows) when a set is shuffled under the whole model."""
        self.learner, margins, boosters = self.learner.fit_all(self._tick)
        self._margins[everything] = margins
        return self.learner.shuffle_each(margins, boosters, sets, self.problem.design, seed)

    def fit(self, sets: Iterable[Columns]) -> None:
        new = [columns for columns in dict.fromkeys(sets) if columns not in self._margins]
        fits = fan_out(partial(Learner.predict, self.learner), new, self._tick, threads=True)
        for columns, margins in zip(new, fits, strict=True):
            self._margins[columns] = margins

    def losses(self, columns: Columns, rows: np.ndarray) -> np.ndarray:
        self.fit([columns])
        return self.learner.losses(self._margins[columns][rows], rows)

    def loss(self, columns: Columns) -> float:
        """On the training rows."""
        return float(self.losses(columns, self.problem.split.train).mean())

    def p_worse(self, columns: Columns, than: Columns, rows: np.ndarray) -> float:
        """That `columns` do no worse. It is 1 where the metric that users see says so."""
        if self.merit(columns, rows) - self.merit(than, rows) > _LAST_DIGIT:
            return 1.0
        loss = self.loss(than)
        bar = np.clip(_SHARE_OF_GAIN * (self.loss(frozenset()) - loss), *_SHARES_OF_LOSS * loss)
        rises = self.losses(columns, rows) - self.losses(than, rows) - bar
        return p_value(rises, self.problem.design.take(rows))

    def merit(self, columns: Columns, rows: np.ndarray) -> float:
        """The score, signed so that more is better."""
        return self.metric.sign * self.problem.score(
            self._outputs(columns, rows), self.metric, rows
        )

    def score_lost(self, base: Columns, rivals: list[Columns], rows: np.ndarray) -> list[Interval]:
        outputs = {str(key): self._outputs(own, rows) for key, own in enumerate([base, *rivals])}
        bootstrap = self.problem.design.take(rows).bootstrap(
            self.metric, self.problem.y[rows], outputs, most_resamples=200
        )
        return [bootstrap.gain("0", key) for key in list(outputs)[1:]]

    def _outputs(self, columns: Columns, rows: np.ndarray) -> np.ndarray:
        self.fit([columns])
        return self.learner.in_target_units(self._margins[columns][rows])

    def _tick(self, *_: object) -> None:
        self._progress(len(self._margins) / (len(self._margins) + _USUAL_FITS))
