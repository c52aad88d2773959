"""Predictions for rows that their members never trained on: their scores, and calibration."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
import torch

from tabnet_core.data.metrics import METRICS, row_losses
from tabnet_core.nn.layers import MemberLinear


@dataclass(frozen=True)
class HeldOut:
    rows: np.ndarray  # positions among the examples that they come from
    logits: np.ndarray  # (members that held each row out, outputs, rows); values for regression
    targets: np.ndarray
    weights: np.ndarray

    @property
    def outputs(self) -> np.ndarray:
        """(rows, outputs): those members' mean probabilities, or value."""
        return member_outputs(self.logits).mean(axis=0).T.astype(float)

    def losses(self) -> np.ndarray:
        return row_losses(self.targets, self.outputs)

    def loss(self) -> float:
        loss = np.average(self.losses(), weights=self.weights)
        return float(np.nan_to_num(loss, nan=np.inf, posinf=np.inf))

    def metric(self) -> float:
        """R², AUC for two classes, or accuracy for more."""
        y, outputs = self.targets, self.logits.shape[1]
        if outputs == 1:
            return float(1 - self.losses().mean() / y.var()) if y.var() > 0 else np.nan
        if outputs == 2:
            return METRICS["auc"].score(y, self.outputs)
        return float(np.mean(self.outputs.argmax(1) == y))


def member_outputs(logits: np.ndarray) -> np.ndarray:
    """Probabilities from logits (members, classes, rows). A value stays as it is."""
    return logits if logits.shape[1] == 1 else scipy.special.softmax(logits, axis=1)


_MOST_LOGITS = 400_000
_SHARPNESS = (0.5, 2.0)
_SHIFTING_PASSES = 3
_LEAST_GAIN = 2.0  # in log loss summed over rows, for each number that is fitted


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

    best = scipy.optimize.minimize_scalar(
        lambda sharpness: adjusted(float(sharpness))[0].loss(),
        bounds=_SHARPNESS,
        options={"xatol": 0.02},
    )
    sharpness, before, after = float(best.x), held.loss(), float(best.fun)
    effective_rows = weights.sum() ** 2 / (weights**2).sum()
    helps = bool((before - after) * effective_rows > _LEAST_GAIN * classes)
    if helps:
        assert head.bias is not None
        shift = torch.from_numpy(adjusted(sharpness)[1]).to(head.bias.device)
        head.weight.data.mul_(sharpness)
        head.bias.data.mul_(sharpness).add_(shift)
    return helps
