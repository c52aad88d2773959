"""What a fit settles before it trains: its rows, their folds, the target's scale and the inputs.

Trial fits then let out-of-fold rows choose between lines and curves, and the inputs to do without.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.features import LevelEffects, NetworkInputs
from tabnet_core.data.parts import Part
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.models.rows import Rows, learning_rows, usable_columns
from tabnet_core.models.screening import WIDEST_UNSCREENED, screen_columns
from tabnet_core.models.shrinkage import level_effects, residuals, thin_columns
from tabnet_core.models.tabnet.future import Future
from tabnet_core.models.tabnet.pretrainer import (
    FittedPretrainer,
    inherited_features,
    inherited_settings,
)
from tabnet_core.models.tabnet.settings import CROSS_FITTED, FOLDS, Settings, checked_arguments
from tabnet_core.training.supervised import Examples, TabNetObjective, deviance

# With fewer rows, the held-out ones would steer by chance.
_FEWEST_ROWS_FOR_FOLDS = 30
_FEWEST_ROWS_TO_CLOSE = 100
_MANY_ROWS = 8000
_MOST_COLUMNS, _MOST_CURVES = 1000, 200
_FEWEST_FOR_LINES, _ROWS_A_CURVE = 16, 50
_CALM = 0.1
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
    features: NetworkInputs
    future: Future | None
    is_straight: bool  # numbers enter as lines, not as curves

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
        dropped, is_straight, future = set[int](), False, None
        if pretrained is None and not is_paper:
            dropped, is_straight = screen_columns(problem, _MOST_COLUMNS, seed)
        if arguments["preset"] in CROSS_FITTED and members >= FOLDS:
            split, folds = _split_and_folds(problem, seed, is_screened=bool(dropped))
        training, validation, mean, spread = learning_rows(problem, split)
        signal, y = training.signal(), problem.y[training.positions]
        is_log = not is_paper and not problem.classes and _needs_log_link(problem, y)
        if is_log:
            training, validation = (
                replace(rows, y=problem.y[rows.positions] / spread)
                for rows in (training, validation)
            )
            mean, signal = 0.0, replace(training, y=np.sqrt(training.y)).signal()
        outputs, encoder = len(problem.classes) or 1, problem.encoder
        usable = usable_columns(training.codes)
        columns = [index for index in usable if index not in dropped]
        if pretrained is not None:
            features = inherited_features(pretrained, problem)
        elif is_paper:
            features = NetworkInputs.fit(training.codes, encoder, columns, knots=False)
        else:
            parts = _parts(problem, training, signal, columns, folds, seed)
            features = NetworkInputs.fit(
                training.codes, encoder, columns, knots=True, signal=signal, parts=parts
            )
            if future := Future.find(problem, training, validation, features, is_log):
                features = future.reached_by(features)
        top = max(training.y.max(), future.y.max() if future else 0)
        return cls(
            arguments=arguments,
            pretrained=pretrained,
            outputs=outputs,
            training=training,
            validation=validation,
            mean=mean,
            spread=spread,
            # Rounded up, or a model file would give the largest target away.
            log_ceiling=math.ceil(2 * math.log(_HEADROOM * top)) / 2 if is_log else None,
            folds=folds,
            usable=usable,
            features=features,
            future=future,
            is_straight=is_straight,
        )

    def keeping(self, kept: np.ndarray) -> Self:
        """With only the inputs that are marked."""
        return replace(self, features=self.features.keeping(kept))

    @property
    def inputs(self) -> NetworkInputs:
        """`features`, as the network gets them."""
        return self.features.straightened() if self.is_straight else self.features

    def examples(self) -> tuple[Examples, Examples | None]:
        """To train on, and to stop on."""
        examples = self.training.examples(self.features, is_training=True)
        return (
            self.future.added_to(examples, self.features) if self.future else examples,
            self.validation.examples(self.features) if len(self.validation) else None,
        )

    @property
    def may_change_shape(self) -> bool:
        """With few rows a column, lines may beat curves. Among very many columns they will."""
        count = len(self.features.columns)
        is_sparse = count >= _FEWEST_FOR_LINES and len(self.training) < _ROWS_A_CURVE * count
        return is_sparse and not (self.is_straight and self.is_broad)

    @property
    def is_broad(self) -> bool:
        """Screening found that very many columns count. Shuffling each would cost their square."""
        return len(self.features.columns) > _MOST_CURVES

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

    def settings(self, *, trial: int = 0) -> Settings:
        rows = len(self.training)
        rows -= 0 if self.folds is None else rows // FOLDS
        chosen = Settings.choose(self.arguments, rows, len(self.features.columns), self.outputs)
        if self.pretrained is not None:
            return replace(chosen, **inherited_settings(self.pretrained, self.arguments))
        if self.is_straight:
            # Muon would learn the noise as fast as the signal, and masks that swing add their own.
            chosen = replace(chosen, embedding_width=1, roughness=0.0, matrix_rate=None)
            chosen = replace(chosen, score_scale=_CALM * chosen.score_scale)
        if self.is_straight and self.arguments.get("n_members") is None:  # lines differ little
            chosen = replace(chosen, n_members=min(chosen.n_members, 2 * FOLDS))
        if not trial:
            return chosen
        # A trial only compares sets of inputs, for which the last small gains do not matter.
        members = FOLDS if rows < _MANY_ROWS else 3
        # A later one must beat the first, so stopping it too soon can only leave inputs open.
        tolerance = _TRIAL_HASTE * chosen.tolerance
        return replace(chosen, n_members=members, tolerance=tolerance, is_hasty=trial > 1)

    def starting_logits(self) -> np.ndarray:
        """Those of the best constant prediction."""
        y, weights = self.training.y, self.training.weights
        if self.outputs > 1:
            logits = np.log(np.bincount(y, weights / weights.mean(), self.outputs) + 1)
            return logits - logits.mean()
        mean = np.average(y, weights=weights)
        return np.array([mean if self.log_ceiling is None else math.log(mean)])


def _split_and_folds(
    problem: Problem, seed: int, *, is_screened: bool
) -> tuple[Split, np.ndarray | None]:
    """Folds take the place of validation rows that `fit` set aside from the table by itself."""
    split, rows = problem.split, problem.given_rows
    if is_screened:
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


def _parts(
    problem: Problem,
    training: Rows,
    signal: np.ndarray,
    columns: list[int],
    folds: np.ndarray | None,
    seed: int,
) -> list[Part | LevelEffects]:
    """The inputs beside the columns' own."""
    codes, weights, encoder = training.codes, training.weights, problem.encoder
    parts = [part for part in encoder.parts(codes) if part.column in columns]
    if not (thin := thin_columns(codes, encoder, columns)):
        return [*parts]
    if folds is None:
        folds = problem.design.take(training.positions).fold_of_rows(None, FOLDS, seed)
    if folds is None:
        return [*parts]
    others = [index for index in columns if index not in thin]
    left = residuals(codes, signal, weights, encoder, others, parts)
    return [*parts, *level_effects(codes, left, weights, thin, folds)]


