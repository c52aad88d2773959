"""The backward pass of `kernel.py`: one member's loss on its batch, and the gradient of that."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64, types, uintp

from tabnet_core.nn import kernel
from tabnet_core.nn.kernel import ROOT_HALF, Tile, Weights, Wiring, add_product, fill, floats, part
from tabnet_core.nn.lanes import TILE, lanes, spread, sqrt


class Batch(NamedTuple):
    inputs: np.ndarray  # (tiles, TILE, inputs)
    targets: np.ndarray  # (tiles, TILE)
    weights: np.ndarray  # (tiles, TILE): each row's share of the loss
    sparsity: np.ndarray  # (tiles, TILE): what multiplies the entropy of each of a row's masks


class Goal(NamedTuple):
    outputs: int
    deviance_weight: float  # 0 unless the steps add up to a logarithm
    log_floor: float
    log_ceiling: float


class Gradients(NamedTuple):
    """The loss's gradient with respect to the activations in hand, each (channels, TILE)."""

    embedded: np.ndarray
    masked: np.ndarray
    both: np.ndarray
    hidden: np.ndarray
    mask: np.ndarray
    prior: np.ndarray
    decision: np.ndarray
    turned: np.ndarray  # (TILE, TILE): room to transpose a block of them


@part
def _loss(logits: np.ndarray, goal: Goal, y: np.ndarray, w: np.ndarray) -> float:
    """As in `training/supervised.py`. The logits give way to their gradients."""
    total = 0.0
    for j in range(TILE):
        z = logits[: goal.outputs, j]
        if goal.outputs > 1:
            best, norm, label = z[0], 0.0, int(y[j])
            for o in range(len(z)):
                best = max(best, z[o])
            loss = best - z[label]
            for o in range(len(z)):
                z[o] = math.exp(z[o] - best)
                norm += z[o]
            loss += math.log(norm)
            for o in range(len(z)):
                z[o] = w[j] * (z[o] / norm - (o == label))
        elif goal.deviance_weight:
            mean = math.exp(min(max(z[0], goal.log_floor), goal.log_ceiling))
            loss = (mean - y[j]) ** 2
            z[0] = 2 * w[j] * goal.deviance_weight * (mean - y[j]) / math.sqrt(mean)
        else:
            loss = (z[0] - y[j]) ** 2
            z[0] = 2 * w[j] * (z[0] - y[j])
        total += w[j] * loss
    return total


@part
def _linear(
    matrix: np.ndarray, x: np.ndarray, out: np.ndarray, into_x: Any, into: np.ndarray, turned: Any
) -> None:
    """From the gradients `out` of a layer's outputs, add to those of its input `x` and its matrix.

    `into` is (blocks, inputs + 1, TILE), with a block's outputs in the lanes.
    """
    add_product(matrix.T, lanes(out), into_x)
    for block in range(len(into)):
        outputs, sums = out[block * TILE : (block + 1) * TILE], lanes(into)[block]
        for o in range(uintp(len(outputs))):
            for j in range(TILE):
                turned[j, o] = outputs[o, j]
        add_product(x, lanes(turned), sums[: len(x)])
        for j in range(TILE):
            sums[len(x)] += lanes(turned)[j]


@part
def _glu(both: Any, hidden: Any, into: Any, scale: float) -> None:
    width = len(hidden)
    for k in range(width):
        hidden[k] *= scale
        into[k] = hidden[k] * both[width + k]
        into[width + k] = hidden[k] * both[k] * (1.0 - both[width + k])


@part
def _log(x: Any) -> Any:
    """From the series of artanh at the sixteenth root: within .001 from 1e-4 to 1."""
    root = sqrt(sqrt(sqrt(sqrt(x))))
    t = (root - 1.0) / (root + 1.0)
    return 32.0 * t * (1.0 + t * t * (1 / 3 + t * t * 0.2))


