"""The ensemble teaches the stepwise network what to predict, and which column to open next.

A column is worth opening as far as its effect on the ensemble's prediction goes with the error
that is left. Its effect is measured in two ways. Alone, it is the mean prediction given the cell.
In its row, it is the change when the cell is replaced, which also sees a switch or an XOR.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tabnet_core.nn.stepwise import EMBEDDING_WIDTH, StepwiseTabNet
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.held_out import member_outputs

_SWAPPED_SHARE = 0.25  # of the cells of a copied row
_MOST_WATCHED_CLASSES = 32
_ROWS_AT_ONCE = 2048
_SHARE_ALONE = 0.6  # of an effect. The effect alone varies less from seed to seed
_FIRST_DISCOUNT = 0.7  # so that an interaction must be clear to decide the first step
_DAMPING = 0.3  # of large errors, so that a few rows do not choose the path for all
_STEERING, _ROWS_FOR_STEERING = 0.15, 2000
_MOST_LIKENESS = 0.98
_TINY = 1e-9

# Inputs (rows, inputs), or each member's own, → logits or values (members, outputs, rows)
Teacher = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class TaughtRows:
    """Training rows as they are, then copies in which some cells come from other rows."""

    inputs: Tensor  # (rows, inputs)
    real: int  # how many are no copies
    targets: Tensor  # (rows, outputs): the ensemble's predictions
    watched: Tensor  # the outputs whose error guides the attention
    effects: Tensor  # (rows, candidates, watched): the change when one cell is replaced


def teach_rows(
    teacher: Teacher,
    ensemble: TabNet,
    candidates: list[int],
    inputs: np.ndarray,
    weights: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> TaughtRows:
    """About `count` rows, drawn from `inputs` by their `weights`."""
    members, feature_of = ensemble.encoder.shape.n_members, ensemble.encoder.feature_of.tolist()
    count += -count % members
    real = _draw(weights, min(len(inputs), count), rng)
    rows = inputs[np.append(real, _draw(weights, count - len(real), rng))]
    swapped = rng.random((count, max(feature_of) + 1)) < _SWAPPED_SHARE
    swapped[: len(real)] = False
    rows = np.where(swapped[:, feature_of], rng.permutation(rows), rows)
    blocks = np.split(rows, range(_ROWS_AT_ONCE, count, _ROWS_AT_ONCE))
    targets = np.concatenate([member_outputs(teacher(block)).mean(0).T for block in blocks])
    # One of two classes tells all.
    most = 1 if targets.shape[1] == 2 else _MOST_WATCHED_CLASSES
    watched = np.argsort(-targets.mean(0), kind="stable")[:most]

    def by_one_member(rows: np.ndarray) -> np.ndarray:
        """At a fraction of the cost. The members' differences average out over the rows."""
        outputs = member_outputs(teacher(rows.reshape(members, -1, rows.shape[1])))
        return outputs[:, watched].swapaxes(1, 2).reshape(count, -1)

    before, donors = by_one_member(rows), rng.permutation(rows)
    effects = [
        before - by_one_member(np.where(np.equal(feature_of, feature), donors, rows))
        for feature in candidates
    ]
    parts = map(torch.from_numpy, (targets, watched, np.stack(effects, axis=1)))
    return TaughtRows(torch.from_numpy(rows), len(real), *parts)


