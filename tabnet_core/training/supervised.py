"""Learning a target: the loss and the validation figures of classifiers and regressors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor, nn

from tabnet_core.nn.layers import block_rows

# What a network returned beside its logits, and the number of updates so far → a loss to add.
Penalty = Callable[[Any, int], Tensor]


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray  # float32 (rows, features)
    targets: np.ndarray  # class codes, or a standardised regression target
    weights: np.ndarray

    def on(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        # Cast before the move: Apple's GPU has no float64.
        kind = torch.int64 if self.targets.dtype.kind == "i" else torch.float32
        return (
            torch.as_tensor(self.inputs).to(device),
            torch.tensor(self.targets, dtype=kind).to(device),
            torch.tensor(self.weights / self.weights.mean(), dtype=torch.float32).to(device),
        )


def average_members(logits: Tensor) -> Tensor:
    """(members, outputs, rows) → (rows, outputs): class probabilities, or the one value."""
    return (logits if logits.shape[1] == 1 else logits.softmax(1)).mean(0).t()


class SupervisedObjective:
    """For a network that maps inputs to `(logits, extras)`, logits (members, outputs, rows)."""

    def __init__(
        self,
        network: nn.Module,
        train: Examples,
        valid: Examples | None,
        outputs: int,
        penalty: Penalty | None = None,
    ) -> None:
        device = next(network.parameters()).device
        self.network, self.outputs, self.penalty = network, outputs, penalty
        self.rows = len(train.targets)
        self.metric_name = {1: "R²", 2: "AUC"}.get(outputs, "accuracy")
        self.inputs, self.targets, self.weights = train.on(device)
        self.valid = valid
        self.valid_inputs = None if valid is None else valid.on(device)[0]

    def loss(self, rows: Tensor, update: int) -> tuple[Tensor, Tensor | float]:
        logits, extras = self.network(self.inputs.index_select(0, rows))
        targets = self.targets[rows].expand(len(logits), -1)
        if self.outputs == 1:
            losses = (logits.squeeze(1) - targets).square()
        else:
            losses = nn.functional.cross_entropy(logits, targets, reduction="none")
        penalty = 0.0 if self.penalty is None else self.penalty(extras, update)
        return (losses * self.weights[rows]).mean(), penalty

    def validate(self) -> tuple[float, float] | None:
        """Figures of the averaged members, since that is what predicts."""
        if self.valid is None or self.valid_inputs is None:
            return None
        inputs = self.valid_inputs.split(block_rows(self.network))
        blocks = [self.network(block)[0] for block in inputs]
        outputs = average_members(torch.cat(blocks, dim=2)).cpu().numpy().astype(float)
        y = self.valid.targets
        if self.outputs == 1:
            losses = (outputs[:, 0] - y) ** 2
            metric = 1 - losses.mean() / y.var() if y.var() > 0 else np.nan
        else:
            losses = -np.log(outputs[np.arange(len(y)), y].clip(min=1e-9))
            metric = (
                _auc(y, outputs[:, 1]) if self.outputs == 2 else np.mean(outputs.argmax(1) == y)
            )
        loss = np.average(losses, weights=self.valid.weights)
        return float(np.nan_to_num(loss, nan=np.inf, posinf=np.inf)), float(metric)


def _auc(y: np.ndarray, scores: np.ndarray) -> float:
    """By ranks, so that one class alone or a diverged network gives NaN instead of an error."""
    positives, negatives = int(y.sum()), int((1 - y).sum())
    if not positives or not negatives:
        return np.nan
    return (rankdata(scores)[y == 1].mean() - (positives + 1) / 2) / negatives
