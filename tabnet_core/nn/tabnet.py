"""TabNet (Arik and Pfister, arXiv 1908.07442), with a leading axis of ensemble members."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from tabnet_core.nn.blocks import (
    Architecture,
    AttentiveTransformer,
    FeatureTransformer,
    shared_layers,
)
from tabnet_core.nn.embeddings import CurveEmbedding, ScalarEmbedding
from tabnet_core.nn.layers import GhostBatchNorm, MemberLinear, link
from tabnet_core.nn.sparsemax import entmax15, sparsemax
from tabnet_core.nn.stepwise import StepwiseTabNet

# Acts as −∞ in a mask, but stays finite when a whole row is hidden.
_HIDDEN_SCORE = -1e30


@dataclass
class StepOutputs:
    """What each decision step computed. The prediction and every picture come from these."""

    scores: list[Tensor] = field(default_factory=list)  # each (members, features, rows)
    priors: list[Tensor] = field(default_factory=list)  # the prior that the step starts from
    masks: list[Tensor] = field(default_factory=list)
    decisions: list[Tensor] = field(default_factory=list)  # ReLU(d), each (members, n_d, rows)

    def entropy(self) -> Tensor:
        """The sparsity loss: the entropy of a mask, averaged over steps, members and rows."""
        masks = torch.stack(self.masks)
        return -(masks * (masks + 1e-10).log()).sum(2).mean()

    def weights(self) -> Tensor:
        """η, each step's say in the decision: (steps, members, rows)."""
        return torch.stack(self.decisions).sum(2)

    def aggregate(self) -> Tensor:
        """The masks averaged by step weight: (members, features, rows), summing to 1 a row."""
        weights = self.weights()
        # A row whose steps are all silent counts them equally.
        weights = torch.where(weights.sum(0) > 0, weights, 1.0)
        total = (torch.stack(self.masks) * (weights / weights.sum(0)).unsqueeze(2)).sum(0)
        return total / total.sum(1, keepdim=True)


class TabNetEncoder(nn.Module):
    """Inputs (rows, inputs) → the decision steps."""

    feature_of: Tensor

    def __init__(
        self,
        embedding: CurveEmbedding | ScalarEmbedding,
        shape: Architecture,
        generator: torch.Generator,
        feature_of: list[int] | None = None,
    ) -> None:
        """`feature_of` gives each input's mask entry, where some share one, as a date's do."""
        super().__init__()
        self.shape, self.embedding = shape, embedding
        entries = feature_of or list(range(embedding.features))
        self.features = max(entries) + 1
        self.register_buffer("feature_of", torch.tensor(entries), persistent=False)
        inputs, width = embedding.features * embedding.width, shape.n_d + shape.n_a
        self.input_norm: nn.Module = nn.Identity()
        if shape.virtual_batch_size is not None:
            self.input_norm = GhostBatchNorm(shape.n_members, inputs, None, shape.momentum)
        self.shared = shared_layers(inputs, width, shape, generator)
        self.start = FeatureTransformer(inputs, width, shape, generator)
        self.attentive = nn.ModuleList(
            AttentiveTransformer(self.features, shape, generator) for _ in range(shape.n_steps)
        )
        self.transformers = nn.ModuleList(
            FeatureTransformer(inputs, width, shape, generator) for _ in range(shape.n_steps)
        )

    def forward(self, inputs: Tensor, hidden: Tensor | None = None) -> StepOutputs:
        """`hidden` (rows, features) marks cells to withhold: they get exactly zero attention."""
        shape, steps = self.shape, StepOutputs()
        embedded = self.embedding(inputs)  # (members, features, width, rows)
        features = self.input_norm(embedded.flatten(1, 2)).view_as(embedded)
        prior = torch.ones_like(features[:, : self.features, 0])
        if hidden is not None:
            hidden = hidden.t()
            prior = prior * ~hidden
            features = features * self._by_input(prior)

        attention = self.start(features.flatten(1, 2), self.shared, keep=slice(shape.n_d, None))
        for attentive, transformer in zip(self.attentive, self.transformers, strict=True):
            scores = attentive(attention)
            mask = self._mask(prior * scores, hidden)
            masked = self._by_input(mask * shape.input_scale) * features
            # No step follows the last, so its attention half is not needed.
            keep = slice(shape.n_d) if transformer is self.transformers[-1] else None
            output = transformer(masked.flatten(1, 2), self.shared, keep)
            decision, attention = output.split([shape.n_d, output.shape[1] - shape.n_d], dim=1)
            steps.scores.append(scores)
            steps.priors.append(prior)
            steps.masks.append(mask)
            steps.decisions.append(decision.relu())
            prior = prior * (shape.gamma - mask)
        return steps

    def _by_input(self, entries: Tensor) -> Tensor:
        """(members, features, rows) → (members, inputs, 1, rows)."""
        shared = self.features < len(self.feature_of)
        return (entries.index_select(1, self.feature_of) if shared else entries).unsqueeze(2)

    def _mask(self, scores: Tensor, hidden: Tensor | None) -> Tensor:
        select = sparsemax if self.shape.mask_type == "sparsemax" else entmax15
        if hidden is None:
            return select(scores, dim=1)
        # A zero prior is not enough: a score of zero wins when the others are negative.
        return select(scores.masked_fill(hidden, _HIDDEN_SCORE), dim=1) * ~hidden


class TabNet(nn.Module):
    """Inputs (rows, inputs) → logits or values (members, outputs, rows), and the steps behind them.

    With a `log_ceiling`, the steps add up to the logarithm of the value, which stops there.
    """

    def __init__(
        self,
        encoder: TabNetEncoder,
        outputs: int,
        generator: torch.Generator,
        log_ceiling: float | None = None,
    ) -> None:
        super().__init__()
        self.encoder, self.log_ceiling = encoder, log_ceiling
        self.head = MemberLinear(encoder.shape.n_members, encoder.shape.n_d, outputs, generator)
        # Taught afterwards, and held here to move and be saved with the ensemble.
        self.stepwise: StepwiseTabNet | None = None

    def forward(self, inputs: Tensor) -> tuple[Tensor, StepOutputs]:
        steps = self.encoder(inputs)
        total = self.head(sum(steps.decisions[1:], steps.decisions[0]))
        return link(total, self.log_ceiling), steps

    @torch.no_grad()
    def start_near(self, logits: Tensor) -> None:
        """Begin close to one prediction for all rows, so that no update is spent on finding it."""
        assert self.head.bias is not None
        self.head.bias.copy_(logits[:, None])
        self.head.weight.mul_(0.3)


class TabNetAutoencoder(nn.Module):
    """Rebuilds hidden cells: → (members, outputs, rows), summed over steps, and the steps."""

    def __init__(self, encoder: TabNetEncoder, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.encoder, shape = encoder, encoder.shape
        width = shape.n_d + shape.n_a
        self.shared = shared_layers(shape.n_d, width, shape, generator)
        self.transformers = nn.ModuleList(
            FeatureTransformer(shape.n_d, width, shape, generator) for _ in range(shape.n_steps)
        )
        self.head = nn.ModuleList(
            MemberLinear(shape.n_members, width, outputs, generator) for _ in range(shape.n_steps)
        )

    def forward(self, inputs: Tensor, hidden: Tensor) -> tuple[Tensor, StepOutputs]:
        steps = self.encoder(inputs, hidden)
        decoder = zip(self.transformers, self.head, steps.decisions, strict=True)
        parts = [
            head(transformer(decision, self.shared)) for transformer, head, decision in decoder
        ]
        return sum(parts[1:], parts[0]), steps