@part
def _attend(step: int, width: int, sparsity: Any, wiring: Wiring, tile: Tile, d: Gradients) -> None:
    """From the gradients of a step's masked inputs to those of its scores, left in `d.mask`."""
    mask, prior = lanes(tile.masks)[step], lanes(tile.priors)[step]
    scores, whole = lanes(tile.scores)[step], lanes(tile.masked)[0]
    d_mask, d_prior, d_masked = lanes(d.mask), lanes(d.prior), lanes(d.masked)
    for f in range(wiring.features):
        d_mask[f] = 0.0 - sparsity * _log(mask[f]) - d_prior[f] * prior[f]
    for i in range(len(wiring.feature_of)):
        f, total = wiring.feature_of[i], spread(0.0)
        for channel in range(i * width, (i + 1) * width):
            total += d_masked[channel] * whole[channel]
            lanes(d.embedded)[channel] += d_masked[channel] * (mask[f] * wiring.input_scale)
        d_mask[f] += total * wiring.input_scale
    total = count = spread(0.0)
    for f in range(wiring.features):
        total += (mask[f] > 0.0) * d_mask[f]
        count += mask[f] > 0.0
    mean = total / count
    for f in range(wiring.features):
        gradient = (mask[f] > 0.0) * (d_mask[f] - mean)
        d_prior[f] = d_prior[f] * (wiring.gamma - mask[f]) + gradient * scores[f]
        d_mask[f] = gradient * prior[f]


@part
def _embed(inputs: np.ndarray, first_slot: np.ndarray, out: np.ndarray, into: np.ndarray) -> None:
    width = into.shape[1]
    for i in range(len(first_slot)):
        for j in range(TILE):
            slot, between = kernel.locate(inputs[j, i], first_slot[i], len(into))
            below, above, cell = into[slot], into[slot + 1], out[i * width :]
            for c in range(uintp(width)):  # type: ignore[call-overload]
                below[c] += cell[c, j] - between * cell[c, j]
                above[c] += between * cell[c, j]


@part
def _transformer(step: int, w: Weights, m: int, tile: Tile, d: Gradients, into: Weights) -> None:
    """From the gradients in `d.hidden` to those of the step's inputs."""
    hidden, both = lanes(d.hidden), lanes(tile.both)[step]
    for layer in range(w.later.shape[2] - 1, -1, -1):
        _glu(both[layer + 1], hidden, lanes(d.both), ROOT_HALF)
        matrix, sums = w.later[m, step, layer], into.later[m, step, layer]
        _linear(matrix, tile.hidden[step, layer], d.both, hidden, sums, d.turned)
    _glu(both[0], hidden, lanes(d.both), 1.0)
    fill(lanes(d.masked), 0.0)
    which, inputs = step % w.first.shape[1], lanes(d.masked if step else d.embedded)
    _linear(w.first[m, which], tile.masked[step], d.both, inputs, into.first[m, which], d.turned)


@kernel.cached(
    types.NamedTuple(floats(3, 2, 2, 2), Batch),
    types.NamedTuple((int64, float64, float64, float64), Goal),
    kernel.WEIGHTS,
    int64,
    kernel.WIRING,
    kernel.ACTIVATIONS,
    types.NamedUniTuple(floats(2)[0], len(Gradients._fields), Gradients),
    types.NamedTuple(floats(3, 5, 6, 5, 4), Weights),
)
def add_gradient(
    batch: Batch,
    goal: Goal,
    w: Weights,
    m: int,
    wiring: Wiring,
    tile: Tile,
    d: Gradients,
    into: Weights,
) -> float:
    """Adds member `m`'s gradient to `into`, and returns its loss without the sparsity term."""
    hidden, decision, loss = lanes(d.hidden), lanes(d.decision), 0.0
    steps, n_d, width = len(tile.scores), len(decision), w.table.shape[2]
    for t in range(len(batch.inputs)):
        kernel.forward(batch.inputs[t], w, m, wiring, tile)
        loss += _loss(tile.logits, goal, batch.targets[t], batch.weights[t])
        for gradients in (d.decision, d.prior, d.embedded):
            fill(lanes(gradients), 0.0)
        _linear(w.head[m], tile.decision, tile.logits, decision, into.head[m], d.turned)
        for step in range(steps, -1, -1):
            output = tile.hidden[step, -1]
            fill(hidden, 0.0)
            if step < steps:
                _attend(step, width, lanes(batch.sparsity)[t], wiring, tile, d)
                sums = into.attentive[m, step]
                _linear(w.attentive[m, step], output[n_d:], d.mask, hidden[n_d:], sums, d.turned)
            for k in range(n_d if step else 0):
                hidden[k] = decision[k] * (lanes(output)[k] > 0.0)
            _transformer(step, w, m, tile, d, into)
        _embed(batch.inputs[t], wiring.first_slot, d.embedded, into.table[m])
    return loss