def _draw(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling: with equal weights, every row comes equally often."""
    order = rng.permutation(len(weights))
    ends = np.cumsum(weights[order], dtype=float)
    return order[np.searchsorted(ends, (np.arange(count) + 0.5) / max(count, 1) * ends[-1])]


@torch.no_grad()
def prepare(network: StepwiseTabNet, ensemble_table: Tensor, rows: TaughtRows) -> Tensor:
    """Set all of `network` that needs no gradient, on the CPU. Returns the effects to learn from.

    Those are (rows, candidates, watched outputs).
    """
    _compress_embedding(network, ensemble_table, rows.inputs)
    mean = rows.targets[: rows.real].mean(0)
    network.start[0, :, 0] = (mean + _TINY).log() if network.sums_logarithms else mean

    errors = (rows.targets - mean)[:, rows.watched]
    alone = _unit(_regressed(network, rows.inputs, errors[: rows.real]))
    # Replacing a cell also brings in the donor's effect, which doubles the variance.
    in_row = _unit(rows.effects) * 2**0.5
    gain_alone = torch.einsum("ro,rfo->f", errors[: rows.real], alone[: rows.real]) / rows.real
    gain_in_row = torch.einsum("ro,rfo->f", errors, in_row) / len(errors)
    gains = gain_alone.maximum(_FIRST_DISCOUNT * gain_in_row).clamp(min=_TINY)
    # A switch ties with the columns that it switches, and only it tells which to open next.
    first = gains.maximum(_FIRST_DISCOUNT * gain_in_row + _STEERING * _steering(network, rows))
    network.first_scores.copy_(first / first.max())
    correlations = torch.einsum("rfo,rgo->fg", alone, alone) / len(alone)
    network.likeness.copy_(correlations.square().clamp(max=_MOST_LIKENESS))
    # A column that says little alone, as in an XOR, is measured in its row.
    trust = (gain_alone / gains).clamp(min=0)
    # At unit size, a weak column's noise would often outbid a strong column's gain.
    loudness = _sizes(rows.effects).sqrt()
    return in_row.lerp_(alone, _SHARE_ALONE * trust[:, None]) * loudness / (loudness.max() + _TINY)


def _compress_embedding(network: StepwiseTabNet, ensemble_table: Tensor, inputs: Tensor) -> None:
    """Each input gets a 1, for being open, and the principal components of all members' curves."""
    network.table[:, 0] = 1
    for position, first in zip(network.inputs, network.first_slot, strict=True):
        slots = network.slots[position]
        curves = ensemble_table[first : first + slots]
        shares = inputs[:, position].round().long().bincount(minlength=slots) / len(inputs)
        curves = curves - shares @ curves
        variances, directions = torch.linalg.eigh((curves.T * shares) @ curves)
        variances = variances[1 - EMBEDDING_WIDTH :].clamp(min=0)
        top = variances[-1] + 1e-6
        # Halfway to whitening: the lesser components are audible, and still the lesser.
        scales = (variances / top) ** 0.25 / (variances + 0.05 * top).sqrt()
        components = curves @ directions[:, -len(scales) :] * scales
        network.table[first : first + slots, -len(scales) :] = components


def _regressed(network: StepwiseTabNet, inputs: Tensor, values: Tensor) -> Tensor:
    """(rows, candidates, k): the first rows' `values`, regressed on each input's embedding."""
    cells = network.embed(inputs)[:, :, 1:].transpose(0, 1)  # (inputs, rows, width)
    cells = cells - cells[:, : len(values)].mean(1, keepdim=True)
    known = cells[:, : len(values)]
    gram = known.mT @ known + 1e-3 * len(values) * torch.eye(EMBEDDING_WIDTH - 1)
    fitted = cells @ torch.linalg.solve(gram, known.mT @ values)
    sums = torch.zeros(len(inputs), len(network.candidates), values.shape[1])
    return sums.index_add_(1, network.feature_of, fitted.transpose(0, 1))


def _steering(network: StepwiseTabNet, rows: TaughtRows) -> Tensor:
    """(candidates,): how far each one's cell changes the size of the others' effects."""
    some = slice(_ROWS_FOR_STEERING)
    fitted = _regressed(network, rows.inputs[some], rows.effects[some].norm(dim=2))
    return fitted.square().mean(0).fill_diagonal_(0).sum(1).sqrt()


def _unit(effects: Tensor) -> Tensor:
    """Each candidate's mean square becomes 1, but one without any effect keeps none."""
    sizes = _sizes(effects)
    return effects / (sizes + 1e-3 * sizes.max() + _TINY)


def _sizes(effects: Tensor) -> Tensor:
    """(candidates, 1): the root mean square of each one's effects."""
    return effects.square().sum(2).mean(0).sqrt()[:, None]


class DistillationObjective:
    """After every step, the divergence from the ensemble; and each attention's squared error."""

    metric_name = ""

    def __init__(self, network: StepwiseTabNet, rows: TaughtRows, effects: Tensor) -> None:
        device = network.table.device
        self.network, self.rows = network, len(rows.inputs)
        self.embedded = network.embed(rows.inputs.to(device))
        self.targets, self.watched = rows.targets.to(device), rows.watched.to(device)
        self.effects = effects.to(device)
        # So that the divergence starts 1 above its least, whatever the target's scale or balance.
        targets = self.targets.T[None]
        with torch.no_grad():
            exact = (targets + _TINY).log() if network.sums_logarithms else targets
            excess = self._divergence(network.start, targets) - self._divergence(exact, targets)
        self.scale = 1 / excess.clamp(min=1e-5)

    def loss(self, rows: Tensor, update: int) -> tuple[Tensor, Tensor | float]:
        steps = self.network(self.embedded.index_select(0, rows))
        targets = self.targets.index_select(0, rows).T
        loss = self.scale * self._divergence(steps.logits, targets)
        if len(steps.logits) == 1:
            return loss, 0.0
        unopened = 1 - steps.opened[:-1]
        with torch.no_grad():
            errors = targets - self.network.predictions(steps.logits[:-1])
            gains = self._gains(errors.index_select(1, self.watched), rows, unopened)
        return loss, ((steps.scores[1:] - gains) * unopened).square().mean()

    def validate(self) -> None:
        """The ensemble's answers are free of noise, so the last epoch is the best."""

    def _divergence(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Cross-entropy, Poisson's deviance or squared error. Each is least at the mean."""
        if logits.shape[1] > 1:
            return -(logits.log_softmax(1) * targets).sum(1).mean()
        if self.network.sums_logarithms:
            return (self.network.predictions(logits) - targets * logits).mean()
        return (logits - targets).square().mean()

    def _gains(self, errors: Tensor, rows: Tensor, unopened: Tensor) -> Tensor:
        """(steps, candidates, rows), of unit size in each step. `errors` has outputs in axis 1."""
        sizes = errors.square().sum(1, keepdim=True).sqrt()
        errors = errors / (_DAMPING * sizes + sizes.mean(2, keepdim=True) + _TINY)
        gains = torch.einsum("sor,rfo->sfr", errors, self.effects.index_select(0, rows)) * unopened
        return gains / (gains.square().mean((1, 2), keepdim=True).sqrt() + _TINY)
