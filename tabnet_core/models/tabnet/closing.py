"""Closing columns: trial fits look for the inputs that out-of-fold rows can do without."""

from collections.abc import Callable

import numpy as np

from tabnet_core.data.features import Features
from tabnet_core.training.cross_fitting import TabNetObjective, deviance

MOST_TRIALS = 4

_STANDARD_ERRORS = 2.0
_FAINT = 0.01  # of the largest rise in loss: an input below this is not worth its noise
_WEAK = 0.1  # an input below this may only be standing in for a stronger one


def open_inputs(features: Features, try_out: Callable[[np.ndarray], TabNetObjective]) -> np.ndarray:
    """Marks the inputs to keep. `try_out` trains afresh on the inputs that it is given marked.

    Inputs are closed only if a fit without them has no higher loss. When it has, the next trial
    closes only the weaker half of them.
    """
    kept = np.ones(len(features.input_axes), dtype=bool)
    trial = try_out(kept)
    losses = _row_losses(trial)
    doubted = _doubted(trial, losses, kept)
    for _ in range(MOST_TRIALS - 1):
        fewer = _without(doubted, kept, features)
        if (fewer == kept).all():
            break
        trial = try_out(fewer)
        if (new_losses := _row_losses(trial)).mean() <= losses.mean():
            kept, losses = fewer, new_losses
            doubted = _doubted(trial, losses, kept)
        else:
            doubted = doubted[: len(doubted) // 2]
    return kept


def _doubted(trial: TabNetObjective, losses: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The inputs whose shuffling does little harm, least harm first."""
    harms = (_row_losses(trial, shuffled) - losses for shuffled in range(kept.sum()))
    rise, spread = np.array([(harm.mean(), harm.std()) for harm in harms]).T
    proven = rise > _STANDARD_ERRORS * spread / np.sqrt(len(losses))
    if not proven.any():  # nothing was learned, which says nothing about any one column
        return np.array([], dtype=int)
    largest = rise[proven].max()
    doubted = ~proven | (rise < _FAINT * largest)
    if not doubted.any():
        doubted = rise < _WEAK * largest
    order = np.argsort(rise, kind="stable")
    return np.flatnonzero(kept)[order[doubted[order]]]


def _without(doubted: np.ndarray, kept: np.ndarray, features: Features) -> np.ndarray:
    """A date stays open while any of its calendar parts does."""
    fewer = kept.copy()
    fewer[doubted] = False
    fewer[np.array(features.feature_of)[fewer]] = True
    return fewer


def _row_losses(trial: TabNetObjective, shuffled: int | None = None) -> np.ndarray:
    held = trial.out_of_fold(shuffled)
    # A few huge values would decide a test of squared errors.
    losses = deviance(held.outputs[:, 0], held.targets) if trial.deviance_weight else held.losses()
    return losses * held.weights
