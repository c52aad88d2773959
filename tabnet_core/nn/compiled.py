"""Running the kernels: a network's weights in their layout, and members shared among threads."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from tabnet_core.nn.embeddings import CurveEmbedding
from tabnet_core.nn.kernel import BLOCK, Tile, Weights, Wiring, fill_logits
from tabnet_core.nn.kernel_gradient import Batch, Goal, Gradients, add_gradient
from tabnet_core.nn.lanes import TILE
from tabnet_core.nn.layers import LOG_SPAN
from tabnet_core.nn.tabnet import TabNet

_FEWEST_ROWS_A_THREAD = 512  # summed over its members

_tables: WeakKeyDictionary[CurveEmbedding, tuple[list[bytes], Tensor]] = WeakKeyDictionary()


class CompiledTabNet:
    """Computes what `network` does, from its weights as they are at each call."""

    def __init__(self, network: TabNet) -> None:
        encoder: Any = network.encoder
        self._network, self._shape, self._embedding = network, encoder.shape, encoder.embedding
        self._outputs = network.head.weight.shape[1]
        stacks = [[*encoder.shared, *each.own] for each in (encoder.start, *encoder.transformers)]
        # The linear layers behind each array of `Weights`, in its order.
        self._layers = (
            [stack[0] for stack in (stacks[:1] if self._shape.n_shared else stacks)],
            [layer for stack in stacks for layer in stack[1:]],
            [each.linear for each in encoder.attentive],
            [network.head],
        )
        self._wiring = Wiring(
            self._embedding.first_slot.numpy(),
            encoder.feature_of.numpy(),
            encoder.features,
            np.float32(self._shape.gamma),
            np.float32(self._shape.input_scale),
        )
        self._rooms: dict[int, tuple[Tile, Gradients]] = {}  # one a thread

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, inputs) → (rows, outputs): the members' mean probabilities, or value."""
        logits = self.logits(inputs)
        each = logits if self._outputs == 1 else softmax(logits, axis=1)
        return each.mean(axis=0).T[: len(inputs)]

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, inputs), or each member's own, → (members, outputs, rows followed by padding)."""
        weights, members = self._pack(_table_of(self._embedding)), self._shape.n_members
        tiles = _tiled(inputs if inputs.ndim == 3 else inputs[None])
        logits = np.empty((members, self._outputs, *tiles.shape[1:3]), np.float32)

        def work(m: int, tile: Tile, _: Gradients) -> None:
            fill_logits(tiles[m % len(tiles)], weights, m, self._wiring, tile, logits[m])

        self._for_each_member(work, weights, inputs.shape[-2])
        logits, top = logits.reshape(members, self._outputs, -1), self._network.log_ceiling
        return logits if top is None else np.exp(logits.clip(top - LOG_SPAN, top))

    def loss(
        self, inputs: Tensor, targets: Tensor, weights: Tensor, deviance: float, sparsity: float
    ) -> Tensor:
        """The mean loss of each member on its own rows. `inputs` is (members, rows, inputs).

        Its gradient is that of the whole objective: with `sparsity` times the masks' entropy, and
        with `deviance` times the deviance in the place of squared error, unless that is 0.
        """
        table, top = self._embedding.table(), self._network.log_ceiling or 0.0
        packed, share = self._pack(table.detach()), 1 / targets.numel()
        entropy = np.full(targets.shape, sparsity * share / self._shape.n_steps)
        arrays = (inputs.numpy(), targets.numpy(), weights.numpy() * share, entropy)
        batches = [Batch(*each) for each in zip(*map(_tiled, arrays), strict=True)]
        goal = Goal(self._outputs, float(deviance), top - LOG_SPAN, top)
        sums = Weights(np.zeros_like(packed.table), *map(_turned_zeros, packed[1:]))
        losses = np.zeros(len(batches))

        def work(m: int, tile: Tile, gradients: Gradients) -> None:
            losses[m] = add_gradient(
                batches[m], goal, packed, m, self._wiring, tile, gradients, sums
            )

        self._for_each_member(work, packed, targets.shape[1])
        layers = [layer for group in self._layers for layer in group]
        sources = [table, *(each for layer in layers for each in (layer.weight, layer.bias))]
        return _KnownGradient.apply(losses.sum(), self._unpack(sums), *sources)

    def _pack(self, table: Tensor) -> Weights:
        shape, (first, later, attentive, head) = self._shape, self._layers
        width, members, passes = shape.n_d + shape.n_a, shape.n_members, shape.n_steps + 1
        slots = table.numpy().reshape(len(table), members, -1).swapaxes(0, 1)
        packed = _matrices(later) if later else np.empty(0, np.float32)
        return Weights(
            table=np.ascontiguousarray(np.concatenate([slots, slots[:, -1:]], axis=1)),
            first=_matrices(first),
            later=packed.reshape(members, passes, len(later) // passes, 2 * width, width + 1),
            attentive=_matrices(attentive) * float(shape.score_scale),
            head=_matrices(head)[:, 0],
        )

    def _unpack(self, sums: Weights) -> list[np.ndarray]:
        """The gradients of the table, then those of each layer's weight and bias."""
        table = sums.table[:, :-1].swapaxes(0, 1)
        gradients = [table.reshape(len(table), -1)]
        sums.attentive[:] *= self._shape.score_scale
        for layers, turned in zip(self._layers, sums[1:], strict=True):
            blocks, columns = turned.shape[-3:-1]
            shape = (len(turned), len(layers), blocks * TILE, columns)
            matrices = turned.swapaxes(-1, -2).reshape(shape).swapaxes(0, 1)
            for layer, matrix in zip(layers, matrices, strict=True):
                outputs, inputs = layer.weight.shape[1:]
                gradients += [matrix[:, :outputs, :inputs], matrix[:, :outputs, -1:]]
        return gradients

    def _for_each_member(
        self, work: Callable[[int, Tile, Gradients], None], weights: Weights, rows: int
    ) -> None:
        members = self._shape.n_members
        threads = min(torch.get_num_threads(), members, members * rows // _FEWEST_ROWS_A_THREAD)

        def share(thread: int) -> None:
            if thread not in self._rooms:
                self._rooms[thread] = _room_for(weights)
            for member in range(thread, members, max(threads, 1)):
                work(member, *self._rooms[thread])

        with ThreadPoolExecutor(members) as pool:
            others = pool.map(share, range(1, threads))
            share(0)
            list(others)


class _KnownGradient(torch.autograd.Function):
    """A loss whose gradients with respect to `sources` are worked out already."""

    @staticmethod
    def forward(ctx: Any, loss: float, gradients: list[np.ndarray], *sources: Tensor) -> Tensor:
        ctx.gradients = gradients
        return sources[0].new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(torch.from_numpy(gradient * float(grad)) for gradient in ctx.gradients)


def _tiled(values: np.ndarray) -> np.ndarray:
    """(members, rows, …) → (members, tiles, TILE, …), filled up with zeros."""
    members, rows, *rest = values.shape
    count = max(-(-rows // TILE), 1)
    tiles = np.zeros((members, count * TILE, *rest), np.float32)
    tiles[:, :rows] = values
    return tiles.reshape(members, count, TILE, *rest)


def _room_for(weights: Weights) -> tuple[Tile, Gradients]:
    _, passes, later, both, _ = weights.later.shape
    inputs, features = weights.first.shape[3] - 1, weights.attentive.shape[2]
    outputs, decision = weights.head.shape[1], weights.head.shape[2] - 1
    layers = [(passes, later + 1, both), (passes, later + 1, both // 2)]
    masks = [(passes - 1, features), (passes - 1, features), (passes, features)]
    tile = _zeros([(passes, inputs), *layers, *masks, (decision,), (outputs,)])
    channels = (inputs, inputs, both, both // 2, features, features, decision, TILE)
    return Tile(*tile), Gradients(*_zeros([(count,) for count in channels]))


def _turned_zeros(matrices: np.ndarray) -> np.ndarray:
    *leading, outputs, columns = matrices.shape
    return _zeros([(*leading, -(-outputs // TILE), columns)])[0]


def _zeros(shapes: list[tuple[int, ...]]) -> list[np.ndarray]:
    """Arrays of these shapes with TILE lanes, each starting on a cache line."""
    ends = np.cumsum([math.prod(shape) * TILE for shape in shapes])
    memory = np.zeros(ends[-1] + TILE, np.float32)
    parts = np.split(memory[-memory.ctypes.data % 64 // 4 :], ends)
    return [part.reshape(*shape, TILE) for part, shape in zip(parts, shapes, strict=False)]


def _table_of(embedding: CurveEmbedding) -> Tensor:
    """Kept while the weights stay the same: computing it wakes torch's threads, which then spin
    on the cores that the kernel needs."""
    weights = [weight.detach().numpy().tobytes() for weight in embedding.parameters()]
    if embedding not in _tables or _tables[embedding][0] != weights:
        with torch.inference_mode():
            _tables[embedding] = weights, embedding.table()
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
