"""Quick boosted trees on any set of columns, which predict each row without having seen it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from tabnet_core.data.calendar import calendar_parts
from tabnet_core.data.problem import Problem
from tabnet_core.models.boosting import import_xgboost, xgboost_threads
from tabnet_core.parallel import Tick

Fold = tuple[np.ndarray, np.ndarray]  # masks of the training and the test rows

_TREES = {"eta": 0.15, "max_depth": 5, "min_child_weight": 5, "lambda": 5, "max_bin": 64}
_ROUNDS_A_LOOK, _MOST_LOOKS = 10, 25
_WORTH_GOING_ON = 0.002  # the share by which a look must lower the loss
# Trees overfit a choice among many levels, so rarer ones are known only by their mean target.
_MOST_LEVELS, _FEWEST_ROWS_A_LEVEL, _PRIOR_ROWS = 32, 15, 5
_ROWS_TO_SHUFFLE = 6_000


@dataclass(frozen=True, eq=False)
class Learner:
    """Holds arrays only, so that it travels cheaply to other processes."""

    inputs: list[np.ndarray]  # for each fold, (rows, inputs)
    owners: np.ndarray  # the column that each input comes from
    is_category: np.ndarray  # of each input
    folds: list[Fold]
    labels: np.ndarray  # class codes, or the target with its tails drawn in
    weights: np.ndarray
    outputs: int
    centre: float
    scale: float

    @classmethod
    def of(cls, problem: Problem, folds: list[Fold]) -> Self:
        y, outputs = problem.y, len(problem.classes) or 1
        centre, scale, labels = 0.0, 1.0, y
        if outputs == 1:
            # A few huge errors would otherwise decide both the trees and the tests.
            centre = float(np.median(y))
            gaps = np.abs(y - centre)
            scale = 2 * float(gaps.clip(max=np.quantile(gaps, 0.99) or None).mean()) or 1.0
            labels = np.arcsinh((y - centre) / scale)
        codes, kinds = problem.codes.copy(), problem.encoder.is_category
        parts = calendar_parts(codes, problem.encoder)
        pooled = []
        for column in np.flatnonzero(kinds):
            codes[:, column] = commonest_levels(codes[:, column])
            if len(np.unique(codes[:, column])) + 1 < len(np.unique(problem.codes[:, column])):
                pooled.append(column)
        shared = [codes, *(part.of(problem.codes) for part in parts)]
        signal = labels if outputs == 1 else y == np.bincount(y).argmax()
        means = [_level_means(problem.codes[:, column], signal, folds) for column in pooled]
        inputs = [np.column_stack([*shared, *(m[k] for m in means)]) for k in range(len(folds))]
        owners = np.array([*range(len(kinds)), *(part.column for part in parts), *pooled])
        weights = np.ones(len(y)) if problem.weights is None else problem.weights
        is_category = np.pad(kinds, (0, len(owners) - len(kinds)))
        return cls(
            inputs, owners, is_category, folds, labels, weights / weights.mean(), outputs,
            centre, scale,
        )  # fmt: skip

    def predict(self, columns: Iterable[int], tick: Tick) -> np.ndarray:
        """Margins (rows, trees a round) from these columns alone."""
        return self._fit(np.flatnonzero(np.isin(self.owners, list(columns))), tick)[0]

    def shuffle_each(
        self, sets: list[list[int]], seed: int, tick: Tick
    ) -> tuple[np.ndarray, np.ndarray]:
        """Margins from all columns, and each row's rise in loss (sets, rows) under a shuffle."""
        margins, boosters = self._fit(np.arange(len(self.owners)), tick)
        rng, rises = np.random.default_rng(seed), np.zeros((len(sets), len(margins)))
        shuffles = int(np.clip(_ROWS_TO_SHUFFLE // len(margins), 1, 5))
        intact = self.losses(margins)
        for booster, inputs, (_, test) in zip(boosters, self.inputs, self.folds, strict=True):
            used = self.owners[[int(name[1:]) for name in booster.get_score()]]
            rows = np.tile(np.flatnonzero(test), shuffles)
            for index, columns in enumerate(sets):
                if np.isin(columns, used).any():
                    mixed, own = inputs[rows], np.isin(self.owners, columns)
                    mixed[:, own] = mixed[:, own][rng.permutation(len(rows))]
                    shuffled = booster.inplace_predict(mixed, predict_type="margin")
                    losses = self.losses(shuffled.reshape(len(rows), -1), rows)
                    rises[index, test] = losses.reshape(shuffles, -1).mean(axis=0) - intact[test]
        return margins, rises

    def losses(self, margins: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """Each row's weighted log loss or squared error."""
        labels = self.labels[rows]
        if self.outputs == 1:
            return self.weights[rows] * (labels - margins[:, 0]) ** 2
        chances = self.in_target_units(margins)[np.arange(len(labels)), labels]
        return -self.weights[rows] * np.log(np.maximum(chances, 1e-7))

    def in_target_units(self, margins: np.ndarray) -> np.ndarray:
        if self.outputs == 1:
            return np.sinh(margins.astype(float)) * self.scale + self.centre
        if self.outputs == 2:
            return expit(np.hstack([-margins, margins]).astype(float))
        return softmax(margins.astype(float), axis=1)

    def _fit(self, chosen: np.ndarray, tick: Tick) -> tuple[np.ndarray, list[Any]]:
        """All folds grow in step and stop together, so none stops on its own test rows' luck."""
        xgboost = import_xgboost()
        settings: dict[str, Any] = {**_TREES, "nthread": xgboost_threads()}
        if self.outputs > 1:
            settings |= {"objective": "binary:logistic", "min_child_weight": 1}
        if self.outputs > 2:
            settings |= {"objective": "multi:softprob", "num_class": self.outputs}
        kinds = ["c" if self.is_category[index] else "q" for index in chosen] or ["q"]
        options = {"feature_types": kinds, "enable_categorical": True, "nthread": xgboost_threads()}

        def matrix(inputs: np.ndarray, rows: np.ndarray) -> Any:
            cells = inputs[np.ix_(rows, chosen)] if len(chosen) else np.zeros((rows.sum(), 1))
            return xgboost.DMatrix(cells, self.labels[rows], weight=self.weights[rows], **options)

        pairs = [
            [matrix(inputs, rows) for rows in fold]
            for inputs, fold in zip(self.inputs, self.folds, strict=True)
        ]
        boosters = [xgboost.Booster(settings, pair) for pair in pairs]
        margins = np.zeros((len(self.labels), self.outputs if self.outputs > 2 else 1), np.float32)
        least = np.inf
        for look in range(_MOST_LOOKS):
            tick()
            for booster, (train, test), (_, rows) in zip(boosters, pairs, self.folds, strict=True):
                for step in range(_ROUNDS_A_LOOK):
                    booster.update(train, look * _ROUNDS_A_LOOK + step)
                margins[rows] = booster.predict(test, output_margin=True).reshape(rows.sum(), -1)
            loss = self.losses(margins).mean()
            if loss >= least * (1 - _WORTH_GOING_ON):
                break
            least = loss
        return margins, boosters


def commonest_levels(codes: np.ndarray) -> np.ndarray:
    """Codes from 0, in which blank is a level and all rare levels are one."""
    _, position, counts = np.unique(codes, return_inverse=True, return_counts=True)
    place = np.argsort(-counts, kind="stable").argsort()
    common = counts >= min(_FEWEST_ROWS_A_LEVEL, len(codes) / 20)
    return np.minimum(place, min(common.sum(), _MOST_LEVELS - 1))[position]


def _level_means(codes: np.ndarray, signal: np.ndarray, folds: list[Fold]) -> list[np.ndarray]:
    """For each fold, each row's mean signal over training rows of its level in other folds."""
    levels, found = np.unique_inverse(codes)[1], []
    for train, _ in folds:
        means = np.zeros(len(codes), np.float32)
        centred = signal - signal[train].mean()
        for others, own in folds:
            known = train & others
            sums, counts = (
                np.bincount(levels, values * known, levels.max() + 1) for values in (centred, 1.0)
            )
            means[own] = (sums / (counts + _PRIOR_ROWS))[levels[own]]
        found.append(means)
    return found
