"""TabNet's two blocks, named as in the paper. Activations are (members, channels, rows)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from tabnet_core.nn.layers import GhostBatchNorm, MemberLinear


@dataclass(frozen=True)
class Architecture:
    n_members: int
    n_d: int
    n_a: int
    n_steps: int
    gamma: float
    n_shared: int
    n_independent: int
    mask_type: str  # "sparsemax" or "entmax"
    virtual_batch_size: int | None  # None: no batch norm
    momentum: float
    score_scale: float  # multiplies attention scores; smaller gives denser masks
    attention_gain: float  # size of the first attention weights
    input_scale: float  # multiplies the masked features

    def linear(
        self, inputs: int, outputs: int, generator: torch.Generator, gain: float = 1.0
    ) -> MemberLinear:
        """A linear layer to go before `norm`, which has its own bias."""
        bias = self.virtual_batch_size is None
        return MemberLinear(self.n_members, inputs, outputs, generator, gain=gain, bias=bias)

    def norm(self, channels: int) -> nn.Module:
        if self.virtual_batch_size is None:
            return nn.Identity()
        return GhostBatchNorm(self.n_members, channels, self.virtual_batch_size, self.momentum)


def shared_layers(
    inputs: int, width: int, shape: Architecture, generator: torch.Generator, gain: float = 1.0
) -> nn.ModuleList:
    """The linear layers that the feature transformers of all steps have in common."""
    return nn.ModuleList(
        shape.linear(width if depth else inputs, 2 * width, generator, gain)
        for depth in range(shape.n_shared)
    )


class FeatureTransformer(nn.Module):
    """Shared GLU layers, then its own: (members, inputs, rows) → (members, width, rows)."""

    def __init__(
        self, inputs: int, width: int, shape: Architecture, generator: torch.Generator
    ) -> None:
        super().__init__()
        depths = range(shape.n_shared + shape.n_independent)
        self.own = nn.ModuleList(
            shape.linear(width if depth else inputs, 2 * width, generator)
            for depth in depths[shape.n_shared :]
        )
        self.norms = nn.ModuleList(shape.norm(2 * width) for _ in depths)

    def forward(self, x: Tensor, shared: nn.ModuleList, keep: slice | None = None) -> Tensor:
        """`keep` selects output channels; where it can, the last layer computes only those."""
        layers = list(zip([*shared, *self.own], self.norms, strict=True))
        for depth, (linear, norm) in enumerate(layers):
            is_last = depth > 0 and depth == len(layers) - 1
            if keep and is_last and not self.training and isinstance(norm, nn.Identity):
                both, x, keep = _some_glu_inputs(linear, x, keep), x[:, keep], None
            else:
                both = norm(linear(x))
            gated = nn.functional.glu(both, dim=1)
            x = gated.add_(x).mul_(0.5**0.5) if depth else gated
        return x[:, keep] if keep else x


def _some_glu_inputs(linear: Any, x: Tensor, keep: slice) -> Tensor:
    """The values and the gates of the kept channels."""
    weight, bias = (
        part.unflatten(1, (2, -1))[:, :, keep].flatten(1, 2)
        for part in (linear.weight, linear.bias)
    )
    return torch.baddbmm(bias, weight, x)


class AttentiveTransformer(nn.Module):
    """Scores every feature: (members, n_a, rows) → (members, features, rows)."""

    def __init__(self, features: int, shape: Architecture, generator: torch.Generator) -> None:
        super().__init__()
        self.scale = shape.score_scale
        self.linear = shape.linear(shape.n_a, features, generator, shape.attention_gain)
        self.norm = shape.norm(features)

    def forward(self, attention: Tensor) -> Tensor:
        return self.norm(self.linear(attention)) * self.scale
