"""TabNet's forward pass, compiled by numba, for one member and one tile of rows at a time.

A tile's activations stay in the cache from embedding to logits. Each buffer is a flat
(channels, TILE), since fixed strides let the compiler vectorise the loops along the rows. Every
tile is full, so a row's result never depends on its place.

Importing this compiles it, or loads the machine code that an earlier import left on disk.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import float32, int64, types

TILE = 64
BLOCK = 4  # both sides of every weight matrix are a multiple of this

_ZERO, _ONE, _ROOT_HALF, _EIGHTH, _SATURATED = map(np.float32, (0, 1, 0.5**0.5, 1 / 8, 24))
_PADE_1, _PADE_2, _PADE_3 = map(np.float32, (1 / 2, 1 / 10, 1 / 120))

# No reference counting, since nothing here allocates.
_OPTIONS: Any = {"nogil": True, "_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
# Parts are never called from Python, and compile sooner without the wrappers for that.
_part = numba.njit(**_OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True})


class Weights(NamedTuple):
    """Members come first. A matrix is (outputs, inputs + 1): its last column is the bias."""

    table: np.ndarray  # (members, slots + 1, embedding width)
    first_slot: np.ndarray  # (features,)
    first: np.ndarray  # (members, 1 if shared else steps + 1, matrix): each first GLU layer
    later: np.ndarray  # (members, steps + 1, layers - 1, matrix)
    attentive: np.ndarray  # (members, steps, matrix), with the score scale multiplied in
    head: np.ndarray  # (members, matrix)
    gamma: np.float32
    input_scale: np.float32


class Scratch(NamedTuple):
    features: np.ndarray
    masked: np.ndarray
    both: np.ndarray  # a GLU's values, then its gates
    hidden: np.ndarray  # d, then a
    decision: np.ndarray
    mask: np.ndarray
    prior: np.ndarray
    tallies: np.ndarray  # three channels for sparsemax


@_part
def _fill(buffer: np.ndarray, value: np.float32) -> None:
    for k in range(len(buffer)):
        buffer[k] = value


@_part
def _linear(matrix: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    """Four outputs from four inputs a pass, so that arithmetic outweighs loads and stores.

    The sums are written out without `+=`, so that each is one chain of fused multiply-adds.
    """
    inputs = matrix.shape[1] - 1
    for o in range(len(matrix)):
        _fill(out[o * TILE : (o + 1) * TILE], matrix[o, inputs])
    for o in range(0, len(matrix), BLOCK):
        a, b, c, d = matrix[o], matrix[o + 1], matrix[o + 2], matrix[o + 3]
        for i in range(0, inputs, BLOCK):
            a0, a1, a2, a3 = a[i], a[i + 1], a[i + 2], a[i + 3]
            b0, b1, b2, b3 = b[i], b[i + 1], b[i + 2], b[i + 3]
            c0, c1, c2, c3 = c[i], c[i + 1], c[i + 2], c[i + 3]
            d0, d1, d2, d3 = d[i], d[i + 1], d[i + 2], d[i + 3]
            u, v = x[i * TILE :], out[o * TILE :]
            for j in range(TILE):
                p, q, r, s = u[j], u[TILE + j], u[2 * TILE + j], u[3 * TILE + j]
                v[j] = v[j] + a0 * p + a1 * q + a2 * r + a3 * s
                v[TILE + j] = v[TILE + j] + b0 * p + b1 * q + b2 * r + b3 * s
                v[2 * TILE + j] = v[2 * TILE + j] + c0 * p + c1 * q + c2 * r + c3 * s
                v[3 * TILE + j] = v[3 * TILE + j] + d0 * p + d1 * q + d2 * r + d3 * s


@_part
def _glu(both: np.ndarray, hidden: np.ndarray, scale: np.float32) -> None:
    """Adds the gated values to `hidden`, and scales the sum.

    numba cannot vectorise exp. The sigmoid comes from the Padé approximant exp(y) ≈ P(y) / P(−y)
    at an eighth of the gate, squared three times, which is as exact as float32.
    """
    gates = both[len(hidden) :]
    for k in range(len(hidden)):
        y = min(max(gates[k], -_SATURATED), _SATURATED) * _EIGHTH
        even, odd = _ONE + _PADE_2 * y * y, y * (_PADE_1 + _PADE_3 * y * y)
        up, down = even + odd, even - odd
        for _ in range(3):
            up, down = up * up, down * down
        hidden[k] = (hidden[k] + both[k] * up / (up + down)) * scale


@_part
def _sparsemax(z: np.ndarray, features: int, tallies: np.ndarray) -> None:
    """In place, by Michelot's method, as in `sparsemax.py`."""
    threshold, total, count = tallies[:TILE], tallies[TILE : 2 * TILE], tallies[2 * TILE :]
    _fill(total, np.float32(-np.inf))
    for f in range(features):
        scores = z[f * TILE :]
        for j in range(TILE):
            total[j] = max(total[j], scores[j])
    for f in range(features):
        scores = z[f * TILE :]
        for j in range(TILE):
            scores[j] -= total[j]
    _fill(threshold, -_ONE)
    for _ in range(features):
        _fill(tallies[TILE:], _ZERO)
        for f in range(features):
            scores = z[f * TILE :]
            for j in range(TILE):
                kept = np.float32(scores[j] > threshold[j])
                total[j] += kept * scores[j]
                count[j] += kept
        moved = 0
        for j in range(TILE):
            raised = (total[j] - _ONE) / count[j]
            moved += raised > threshold[j]
            threshold[j] = max(threshold[j], raised)
        if not moved:
            break
    for f in range(features):
        scores = z[f * TILE :]
        for j in range(TILE):
            scores[j] = max(scores[j] - threshold[j], _ZERO)