def _needs_log_link(problem: Problem, y: np.ndarray) -> bool:
    """For a rate, and for a target that is skewed and never negative."""
    if problem.target.exposure and y.any():
        return True
    if y.min() < 0 or y.std() <= _LEAST_VARIATION * y.mean():
        return False
    return bool(pd.Series(y / y.max()).skew() > _LEAST_SKEW)


_MOST_TRIALS = 4
# Shares of the harm that shuffling does to all inputs, which those closed may hold at worst.
_WEAK, _IDLE = 0.05, 0.01
_CLEAR, _SURE = 1.5, 4.0  # standard errors
_LUCK = 0.02  # of the loss: what another seed moves it by


TryOut = Callable[[Plan], TabNetObjective]  # trains afresh


def best_plan(plan: Plan, try_out: TryOut) -> Plan:
    """`plan`, in the other shape if that is clearly better, and without the inputs that close."""
    if plan.is_broad and not plan.may_change_shape:
        return plan
    trial = try_out(plan)
    if plan.may_change_shape:
        other = replace(plan, is_straight=not plan.is_straight)
        losses, other_trial = _calibrated_losses(trial), try_out(other)
        gains = losses - _calibrated_losses(other_trial)
        if gains.mean() >= _margin(gains, losses):
            plan, trial = other, other_trial
    # Where screening found a thin signal, the weakest columns are mostly the unluckiest.
    is_thin = plan.is_straight and len(plan.features.columns) > WIDEST_UNSCREENED
    return plan if plan.is_broad or is_thin else plan.keeping(_open_inputs(plan, trial, try_out))


