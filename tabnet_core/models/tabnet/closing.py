"""Trial fits: out-of-fold rows choose between lines and curves, and the inputs to do without."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tabnet_core.models.tabnet.plan import Plan
from tabnet_core.training.supervised import TabNetObjective, deviance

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
        losses, other_trial = _row_losses(trial), try_out(other)
        gains = losses - _row_losses(other_trial)
        if gains.mean() >= _margin(gains, losses):
            plan, trial = other, other_trial
    return plan if plan.is_broad else plan.keeping(_open_inputs(plan, trial, try_out))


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
    if plan.future and plan.future.has_trend:  # a twin could stand in for it only until now
        every[plan.features.columns.index(plan.future.clock)] = -1
    return kept & ~np.isin(every, inputs[weak]), kept & ~np.isin(every, inputs[idle])


def _margin(gains: np.ndarray, losses: np.ndarray) -> float:
    return max(_CLEAR * _standard_error(gains), _LUCK * losses.mean())


def _standard_error(values: np.ndarray) -> float:
    return values.std() / len(values) ** 0.5


def _row_losses(trial: TabNetObjective, shuffled: int | None = None) -> np.ndarray:
    held = trial.out_of_fold(shuffled)
    losses = held.losses()
    if trial.deviance_weight:  # Squared errors speak for the largest values, deviance for the rest.
        losses = losses + trial.deviance_weight * deviance(held.outputs[:, 0], held.targets)
    return losses * held.weights