@_part
def _embed(inputs: np.ndarray, table: np.ndarray, first_slot: np.ndarray, out: np.ndarray) -> None:
    width = table.shape[1]
    for f in range(len(first_slot)):
        for j in range(TILE):
            whole = int(inputs[j, f])
            between = inputs[j, f] - np.float32(whole)
            # Nothing checks an index here, and a model file could hold any slot.
            slot = min(max(first_slot[f] + whole, 0), len(table) - 2)
            for c in range(width):
                below = table[slot, c]
                out[(f * width + c) * TILE + j] = below + between * (table[slot + 1, c] - below)


@_part
def _attend(matrix: np.ndarray, weights: Weights, scratch: Scratch) -> None:
    """From the attention half of `hidden` to the masked features and the next prior."""
    features, width = len(weights.first_slot), weights.table.shape[2]
    mask, prior = scratch.mask, scratch.prior
    _linear(matrix, scratch.hidden[len(scratch.decision) :], mask)
    for k in range(len(mask)):
        mask[k] *= prior[k]
    _sparsemax(mask, features, scratch.tallies)
    for k in range(len(mask)):
        prior[k] *= weights.gamma - mask[k]
    for channel in range(features * width):
        entries = mask[channel // width * TILE :]
        whole, masked = scratch.features[channel * TILE :], scratch.masked[channel * TILE :]
        for j in range(TILE):
            masked[j] = entries[j] * weights.input_scale * whole[j]


_3D, _4D, _5D = (types.Array(float32, dimensions, "C") for dimensions in (3, 4, 5))
_WEIGHTS = types.NamedTuple((_3D, int64[::1], _4D, _5D, _4D, _3D, float32, float32), Weights)
_SCRATCH = types.NamedUniTuple(float32[::1], len(Scratch._fields), Scratch)


@numba.njit((_3D, _WEIGHTS, _SCRATCH, _3D), cache=True, **_OPTIONS)
def fill_logits(inputs: np.ndarray, weights: Weights, scratch: Scratch, out: np.ndarray) -> None:
    """`inputs` is (tiles, TILE, features) and `out` is (tiles, members, outputs × TILE)."""
    hidden, both, decision = scratch.hidden, scratch.both, scratch.decision
    for member in range(len(weights.table)):
        first, later = weights.first[member], weights.later[member]
        for tile in range(len(inputs)):
            _embed(inputs[tile], weights.table[member], weights.first_slot, scratch.features)
            _fill(scratch.prior, _ONE)
            _fill(decision, _ZERO)
            for step in range(len(later)):  # step 0 only starts the attention
                if step:
                    _attend(weights.attentive[member, step - 1], weights, scratch)
                source = scratch.masked if step else scratch.features
                _linear(first[step % len(first)], source, both)
                _fill(hidden, _ZERO)
                _glu(both, hidden, _ONE)
                for layer in range(later.shape[1]):
                    _linear(later[step, layer], hidden, both)
                    _glu(both, hidden, _ROOT_HALF)
                if step:
                    for k in range(len(decision)):
                        decision[k] += max(hidden[k], _ZERO)
            _linear(weights.head[member], decision, out[tile, member])
