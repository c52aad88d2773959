"""Learning a target: the loss and the validation figures, and TabNet's out-of-fold members."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tabnet_core.nn.layers import block_rows
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.held_out import HeldOut


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray  # float32 (rows, features)
    targets: np.ndarray  # class codes, or a standardised regression target
    weights: np.ndarray
    # For each of the last rows, the row that it was made from. It trains with that row's fold.
    sources: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=int))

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


_MOST_HELD_OUT = 10_000  # rows of one fold
_MOST_HELD_OUT_OUTPUTS = 500_000  # rows of one fold × classes


def deviance(mean: Any, y: Any) -> Any:
    """Tweedie's, of power 1.5. The mean minimises it, and large values do not drown the rest."""
    return 4 * (y**0.5 - mean**0.5) ** 2 / mean**0.5


class TabNetObjective(SupervisedObjective):
    """Member m leaves out fold m, counted round. Without `folds`, all members share each batch."""

    network: TabNet

    def __init__(
        self,
        network: TabNet,
        train: Examples,
        valid: Examples | None,
        folds: np.ndarray | None,
        sparsity: Callable[[int], float],
        compiled: Any,
        seed: int,
    ) -> None:
        """`sparsity` gives that loss's weight at an update. Without `compiled`, torch works."""
        self.members, outputs, _ = network.head.weight.shape
        super().__init__(network, train, valid, outputs)
        self.train, self.sparsity, self.compiled = train, sparsity, compiled
        self.deviance_weight = 0.0
        if network.log_ceiling is not None:
            # So that the loss starts at 1, as the squared error of a standardised target does.
            self.deviance_weight = 1 / deviance(train.targets.mean(), train.targets).mean()
        self.own_rows: Tensor | None = None  # (members, rows), each member's in an order of its own
        self.held_out_rows: list[np.ndarray] = []  # the rows of each fold that a member leaves out
        if folds is not None:
            self._share_out(folds, np.random.default_rng(seed))

    def loss(self, rows: Tensor, update: int) -> tuple[Tensor, Tensor | float]:
        if self.own_rows is not None:
            rows = self.own_rows[:, rows]
        elif self.compiled:
            rows = rows.expand(self.members, -1)
        inputs = self.inputs.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        targets, weights, sparsity = self.targets[rows], self.weights[rows], self.sparsity(update)
        if self.compiled:
            return self.compiled.loss(inputs, targets, weights, self.deviance_weight, sparsity), 0.0
        logits, steps = self.network(inputs)
        loss, penalty = self.mean_loss(logits, targets, weights), sparsity * steps.entropy()
        if not self.deviance_weight:
            return loss, penalty
        # The curves still show the squared error, but only the deviance has a gradient.
        deviances = deviance(logits[:, 0], targets) * weights
        return loss.detach(), penalty + self.deviance_weight * deviances.mean()

    def held_out(self) -> HeldOut | None:
        if self.valid is None and self.held_out_rows:
            return self.out_of_fold()
        return super().held_out()

    def out_of_fold(self, shuffled: int | None = None) -> HeldOut:
        """`shuffled` is an input that each row takes from the one before it, in random order."""
        longest, folds = max(map(len, self.held_out_rows)), len(self.held_out_rows)
        filled = np.stack([np.resize(rows, longest) for rows in self.held_out_rows])
        inputs = self.train.inputs[filled]
        if shuffled is not None:
            inputs[:, :, shuffled] = np.roll(inputs[:, :, shuffled], 1, axis=1)
        logits = self.logits(inputs[np.arange(self.members) % folds])
        logits = logits[: self.members - self.members % folds]  # as many members for every row
        by_fold = [logits[k::folds, :, : len(rows)] for k, rows in enumerate(self.held_out_rows)]
        rows = np.concatenate(self.held_out_rows)
        targets, weights = self.train.targets[rows], self.train.weights[rows]
        return HeldOut(rows, np.concatenate(by_fold, axis=2), targets, weights)

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        if self.compiled:
            return self.compiled.logits(inputs)[:, :, : inputs.shape[-2]]
        return super().logits(inputs)

    def _share_out(self, folds: np.ndarray, rng: np.random.Generator) -> None:
        count = folds.max() + 1
        most = min(_MOST_HELD_OUT, _MOST_HELD_OUT_OUTPUTS // self.outputs)
        for fold in range(min(count, self.members)):
            self.held_out_rows.append(rng.permutation(np.flatnonzero(folds == fold))[:most])
        folds = np.append(folds, folds[self.train.sources])
        own = [rng.permutation(np.flatnonzero(folds != m % count)) for m in range(self.members)]
        # Where folds are uneven, a member with fewer rows sees some twice in an epoch.
        self.rows = max(map(len, own))
        filled = np.stack([np.resize(rows, self.rows) for rows in own])
        self.own_rows = torch.from_numpy(filled).to(self.inputs.device)
