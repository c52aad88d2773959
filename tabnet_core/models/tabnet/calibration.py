"""Correcting probabilities that out-of-fold rows show to be too bold, too timid or lopsided."""

from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from tabnet_core.nn.layers import MemberLinear
from tabnet_core.training.held_out import HeldOut

_MOST_LOGITS = 400_000
_SHARPNESS = (0.5, 2.0)
_SHIFTING_PASSES = 3
_CHANCE_GAIN = 2.0  # in log loss summed over rows, for each number that is fitted


def calibrate(head: MemberLinear, held: HeldOut) -> bool:
    """Scale and shift the logits in `head` itself, so that the steps still add up to them.

    False where chance could explain the gain, so that nothing was changed.
    """
    classes = held.logits.shape[1]
    some = slice(None, None, 1 + held.logits.size // _MOST_LOGITS)
    held = HeldOut(held.rows[some], held.logits[..., some], held.targets[some], held.weights[some])
    weights = held.weights / held.weights.mean()
    seen = np.bincount(held.targets, weights, minlength=classes)

    def adjusted(sharpness: float) -> tuple[HeldOut, np.ndarray]:
        """With the shifts that bring each class's expected rows near those seen."""
        shift = np.zeros((classes, 1), np.float32)
        for _ in range(_SHIFTING_PASSES):
            expected = weights @ replace(held, logits=held.logits * sharpness + shift).outputs
            shift[:, 0] += np.log((seen + 1) / (expected + 1))
        return replace(held, logits=held.logits * sharpness + shift), shift

    best = minimize_scalar(
        lambda sharpness: adjusted(float(sharpness))[0].loss(),
        bounds=_SHARPNESS,
        options={"xatol": 0.02},
    )
    sharpness, before, after = float(best.x), held.loss(), float(best.fun)
    effective_rows = weights.sum() ** 2 / (weights**2).sum()
    helps = bool((before - after) * effective_rows > _CHANCE_GAIN * classes)
    if helps:
        assert head.bias is not None
        shift = torch.from_numpy(adjusted(sharpness)[1]).to(head.bias.device)
        head.weight.data.mul_(sharpness)
        head.bias.data.mul_(sharpness).add_(shift)
    return helps
