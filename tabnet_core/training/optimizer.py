"""AdamW, Muon and weight averaging over one flat vector of parameters, and their schedule.

These networks are so small that the number of operations sets the time. Here an update takes a
handful, however many layers there are. torch's own Muon takes no member axis.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Schedule:
    max_epochs: int
    batch_size: int
    patience: int  # epochs without progress on the validation rows before training stops
    learning_rate: float  # Adam's
    tolerance: float = 0.0  # a smaller relative fall in validation loss is no progress
    is_hasty: bool = False  # half the patience will do where the loss has not fallen at all
    matrix_rate: float | None = None  # Muon's, for hidden layers; None leaves them to Adam
    weight_decay: float = 0.0
    second_moment: float = 0.999  # Adam's β₂
    warmup: int = 0  # updates over which the rates rise from zero
    decay_factor: float = 1.0  # multiplies the rates every `decay_every` updates
    decay_every: int = 1
    averaging: float = 0.0  # the model kept averages the weights over about this share of the run

    def rate_factor(self, update: int) -> float:
        """What multiplies the learning rates at an update, counted from 1."""
        warm = min(1.0, update / max(self.warmup, 1))
        return warm * self.decay_factor ** ((update - 1) // self.decay_every)


_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 4


class Optimizer:
    """Makes the network's parameters views of `values`, so the network must stay on its device."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self.schedule, self.updates = schedule, 0
        named = list(network.named_parameters())
        use_muon = schedule.matrix_rate is not None
        matrices = [value for name, value in named if use_muon and _is_hidden_matrix(name)]
        others = [value for name, value in named if not (use_muon and _is_hidden_matrix(name))]
        matrices.sort(key=lambda matrix: tuple(matrix.shape))
        self.parameters = [*matrices, *others]
        self.values = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.values, self.parameters)
        self.average = self.values.clone()

        # Matrices of one shape lie side by side and are updated as one batch.
        self._matrix_groups: list[tuple[slice, torch.Size]] = []
        start = 0
        for shape, group in groupby(matrices, key=lambda matrix: matrix.shape):
            end = start + shape.numel() * len(list(group))
            self._matrix_groups.append((slice(start, end), shape[-2:]))
            start = end
        self._adam_part = slice(start, None)
        self._momentum = torch.zeros_like(self.values)
        self._second_moment = torch.zeros_like(self.values[self._adam_part])

    def step(self, loss: Tensor) -> None:
        parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        gradient = torch.cat([part.flatten() for part in parts])
        self.updates += 1
        factor = self.schedule.rate_factor(self.updates)
        self._momentum.lerp_(gradient, 1 - _MOMENTUM)
        self._adam(gradient[self._adam_part], self.schedule.learning_rate * factor)
        if self.schedule.matrix_rate is not None:
            self._muon(gradient.lerp(self._momentum, _MOMENTUM), self.schedule.matrix_rate * factor)
        self.average.lerp_(self.values, 1 / max(1.0, self.schedule.averaging * self.updates))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Inside, the network holds the averaged weights."""
        latest = self.values.clone()
        self.values.copy_(self.average)
        try:
            yield
        finally:
            self.values.copy_(latest)

    def _adam(self, gradient: Tensor, rate: float) -> None:
        beta = self.schedule.second_moment
        self._second_moment.lerp_(gradient.square(), 1 - beta)
        scale = (self._second_moment / (1 - beta**self.updates)).sqrt_().add_(1e-8)
        values = self.values[self._adam_part].mul_(1 - rate * self.schedule.weight_decay)
        step_size = rate / (1 - _MOMENTUM**self.updates)
        values.addcdiv_(self._momentum[self._adam_part], scale, value=-step_size)

    def _muon(self, direction: Tensor, rate: float) -> None:
        for part, (outputs, inputs) in self._matrix_groups:
            update = orthogonalise(direction[part].view(-1, outputs, inputs))
            values = self.values[part].view_as(update).mul_(1 - rate * self.schedule.weight_decay)
            values.add_(update, alpha=-rate * max(1, outputs / inputs) ** 0.5)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of (batch, m, n) matrices near 1, as Muon does (Jordan, 2024)."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x


def _is_hidden_matrix(name: str) -> bool:
    """Attention and output layers stay with Adam: their rows differ too much in importance."""
    path = name.split(".")
    return path[-1] == "weight" and not {"attentive", "head"}.intersection(path)
