"""TabNet's task. Each member may leave out one fold of the rows, which then judges it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.held_out import HeldOut
from tabnet_core.training.supervised import Examples, SupervisedObjective

_MOST_JUDGES = 10_000  # rows of one fold
_MOST_JUDGED_OUTPUTS = 500_000  # rows of one fold × classes


def deviance(mean: Any, y: Any) -> Any:
    """Tweedie's, of power 1.5. The mean minimises it, and large values do not drown the rest."""
    return 4 * (y**0.5 - mean**0.5) ** 2 / mean**0.5


class TabNetObjective(SupervisedObjective):
    """Member m leaves out fold m, counted round. Without `folds`, all members share each batch."""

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
        self.judges: list[np.ndarray] = []  # the rows of each fold that a member leaves out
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
        if self.valid is None and self.judges:
            return self.out_of_fold()
        return super().held_out()

    def out_of_fold(self, shuffled: int | None = None) -> HeldOut:
        """`shuffled` is an input that each row takes from the one before it, in random order."""
        longest, folds = max(map(len, self.judges)), len(self.judges)
        inputs = self.train.inputs[np.stack([np.resize(rows, longest) for rows in self.judges])]
        if shuffled is not None:
            inputs[:, :, shuffled] = np.roll(inputs[:, :, shuffled], 1, axis=1)
        logits = self.logits(inputs[np.arange(self.members) % folds])
        logits = logits[: self.members - self.members % folds]  # as many members for every row
        by_fold = [logits[k::folds, :, : len(rows)] for k, rows in enumerate(self.judges)]
        rows = np.concatenate(self.judges)
        targets, weights = self.train.targets[rows], self.train.weights[rows]
        return HeldOut(rows, np.concatenate(by_fold, axis=2), targets, weights)

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        if self.compiled:
            return self.compiled.logits(inputs)[:, :, : inputs.shape[-2]]
        return super().logits(inputs)

    def _share_out(self, folds: np.ndarray, rng: np.random.Generator) -> None:
        count = folds.max() + 1
        most = min(_MOST_JUDGES, _MOST_JUDGED_OUTPUTS // self.outputs)
        for fold in range(min(count, self.members)):
            self.judges.append(rng.permutation(np.flatnonzero(folds == fold))[:most])
        own = [rng.permutation(np.flatnonzero(folds != m % count)) for m in range(self.members)]
        # Where folds are uneven, a member with fewer rows sees some twice in an epoch.
        self.rows = max(map(len, own))
        filled = np.stack([np.resize(rows, self.rows) for rows in own])
        self.own_rows = torch.from_numpy(filled).to(self.inputs.device)
