"""The self-attention network of Škrlj and others (arXiv 2002.04464).

Left to itself, the hidden layer undoes whatever scale the attention gives a column, and attention
then says nothing about importance. So every column enters with unit variance, and training adds
noise after the attention: only more attention lifts a column above it.
"""

import torch
from torch import Tensor, nn

from tabnet_core.nn.embeddings import CurveEmbedding
from tabnet_core.nn.layers import MemberLinear

_NOISE = 0.5  # against the deviation of 1 that a column has under even attention
# Noise and dropout are drawn once and dealt out to rows in turn, which leaves torch's global
# generator alone. A prime number of draws never falls into step with the batches.
_DRAWS = 4001


class UnitEmbedding(CurveEmbedding):
    """One learned value a cell, with a variance of at most 1 over each column's training rows."""

    def __init__(
        self, counts: list[list[int]], scores: list[list[float] | None], generator: torch.Generator
    ) -> None:
        super().__init__(counts, scores, 1, 1, generator, frequency=0, roughness=3)

    def table(self) -> Tensor:
        table = super().table()
        variance = torch.zeros_like(self.phase).index_add(0, self.column_of, table**2 * self.share)
        return table * (variance + 0.05).rsqrt().index_select(0, self.column_of)


class SAN(nn.Module):
    """Inputs (rows, features) → logits (1, outputs, rows) and attention (features, rows)."""

    noise: Tensor
    kept: Tensor

    def __init__(
        self,
        embedding: UnitEmbedding,
        heads: int,
        width: int,
        outputs: int,
        dropout: float,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        features = embedding.features
        self.embedding = embedding
        self.attentive = MemberLinear(heads, features, features, generator, gain=0.3)
        self.hidden = MemberLinear(1, features, width, generator)
        self.head = MemberLinear(1, width, outputs, generator)
        noise = torch.randn(features, _DRAWS, generator=generator) * _NOISE
        kept = (torch.rand(width, _DRAWS, generator=generator) >= dropout) / (1 - dropout)
        self.register_buffer("noise", noise, persistent=False)
        self.register_buffer("kept", kept, persistent=False)
        self._dealt = 0

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        x = self.embedding(inputs).squeeze(2)  # (1, features, rows)
        scores = self.attentive(x.expand(len(self.attentive.weight), -1, -1))
        attention = scores.softmax(dim=1).mean(dim=0)  # the softmaxes are averaged, not the scores
        # Even attention is 1 / features. The factor could be part of the next layer's weights.
        attended = x * attention * len(attention)
        noise, kept = self._deal(len(inputs)) if self.training else (0, 1)
        hidden = nn.functional.selu(self.hidden(attended + noise))
        return self.head(hidden * kept), attention

    def global_attention(self) -> Tensor:
        """(features,): the softmax of each head's diagonal, averaged."""
        return self.attentive.weight.diagonal(dim1=1, dim2=2).softmax(dim=1).mean(dim=0)

    def _deal(self, rows: int) -> tuple[Tensor, Tensor]:
        start, self._dealt = self._dealt, self._dealt + rows
        turn = torch.arange(start, self._dealt, device=self.noise.device) % _DRAWS
        return self.noise.index_select(1, turn), self.kept.index_select(1, turn)
