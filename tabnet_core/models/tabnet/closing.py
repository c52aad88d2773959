"""Closing columns: trial fits look for the inputs that out-of-fold rows can do without."""

from collections.abc import Callable

import numpy as np

from tabnet_core.data.features import NetworkInputs
from tabnet_core.training.supervised import TabNetObjective, deviance

_MOST_TRIALS = 4
# Shares of the harm that shuffling does to all inputs, which those closed may hold at worst.
_WEAK, _IDLE = 0.05, 0.01
_CLEAR, _SURE = 1.5, 4.0  # standard errors
_LUCK = 0.02  # of the loss: what another seed moves it by


def open_inputs(
    features: NetworkInputs, try_out: Callable[[np.ndarray], TabNetObjective]
) -> np.ndarray:
    """Marks the inputs to keep. `try_out` trains afresh on the inputs that it is given marked.

    Weak inputs are closed if a fit without them is clearly better: the rows that picked them also
    judge that fit, which flatters it. Once that has worked, no worse is enough. Failing that,
    idle inputs are closed unless the fit is clearly worse.
    """
    kept = np.ones(len(features.input_axes), dtype=bool)
    trial = try_out(kept)
    losses = _row_losses(trial)
    weak, idle = _doubted(trial, losses, kept, features)
    for _ in range(_MOST_TRIALS - 1):
        if (weak == kept).all():
            break
        trial, only_idle = try_out(weak), (weak == idle).all()
        gains = losses - _row_losses(trial)
        margin = max(_CLEAR * _standard_error(gains), _LUCK * losses.mean())
        if gains.mean() >= (margin if kept.all() else 0):
            kept, losses = weak, losses - gains
            weak, idle = _doubted(trial, losses, kept, features)
        elif only_idle:
            return weak if gains.mean() >= -margin else kept
        else:
            weak = idle
    return kept


def _doubted(
    trial: TabNetObjective, losses: np.ndarray, kept: np.ndarray, features: NetworkInputs
) -> tuple[np.ndarray, np.ndarray]:
    """What is left of `kept` without its weak inputs, and without only its idle ones.

    Where rows are too few to tell a useless input from a useful one, the margin keeps both.
    """
    places = np.flatnonzero(kept[features.inputs_for(kept)]).tolist()  # among the trial's inputs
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
    return kept & ~np.isin(every, inputs[weak]), kept & ~np.isin(every, inputs[idle])


def _standard_error(values: np.ndarray) -> float:
    return values.std() / len(values) ** 0.5


def _row_losses(trial: TabNetObjective, shuffled: int | None = None) -> np.ndarray:
    held = trial.out_of_fold(shuffled)
    losses = held.losses()
    if trial.deviance_weight:  # Squared errors speak for the largest values, deviance for the rest.
        losses = losses + trial.deviance_weight * deviance(held.outputs[:, 0], held.targets)
    return losses * held.weights
