"""What a TabNet attended to, read from a real forward pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tabnet_core.nn.sparsemax import mask_threshold
from tabnet_core.nn.tabnet import StepOutputs
from tabnet_core.training.supervised import average_members
from tabnet_core.words import counted

if TYPE_CHECKING:
    from tabnet_core.models.tabnet.model import FittedTabNet


@dataclass(frozen=True)
class Explanation:
    """The masks of some rows. The per-step values are those of one ensemble member.

    Attributes:
        masks: (steps, rows, features); each row of each step sums to 1.
        priors: (steps, rows, features); `priors[i]` is the one that step i starts from.
        step_weights: (rows, steps), each step's say in the decision.
        aggregate: DataFrame (rows, features); each row sums to 1.
        member: the member that the per-step values come from.
    """

    masks: np.ndarray
    priors: np.ndarray
    step_weights: np.ndarray
    aggregate: pd.DataFrame
    member: int

    def _repr_html_(self) -> str:
        """The mean masks of the most attended columns, for a notebook."""
        steps = {f"Step {i + 1}": mask.mean(axis=0) for i, mask in enumerate(self.masks)}
        means = pd.DataFrame({"Aggregate": self.aggregate.mean(), **steps})
        table = means.nlargest(20, "Aggregate").to_html(float_format="{:.0%}".format)
        about = f"Mean attention over {counted(len(self.aggregate), 'row')}."
        return f"<p>{about} The steps are those of member={self.member}.</p>{table}"


@dataclass(frozen=True)
class Trace:
    """One member's arithmetic. A column that the network never sees is 0 throughout."""

    scores: np.ndarray  # (steps, rows, features), before the prior multiplies them
    priors: np.ndarray  # (steps, rows, features)
    thresholds: np.ndarray  # (steps, rows): the mask is 0 where prior × score is at or below it
    masks: np.ndarray  # (steps, rows, features)
    step_weights: np.ndarray  # (rows, steps)
    # bias + the sum over steps is the member's logits, or its value in the target's units.
    contributions: np.ndarray  # (steps, rows, outputs)
    bias: np.ndarray  # (outputs,)
    outputs: np.ndarray  # (rows, outputs): the member's probabilities, or its value
    aggregate: np.ndarray  # (rows, features), of this member


def trace(model: "FittedTabNet", codes: np.ndarray, member: int) -> Trace:
    """Everything that one member computes for these rows. Meant for a few thousand at most."""
    head = model.network.head
    assert head.bias is not None
    parts: dict[str, list[np.ndarray]] = {}
    for rows, logits, steps in model.passes(codes):
        scores, priors, masks, decisions = (
            torch.stack([step[member] for step in each])  # (steps, channels, rows)
            for each in (steps.scores, steps.priors, steps.masks, steps.decisions)
        )
        mask_type = model.network.encoder.shape.mask_type
        block = {
            "scores": scores,
            "priors": priors,
            "masks": masks,
            "thresholds": mask_threshold(priors * scores, masks, mask_type, dim=1),
            "weights": steps.weights()[:, member],
            "contributions": head.weight[member].detach() @ decisions,
            "outputs": average_members(logits[member : member + 1]).t(),
            "aggregate": steps.aggregate()[member],
        }
        for name, values in block.items():
            parts.setdefault(name, []).append(_unpadded(values, rows))
    whole = {name: np.concatenate(blocks, axis=-1) for name, blocks in parts.items()}
    wide = {
        name: _widened(model, whole[name].swapaxes(-1, -2), codes.shape[1])
        for name in ("scores", "priors", "masks", "aggregate")
    }
    bias = head.bias[member, :, 0].detach().cpu().double()
    contributions = torch.from_numpy(whole["contributions"]).swapaxes(1, 2).double()
    if model.log_ceiling is not None:
        # The steps multiply the value, so each is given the change that it makes in its turn.
        values = model.network.link(bias + contributions.cumsum(0))
        bias = model.network.link(bias)
        contributions = values.diff(dim=0, prepend=bias.expand_as(values[:1]))
    return Trace(
        **wide,
        thresholds=whole["thresholds"],
        step_weights=whole["weights"].T,
        contributions=contributions.numpy() * model.target_spread,
        bias=bias.numpy() * model.target_spread + model.target_mean,
        outputs=model.in_target_units(whole["outputs"].T),
    )


def masks(model: "FittedTabNet", codes: np.ndarray, member: int | None = None) -> Explanation:
    """One member's steps and aggregate; without one, typical steps and the ensemble's aggregate."""
    alone, member = member is not None, model.member if member is None else member
    steps_count, seen = model.network.encoder.shape.n_steps, model.features.columns
    masks, priors = (np.zeros((steps_count, *codes.shape), np.float32) for _ in range(2))
    weights, aggregate = np.zeros((len(codes), steps_count)), np.zeros(codes.shape)
    for rows, steps, by_member in _aggregates(model, codes):
        for step in range(steps_count):
            masks[step][rows, seen] = _unpadded(steps.masks[step][member], rows).T
            priors[step][rows, seen] = _unpadded(steps.priors[step][member], rows).T
        weights[rows] = _unpadded(steps.weights()[:, member], rows).T
        aggregate[rows, seen] = (by_member[member] if alone else by_member.mean(axis=0)).T
    return Explanation(masks, priors, weights, pd.DataFrame(aggregate, copy=False), member)


def member_aggregates(model: "FittedTabNet", codes: np.ndarray) -> np.ndarray:
    """Every member's aggregate mask, (members, rows, features)."""
    blocks = [by_member for _, _, by_member in _aggregates(model, codes)]
    return _widened(model, np.concatenate(blocks, axis=2).swapaxes(1, 2), codes.shape[1])


def summarise(model: "FittedTabNet", codes: np.ndarray) -> tuple[np.ndarray, int]:
    """The mean aggregate mask, and the member closest to the ensemble. Memory stays flat."""
    total = np.zeros(len(model.features.columns))
    distances = np.zeros(model.network.encoder.shape.n_members)
    for _, _, by_member in _aggregates(model, codes):
        mean = by_member.mean(axis=0)
        total += mean.sum(axis=1)
        distances += np.abs(by_member - mean).sum(axis=(1, 2))
    return _widened(model, total / len(codes), codes.shape[1]), int(distances.argmin())


def _aggregates(
    model: "FittedTabNet", codes: np.ndarray
) -> Iterator[tuple[slice, StepOutputs, np.ndarray]]:
    for rows, _, steps in model.passes(codes):
        by_member = _unpadded(steps.aggregate(), rows).astype(float)  # (members, seen, rows)
        yield rows, steps, by_member / by_member.sum(axis=1, keepdims=True)


def _widened(model: "FittedTabNet", values: np.ndarray, columns: int) -> np.ndarray:
    """From the columns that the network sees, on the last axis, to all columns."""
    wide = np.zeros((*values.shape[:-1], columns), dtype=values.dtype)
    wide[..., model.features.columns] = values
    return wide


def _unpadded(values: Tensor, rows: slice) -> np.ndarray:
    return values[..., : rows.stop - rows.start].cpu().numpy()
