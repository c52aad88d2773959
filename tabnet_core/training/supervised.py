"""Learning a target: the loss and the validation figures of classifiers and regressors."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tabnet_core.nn.layers import block_rows
from tabnet_core.training.held_out import HeldOut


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
        self, network: nn.Module, train: Examples, valid: Examples | None, outputs: int
    ) -> None:
        self.network, self.outputs, self.valid = network, outputs, valid
        self.rows = len(train.targets)
        self.metric_name = {1: "R²", 2: "AUC"}.get(outputs, "accuracy")
        self.inputs, self.targets, self.weights = train.on(next(network.parameters()).device)

    def loss(self, rows: Tensor, update: int) -> tuple[Tensor, Tensor | float]:
        logits, _ = self.network(self.inputs.index_select(0, rows))
        return self.mean_loss(logits, self.targets[rows], self.weights[rows]), 0.0

    def mean_loss(self, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        targets = targets.expand(len(logits), -1)
        if self.outputs == 1:
            return ((logits.squeeze(1) - targets).square() * weights).mean()
        return (nn.functional.cross_entropy(logits, targets, reduction="none") * weights).mean()

    def validate(self) -> tuple[float, float] | None:
        held = self.held_out()
        return None if held is None else (held.loss(), held.metric())

    def held_out(self) -> HeldOut | None:
        """The rows that training stops on, if there are any."""
        if self.valid is None:
            return None
        inputs, targets, weights = self.valid.inputs, self.valid.targets, self.valid.weights
        return HeldOut(np.arange(len(targets)), self.logits(inputs), targets, weights)

    @torch.no_grad()
    def logits(self, inputs: np.ndarray) -> np.ndarray:
        placed = torch.from_numpy(inputs).to(self.inputs.device)
        blocks = [self.network(block)[0] for block in placed.split(block_rows(self.network), -2)]
        return torch.cat(blocks, dim=2).cpu().numpy()
