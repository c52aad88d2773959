"""TabNet's forward pass, compiled by numba, for one member and one tile of rows at a time.

A tile's activations stay in the cache from embedding to logits, where `kernel_gradient.py` finds
them. Every tile is full, so a row's result never depends on its place.

Importing this compiles it, or loads the machine code that an earlier import left on disk.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import float32, int64, types, uintp

from tabnet_core.nn.lanes import TILE, any_positive, lanes, spread

BLOCK = 4  # both sides of every weight matrix are a multiple of this
ROOT_HALF = 0.5**0.5

# No reference counting, since nothing here allocates.
OPTIONS: Any = {"nogil": True, "_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
# Parts are never called from Python, and compile sooner without the wrappers for that.
part = numba.njit(**OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True})


def cached(*signature: Any) -> Callable[[Any], Any]:
    """Compiles a kernel that Python calls, and keeps its machine code on disk.

    numba renews that only when the kernel's own file changes. So the name under which it is kept
    includes a checksum of the files that all kernels are built from.
    """
    sources = (Path(__file__).with_name(name).read_bytes() for name in ("kernel.py", "lanes.py"))
    checksum = zlib.crc32(b"".join(sources))

    def compile_kernel(function: Any) -> Any:
        function.__qualname__ += f"_{checksum:08x}"
        return numba.njit(signature, cache=True, **OPTIONS)(function)

    return compile_kernel


class Weights(NamedTuple):
    """Members come first. A matrix is (outputs, inputs + 1): its last column is the bias."""

    table: np.ndarray  # (members, slots + 1, embedding width)
    first: np.ndarray  # (members, 1 if shared else steps + 1, matrix): each first GLU layer
    later: np.ndarray  # (members, steps + 1, layers - 1, matrix)
    attentive: np.ndarray  # (members, steps, matrix), with the score scale multiplied in
    head: np.ndarray  # (members, matrix)


class Wiring(NamedTuple):
    first_slot: np.ndarray  # (inputs,)
    feature_of: np.ndarray  # (inputs,): the mask entry of each
    features: int
    gamma: np.float32
    input_scale: np.float32


class Tile(NamedTuple):
    """Activations, each ending in (channels, TILE). Step 0 only starts the attention."""

    masked: np.ndarray  # (steps + 1, …): the embedded inputs, then as each step masks them
    both: np.ndarray  # (steps + 1, layers, …): a GLU's gated values, then its gates
    hidden: np.ndarray  # (steps + 1, layers, …): d, then a
    scores: np.ndarray  # (steps, …)
    masks: np.ndarray  # (steps, …)
    priors: np.ndarray  # (steps + 1, …)
    decision: np.ndarray
    logits: np.ndarray


@part
def fill(channels: Any, value: float) -> None:
    for k in range(len(channels)):
        channels[k] = spread(value)


@part
def add_product(matrix: np.ndarray, x: Any, out: Any) -> None:
    """`out += matrix @ x`, four outputs a pass, so that arithmetic outweighs loads and stores."""
    for block in range(uintp(len(out) // BLOCK)):
        o = BLOCK * int64(block)
        a, b, c, d = out[o], out[o + 1], out[o + 2], out[o + 3]
        wa, wb, wc, wd = matrix[o], matrix[o + 1], matrix[o + 2], matrix[o + 3]
        for i in range(uintp(len(x))):
            a += wa[i] * x[i]
            b += wb[i] * x[i]
            c += wc[i] * x[i]
            d += wd[i] * x[i]
        out[o], out[o + 1], out[o + 2], out[o + 3] = a, b, c, d


@part
def _linear(matrix: np.ndarray, x: Any, out: Any) -> None:
    for o in range(len(out)):
        out[o] = spread(matrix[o, len(x)])
    add_product(matrix, x, out)


@part
def _glu(both: Any, before: Any, hidden: Any, is_first: bool) -> None:
    """There is no vector exp. The sigmoid comes from the Padé approximant exp(y) ≈ P(y) / P(−y)
    at an eighth of the gate, squared three times, which is as exact as float32."""
    gates = both[len(hidden) :]
    for k in range(len(hidden)):
        y = min(max(gates[k], -24.0), 24.0) * 0.125
        even, odd = 1.0 + 0.1 * y * y, y * (0.5 + (1 / 120) * y * y)
        up, down = even + odd, even - odd
        for _ in range(3):
            up, down = up * up, down * down
        both[k], gates[k] = both[k] * up / (up + down), up / (up + down)
        hidden[k] = both[k] if is_first else (before[k] + both[k]) * ROOT_HALF


@part
def _sparsemax(z: Any) -> None:
    """In place, by Michelot's method, as in `sparsemax.py`."""
    best, threshold = z[0], spread(-1.0)
    for f in range(len(z)):
        best = max(best, z[f])
    for f in range(len(z)):
        z[f] -= best
    for _ in range(len(z)):
        total = count = spread(0.0)
        for f in range(len(z)):
            kept = z[f] > threshold
            total += kept * z[f]
            count += kept
        raised = (total - 1.0) / count
        if not any_positive(raised - threshold):
            break
        threshold = max(threshold, raised)
    for f in range(len(z)):
        z[f] = max(z[f] - threshold, 0.0)


