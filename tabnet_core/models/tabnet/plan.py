"""What a fit settles before it trains: its rows, their folds, the target's scale and the inputs."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.stats import skew

from tabnet_core.data.features import NetworkInputs, varying_columns
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.models.rows import Rows, learning_rows, usable_columns
from tabnet_core.models.screening import WIDEST_UNSCREENED, screen_columns
from tabnet_core.models.tabnet.presets import CROSS_FITTED, FOLDS
from tabnet_core.models.tabnet.pretrainer import (
    FittedPretrainer,
    inherited_features,
    inherited_settings,
)
from tabnet_core.models.tabnet.settings import Settings, checked_arguments

# With fewer rows, the held-out ones would steer by chance.
_FEWEST_ROWS_FOR_FOLDS = 30
_FEWEST_ROWS_TO_CLOSE = 100
_MANY_ROWS = 8000
_TRIAL_HASTE = 6
_LEAST_SKEW = 0.5
_LEAST_VARIATION = 0.25  # spread over mean. Below it, a logarithm is nearly a straight line
_HEADROOM = 1.3  # times the largest target: a member can predict at least this much


@dataclass(frozen=True)
class Plan:
    arguments: dict[str, Any]
    pretrained: FittedPretrainer | None
    outputs: int
    training: Rows  # a numeric target is (y − mean) / spread
    validation: Rows
    mean: float
    spread: float
    log_ceiling: float | None  # None unless the steps add up to the target's logarithm
    folds: np.ndarray | None  # of each training row
    usable: list[int]  # the columns that vary
    features: NetworkInputs  # before any is closed

    @classmethod
    def of(
        cls,
        problem: Problem,
        arguments: dict[str, Any],
        pretrained: FittedPretrainer | None,
        seed: int,
    ) -> Self:
        is_paper, split, folds = arguments["preset"] == "paper", problem.split, None
        members = checked_arguments(arguments).get("n_members", FOLDS)
        if arguments["preset"] in CROSS_FITTED and members >= FOLDS:
            split, folds = _split_and_folds(problem, seed)
        training, validation, mean, spread = learning_rows(problem, split)
        signal, log_ceiling, y = training.signal(), None, problem.y[training.positions]
        if not is_paper and not problem.classes and _is_skewed_and_positive(y):
            training, validation = (
                replace(rows, y=problem.y[rows.positions] / spread)
                for rows in (training, validation)
            )
            # Rounded up, or a model file would give the largest target away.
            mean, log_ceiling = 0.0, math.ceil(2 * math.log(_HEADROOM * training.y.max())) / 2
            signal = replace(training, y=np.sqrt(training.y)).signal()
        outputs = len(problem.classes) or 1
        columns = usable = usable_columns(training.codes)
        if pretrained is not None:
            features = inherited_features(pretrained, problem)
        else:
            if not is_paper and len(columns) > WIDEST_UNSCREENED:
                columns = screen_columns(training, columns, seed)
            shape = Settings.choose(arguments, len(training), len(columns), outputs)
            features = NetworkInputs.fit(
                training.codes,
                problem.encoder,
                columns,
                knots=shape.embedding_width > 0,
                signal=signal,
                calendar=[] if is_paper else problem.encoder.parts(training.codes),
            )
        return cls(
            arguments=arguments,
            pretrained=pretrained,
            outputs=outputs,
            training=training,
            validation=validation,
            mean=mean,
            spread=spread,
            log_ceiling=log_ceiling,
            folds=folds,
            usable=usable,
            features=features,
        )

    @property
    def may_close(self) -> bool:
        """`max_epochs` bounds the whole fit, and a pretrained network has its columns fixed."""
        return (
            self.folds is not None
            and len(self.training) >= _FEWEST_ROWS_TO_CLOSE
            and len(self.features.input_axes) > 1
            and self.pretrained is None
            and self.arguments.get("max_epochs") is None
        )

    def settings(self, features: NetworkInputs, *, is_trial: bool = False) -> Settings:
        rows = len(self.training)
        rows -= 0 if self.folds is None else rows // FOLDS
        chosen = Settings.choose(self.arguments, rows, len(features.columns), self.outputs)
        if self.pretrained is not None:
            return replace(chosen, **inherited_settings(self.pretrained, self.arguments))
        if not is_trial:
            return chosen
        # A trial only compares sets of inputs, for which the last small gains do not matter.
        members = FOLDS if rows < _MANY_ROWS else 3
        return replace(chosen, n_members=members, tolerance=_TRIAL_HASTE * chosen.tolerance)

    def starting_logits(self) -> np.ndarray:
        """Those of the best constant prediction."""
        y, weights = self.training.y, self.training.weights
        if self.outputs > 1:
            logits = np.log(np.bincount(y, weights / weights.mean(), self.outputs) + 1)
            return logits - logits.mean()
        mean = np.average(y, weights=weights)
        return np.array([mean if self.log_ceiling is None else math.log(mean)])


def _split_and_folds(problem: Problem, seed: int) -> tuple[Split, np.ndarray | None]:
    """Folds take the place of validation rows that `fit` set aside from the table by itself."""
    split, rows = problem.split, problem.given_rows
    if len(varying_columns(problem.codes)) > WIDEST_UNSCREENED:
        rows = split.train  # screening sees every fold, so only validation rows can judge fairly
    if problem.weights is not None:
        rows = rows[problem.weights[rows] > 0]
    if len(rows) < _FEWEST_ROWS_FOR_FOLDS:
        return split, None
    strata = problem.target.strata(problem.y[rows])
    folds = problem.design.take(rows).fold_of_rows(strata, FOLDS, seed)
    if folds is None:
        return split, None
    return replace(split, train=rows, valid=np.setdiff1d(split.valid, rows)), folds


def _is_skewed_and_positive(y: np.ndarray) -> bool:
    if y.min() < 0 or y.std() <= _LEAST_VARIATION * y.mean():
        return False
    return bool(skew(y / y.max()) > _LEAST_SKEW)