def _open_inputs(plan: Plan, trial: TabNetObjective, try_out: TryOut) -> np.ndarray:
    """Marks the inputs to keep. `trial` had them all.

    Weak inputs are closed if a fit without them is clearly better: the rows that picked them also
    judge that fit, which flatters it. Once that has worked, no worse is enough. Failing that,
    idle inputs are closed unless the fit is clearly worse.
    """
    kept = np.ones(len(plan.features.input_axes), dtype=bool)
    losses = _row_losses(trial)
    weak, idle = _doubted(trial, losses, kept, plan)
    for _ in range(_MOST_TRIALS - 1):
        if (weak == kept).all():
            break
        trial, only_idle = try_out(plan.keeping(weak)), (weak == idle).all()
        gains = losses - _row_losses(trial)
        margin = _margin(gains, losses)
        if gains.mean() >= (margin if kept.all() else 0):
            kept, losses = weak, losses - gains
            weak, idle = _doubted(trial, losses, kept, plan)
        elif only_idle:
            return weak if gains.mean() >= -margin else kept
        else:
            weak = idle
    return kept


def _doubted(
    trial: TabNetObjective, losses: np.ndarray, kept: np.ndarray, plan: Plan
) -> tuple[np.ndarray, np.ndarray]:
    """What is left of `kept` without its weak inputs, and without only its idle ones.

    Where rows are too few to tell a useless input from a useful one, the margin keeps both.
    """
    # Among the trial's inputs, which include the columns of any parts that are kept.
    places = np.flatnonzero(kept[plan.features.inputs_for(kept)]).tolist()
    harms = (_row_losses(trial, place) - losses for place in places)
    rise, error = np.array([(harm.mean(), _standard_error(harm)) for harm in harms]).T
    order = np.argsort(rise, kind="stable")
    rise, error, inputs = rise[order].clip(min=0), error[order], np.flatnonzero(kept)[order]
    at_worst = np.cumsum(rise) + 2 * np.sqrt(np.cumsum(error**2))
    weak, unproven = at_worst < _WEAK * rise.sum(), rise <= _SURE * error
    # Closing an input that surely matters must pay for itself, not hide behind useless ones.
    if (weak & unproven).any():
        weak &= unproven
    idle = (at_worst < _IDLE * rise.sum()) & unproven
    every = np.arange(len(kept))
    if plan.future and plan.future.has_trend:  # a twin could stand in for them only until now
        every[[plan.features.columns.index(column) for column in plan.future.cells]] = -1
    return kept & ~np.isin(every, inputs[weak]), kept & ~np.isin(every, inputs[idle])


def _margin(gains: np.ndarray, losses: np.ndarray) -> float:
    return max(_CLEAR * _standard_error(gains), _LUCK * losses.mean())


def _standard_error(values: np.ndarray) -> float:
    return values.std() / len(values) ** 0.5


def _calibrated_losses(trial: TabNetObjective) -> np.ndarray:
    """Lines tend to be too sure of a class, which the kept fit's calibration will mend."""
    if trial.outputs == 1:
        return _row_losses(trial)
    held = trial.out_of_fold()
    scaled = (replace(held, logits=held.logits * factor) for factor in (0.35, 0.5, 0.7, 1, 1.4, 2))
    return min((each.losses() * held.weights for each in scaled), key=np.mean)


def _row_losses(trial: TabNetObjective, shuffled: int | None = None) -> np.ndarray:
    held = trial.out_of_fold(shuffled)
    losses = held.losses()
    if trial.deviance_weight:  # Squared errors speak for the largest values, deviance for the rest.
        losses = losses + trial.deviance_weight * deviance(held.outputs[:, 0], held.targets)
    return losses * held.weights