@part
def locate(position: np.float32, first_slot: int, slots: int) -> tuple[int, np.float32]:
    """The slot below an input, and how far the input is on the way to the next."""
    whole = int(position)
    # Nothing checks an index here, and a model file could hold any slot.
    return min(max(first_slot + whole, 0), slots - 2), position - np.float32(whole)


@part
def _embed(inputs: np.ndarray, table: np.ndarray, first_slot: np.ndarray, out: np.ndarray) -> None:
    width = table.shape[1]
    for i in range(len(first_slot)):
        for j in range(TILE):
            slot, between = locate(inputs[j, i], first_slot[i], len(table))
            below, above, cell = table[slot], table[slot + 1], out[i * width :]
            for c in range(uintp(width)):  # type: ignore[call-overload]
                cell[c, j] = below[c] + between * (above[c] - below[c])


@part
def _attend(step: int, width: int, wiring: Wiring, tile: Tile) -> None:
    """From a step's scores to its mask, its masked inputs and the next prior."""
    scores, mask, priors = lanes(tile.scores)[step], lanes(tile.masks)[step], lanes(tile.priors)
    whole, masked = lanes(tile.masked)[0], lanes(tile.masked)[step + 1]
    for f in range(wiring.features):
        mask[f] = scores[f] * priors[step, f]
    _sparsemax(mask[: wiring.features])
    for f in range(wiring.features):
        priors[step + 1, f] = priors[step, f] * (wiring.gamma - mask[f])
    for i in range(len(wiring.feature_of)):
        entry = mask[wiring.feature_of[i]] * wiring.input_scale
        for channel in range(i * width, (i + 1) * width):
            masked[channel] = entry * whole[channel]


@part
def forward(inputs: np.ndarray, weights: Weights, member: int, wiring: Wiring, tile: Tile) -> None:
    """Fills `tile` from `inputs`, which is (TILE, inputs)."""
    first, later = weights.first[member], weights.later[member]
    both, hidden, decision = lanes(tile.both), lanes(tile.hidden), lanes(tile.decision)
    _embed(inputs, weights.table[member], wiring.first_slot, tile.masked[0])
    fill(lanes(tile.priors)[0], 1.0)
    fill(decision, 0.0)
    for step in range(len(later)):
        x = lanes(tile.masked)[step]
        for layer in range(later.shape[1] + 1):
            matrix = later[step, layer - 1] if layer else first[step % len(first)]
            _linear(matrix, x, both[step, layer])
            _glu(both[step, layer], x, hidden[step, layer], layer == 0)
            x = hidden[step, layer]
        if step:
            for k in range(len(decision)):
                decision[k] += max(x[k], 0.0)
        if step < len(tile.scores):
            _linear(weights.attentive[member, step], x[len(decision) :], lanes(tile.scores)[step])
            _attend(step, weights.table.shape[2], wiring, tile)
    _linear(weights.head[member], decision, lanes(tile.logits))


def floats(*dimensions: int) -> list[types.Array]:
    return [types.Array(float32, each, "C") for each in dimensions]


WEIGHTS = types.NamedTuple(floats(3, 4, 5, 4, 3), Weights)
WIRING = types.NamedTuple((int64[::1], int64[::1], int64, float32, float32), Wiring)
ACTIVATIONS = types.NamedTuple(floats(3, 4, 4, 3, 3, 3, 2, 2), Tile)


@cached(*floats(3), WEIGHTS, int64, WIRING, ACTIVATIONS, *floats(3))
def fill_logits(
    inputs: np.ndarray, weights: Weights, member: int, wiring: Wiring, tile: Tile, out: np.ndarray
) -> None:
    """`inputs` is (tiles, TILE, inputs) and `out` is (outputs, tiles, TILE)."""
    for t in range(len(inputs)):
        forward(inputs[t], weights, member, wiring, tile)
        for o in range(len(out)):
            lanes(out)[o, t] = lanes(tile.logits)[o]
