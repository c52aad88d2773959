"""Predicting with `kernel.py`: a network's weights in its layout, and rows shared among threads."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.special import softmax

from tabnet_core.nn.embeddings import CurveEmbedding
from tabnet_core.nn.kernel import BLOCK, TILE, Scratch, Weights, fill_logits
from tabnet_core.nn.tabnet import TabNet

_FEWEST_TILES_A_THREAD = 4

_tables: WeakKeyDictionary[CurveEmbedding, tuple[list[bytes], np.ndarray]] = WeakKeyDictionary()


class CompiledTabNet:
    """The network's logits, from a copy of its weights as they are now."""

    def __init__(self, network: TabNet) -> None:
        self._weights, self._outputs = _pack(network), network.head.weight.shape[1]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, features) → (rows, outputs): the members' mean probabilities, or value."""
        logits = self.logits(inputs)
        each = logits if self._outputs == 1 else softmax(logits, axis=1)
        return each.mean(axis=0).T[: len(inputs)]

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, features) → (members, outputs, rows followed by padding)."""
        members, outputs, _ = self._weights.head.shape
        count = max(-(-len(inputs) // TILE), 1)
        tiles = np.zeros((count, TILE, inputs.shape[1]), np.float32)
        tiles.reshape(count * TILE, -1)[: len(inputs)] = inputs
        logits = np.empty((count, members, outputs * TILE), np.float32)

        def work(first: int, last: int) -> None:
            fill_logits(tiles[first:last], self._weights, self._scratch(), logits[first:last])

        threads = max(min(torch.get_num_threads(), count // _FEWEST_TILES_A_THREAD), 1)
        edges = [count * thread // threads for thread in range(threads + 1)]
        with ThreadPoolExecutor(threads) as pool:
            others = pool.map(work, edges[1:-1], edges[2:])
            work(*edges[:2])
            list(others)
        by_tile = logits.reshape(count, members, outputs, TILE)[:, :, : self._outputs]
        return by_tile.transpose(1, 2, 0, 3).reshape(members, self._outputs, -1)

    def _scratch(self) -> Scratch:
        weights = self._weights
        both, inputs = weights.first.shape[2], weights.first.shape[3] - 1
        decision, features = weights.head.shape[2] - 1, weights.attentive.shape[2]
        channels = (inputs, inputs, both, both // 2, decision, features, features, 3)
        # torch starts its memory on a cache line, which NumPy does not. NumPy fills it, since
        # that wakes no threads.
        memory = torch.empty(sum(channels) * TILE, dtype=torch.float32, device="cpu").numpy()
        memory[:] = 0
        return Scratch(*np.split(memory, np.cumsum(channels[:-1]) * TILE))


def _pack(network: TabNet) -> Weights:
    encoder: Any = network.encoder
    shape, embedding = encoder.shape, encoder.embedding
    stacks = [[*encoder.shared, *each.own] for each in (encoder.start, *encoder.transformers)]
    width = shape.n_d + shape.n_a
    later = np.empty(
        (shape.n_members, len(stacks), len(stacks[0]) - 1, 2 * width, width + 1), np.float32
    )
    for step, stack in enumerate(stacks):
        if len(stack) > 1:
            later[:, step] = _matrices(stack[1:])
    return Weights(
        table=_table_of(embedding),
        first_slot=embedding.first_slot.numpy(),
        first=_matrices([stack[0] for stack in (stacks[:1] if shape.n_shared else stacks)]),
        later=later,
        attentive=_matrices([each.linear for each in encoder.attentive]) * float(shape.score_scale),
        head=_matrices([network.head])[:, 0],
        gamma=np.float32(shape.gamma),
        input_scale=np.float32(shape.input_scale),
    )


def _table_of(embedding: CurveEmbedding) -> np.ndarray:
    """Kept while the weights stay the same: computing it wakes torch's threads, which then spin
    on the cores that the kernel needs."""
    weights = [weight.detach().numpy().tobytes() for weight in embedding.parameters()]
    if embedding not in _tables or _tables[embedding][0] != weights:
        with torch.inference_mode():
            slots = embedding.table().numpy().reshape(-1, embedding.members, embedding.width)
        _tables[embedding] = weights, np.concatenate([slots, slots[-1:]]).swapaxes(0, 1).copy()
    return _tables[embedding][1]


def _matrices(layers: list[Any]) -> np.ndarray:
    """Linear layers of one shape as (members, layers, outputs, inputs + 1), padded with zeros."""
    members, outputs, inputs = layers[0].weight.shape
    padded = (outputs + -outputs % BLOCK, inputs + -inputs % BLOCK + 1)
    matrices = np.zeros((members, len(layers), *padded), np.float32)
    for position, layer in enumerate(layers):
        matrices[:, position, :outputs, :inputs] = layer.weight.detach().numpy()
        matrices[:, position, :outputs, -1:] = layer.bias.detach().numpy()
    return matrices
