"""A trained network as a function of a table's codes, run in blocks of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tabnet_core.data.features import Features
from tabnet_core.nn.layers import block_rows
from tabnet_core.training.supervised import average_members

# Blocks are padded to a multiple of this, so that every row takes the same vectorised path and
# scores the same alone as in any batch.
_ALIGNMENT = 64
_ROWS_PLACED_AT_ONCE = 32 * 1024


def input_blocks(
    network: nn.Module, features: Features, codes: np.ndarray
) -> Iterator[tuple[slice, Tensor]]:
    """Each block's rows, and its inputs followed by rows of padding."""
    device, size = next(network.parameters()).device, block_rows(network)
    for outer in range(0, max(len(codes), 1), _ROWS_PLACED_AT_ONCE):
        inputs = torch.from_numpy(features.transform(codes[outer : outer + _ROWS_PLACED_AT_ONCE]))
        for inner, block in enumerate(inputs.to(device).split(size)):
            start = outer + inner * size
            padding = -len(block) % _ALIGNMENT if len(block) else _ALIGNMENT
            yield slice(start, start + len(block)), nn.functional.pad(block, (0, 0, 0, padding))


@dataclass(frozen=True)
class Predictor:
    """For a network that maps inputs to `(logits, extras)`."""

    network: nn.Module
    features: Features
    target_mean: float = 0.0
    target_spread: float = 1.0

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        """(rows, outputs): class probabilities, or one value in the target's units."""
        blocks = [
            average_members(logits)[: rows.stop - rows.start].cpu().numpy()
            for rows, logits, _ in self.passes(codes)
        ]
        return self.in_target_units(np.concatenate(blocks))

    def in_target_units(self, outputs: np.ndarray) -> np.ndarray:
        outputs = outputs.astype(float)
        if outputs.shape[1] == 1:
            return outputs * self.target_spread + self.target_mean
        return outputs / outputs.sum(axis=1, keepdims=True)

    def passes(self, codes: np.ndarray) -> Iterator[tuple[slice, Tensor, Any]]:
        """Each block's rows, logits and extras. The tensors still hold the padding, at the end."""
        for rows, inputs in input_blocks(self.network, self.features, codes):
            with torch.inference_mode():
                logits, extras = self.network(inputs)
            yield rows, logits, extras
