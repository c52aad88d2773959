"""A TabNet whose steps open a few columns each, and see nothing of the columns still unopened."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from tabnet_core.nn.blocks import (
    Architecture,
    AttentiveTransformer,
    FeatureTransformer,
    shared_layers,
)
from tabnet_core.nn.embeddings import interpolate
from tabnet_core.nn.layers import MemberLinear, link

EMBEDDING_WIDTH = 6

_MANY_CLASSES = 8
# Attention has a far noisier target than the prediction. A quiet input makes it learn more slowly.
_ATTENTION_INPUT_SCALE = 0.25
_TIE_BREAK = 1e-4


@dataclass(frozen=True)
class StepwiseOutputs:
    """What each step computed. The features are the network's candidates."""

    scores: Tensor  # (steps, features, rows): the gain that the step expected from each
    opened: Tensor  # (steps, features, rows): 1 where this step or an earlier one opened it
    logits: Tensor  # (steps, outputs, rows), from the decisions summed so far


class StepwiseTabNet(nn.Module):
    """Inputs (rows, inputs) → the steps. Step i opens `sizes[i]` of the `candidates`.

    The buffers are set before training, and saved with the weights.
    """

    inputs: Tensor  # the positions of the candidates' inputs
    feature_of: Tensor  # the candidate that each of those belongs to
    first_slot: Tensor
    table: Tensor  # (slots, EMBEDDING_WIDTH), laid out as the ensemble's embedding is
    first_scores: Tensor  # (features,): the first step sees no cell, so these hold for all rows
    likeness: Tensor  # (features, features): the share of one's effect that another repeats
    importance: Tensor  # (features,): the ensemble's mean attention

    def __init__(
        self,
        sizes: list[int],
        candidates: list[int],
        feature_of: list[int],
        slots: list[int],
        shape: Architecture,
        outputs: int,
        log_ceiling: float | None,
        generator: torch.Generator,
    ) -> None:
        """`feature_of` and `slots` give the mask entry and the number of slots of every input."""
        super().__init__()
        self.sizes, self.candidates, self.log_ceiling = sizes, candidates, log_ceiling
        self.slots, self.sums_logarithms = slots, outputs > 1 or log_ceiling is not None
        inputs = [i for i, feature in enumerate(feature_of) if feature in candidates]
        fixed = {
            "inputs": inputs,
            "feature_of": [candidates.index(feature_of[i]) for i in inputs],
            "first_slot": [sum(slots[:i]) for i in inputs],
        }
        for name, values in fixed.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)
        features, channels = len(candidates), len(inputs) * EMBEDDING_WIDTH
        learned = {
            "table": (sum(slots), EMBEDDING_WIDTH),
            "first_scores": (features,),
            "likeness": (features, features),
            "importance": (features,),
        }
        for name, size in learned.items():
            self.register_buffer(name, torch.zeros(size))

        width = 64 if outputs >= _MANY_CLASSES else 32
        shape = replace(shape, n_members=1, n_a=width, n_shared=1, n_independent=1)
        shape = replace(shape, virtual_batch_size=None, score_scale=1.0, attention_gain=0.01)
        # Only a few inputs are open at a time, so the first layer starts as if there were four.
        self.shared = shared_layers(channels, width, shape, generator, (len(inputs) / 4) ** 0.5)
        self.transformers = nn.ModuleList(
            FeatureTransformer(channels, width, shape, generator) for _ in sizes
        )
        self.attentive = nn.ModuleList(
            AttentiveTransformer(features, shape, generator) for _ in sizes[1:]
        )
        self.head = MemberLinear(1, width, outputs, generator, gain=0.3)

    @property
    def start(self) -> Tensor:
        """(1, outputs, 1): the logits before the first step."""
        assert self.head.bias is not None
        return self.head.bias

    def embed(self, inputs: Tensor) -> Tensor:
        """(rows, all inputs) → (rows, the candidates' inputs, EMBEDDING_WIDTH)."""
        positions = inputs.index_select(1, self.inputs)
        slots = positions.long() + self.first_slot
        above = (slots + 1).clamp_(max=len(self.table) - 1)
        return interpolate(self.table, slots, above, positions).view(*slots.shape, -1)

    def forward(self, embedded: Tensor) -> StepwiseOutputs:
        """From what `embed` gives."""
        cells = embedded.permute(1, 2, 0).contiguous()  # (inputs, width, rows)
        scores = [self.first_scores[:, None].expand(-1, len(embedded))]
        opened, decisions = [torch.zeros_like(scores[0])], []
        for step, transformer in enumerate(self.transformers):
            opened.append(self._open(scores[-1].detach(), opened[-1], self.sizes[step]))
            masked = cells * opened[-1].index_select(0, self.feature_of).unsqueeze(1)
            hidden = transformer(masked.flatten(0, 1)[None], self.shared)
            decisions.append(hidden.relu())
            if step < len(self.attentive):
                scores.append(self.attentive[step](hidden * _ATTENTION_INPUT_SCALE)[0])
        so_far = torch.cat(decisions).cumsum(0)
        logits = self.head.weight @ so_far + self.start
        return StepwiseOutputs(torch.stack(scores), torch.stack(opened[1:]), logits)

    def predictions(self, logits: Tensor) -> Tensor:
        """Probabilities or values, in the shape of `logits`."""
        return link(logits, self.log_ceiling) if logits.shape[1] == 1 else logits.softmax(1)

    def _open(self, scores: Tensor, opened: Tensor, count: int) -> Tensor:
        """`opened`, with the `count` best of the others. Each pick marks down its own twins."""
        # Where nothing promises a gain, the order of the first step holds.
        worth = scores.clamp(min=0) + _TIE_BREAK * self.first_scores[:, None]
        for left in reversed(range(count)):
            best = (worth * (1 - opened) - opened).max(0).indices
            opened = opened.scatter(0, best[None], 1.0)
            if left:
                worth = worth * (1 - self.likeness.index_select(1, best))
        return opened
