"""What a trained TabNet predicts and attends to, read from real forward passes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tabnet_core.models.network import Predictor
from tabnet_core.models.tabnet.steps import StepPlan
from tabnet_core.nn.layers import block_rows, link
from tabnet_core.nn.sparsemax import mask_threshold
from tabnet_core.nn.tabnet import StepOutputs
from tabnet_core.training.devices import compiled_form, load_kernels
from tabnet_core.words import counted

_TINY = 1e-12
_ROWS_FOR_KERNELS = 2000  # torch has predicted fewer long before numba has been imported


@dataclass(frozen=True)
class Explanation:
    """The decision steps of some rows.

    Attributes:
        masks: (steps, rows, features); each row of each step sums to 1.
        priors: (steps, rows, features); `priors[i]` is the one that step i starts from.
        step_weights: (rows, steps), each step's say in the decision.
        aggregate: DataFrame (rows, features), the model's attention; each row sums to 1.
        member: the ensemble member whose steps these are; None for the model's own.
        predictions: (steps, rows) values or (steps, rows, classes) probabilities, after each step.
        start: the prediction before the first step.
    """

    masks: np.ndarray
    priors: np.ndarray
    step_weights: np.ndarray
    aggregate: pd.DataFrame
    member: int | None
    predictions: np.ndarray
    start: np.ndarray

    def _repr_html_(self) -> str:
        """The mean masks of the most attended columns, for a notebook."""
        steps = {f"Step {i + 1}": mask.mean(axis=0) for i, mask in enumerate(self.masks)}
        means = pd.DataFrame({"Aggregate": self.aggregate.mean(), **steps})
        table = means.nlargest(20, "Aggregate").to_html(float_format="{:.0%}".format)
        whose = "" if self.member is None else f" The steps are those of member={self.member}."
        return f"<p>Mean attention over {counted(len(self.aggregate), 'row')}.{whose}</p>{table}"


@dataclass(frozen=True)
class Trace:
    """One member's attention. A column that the network never sees is 0 throughout."""

    scores: np.ndarray  # (steps, rows, features), before the prior multiplies them
    priors: np.ndarray  # (steps, rows, features)
    thresholds: np.ndarray  # (steps, rows): the mask is 0 where prior × score is at or below it
    masks: np.ndarray  # (steps, rows, features)


@dataclass(kw_only=True, eq=False, repr=False)
class TrainedTabNet(Predictor):
    """`network` is the ensemble. Its `stepwise` network, if it has one, takes the first steps."""

    log_ceiling: float | None = None  # see `TabNet`
    steps: StepPlan | None = None
    # The mean aggregate mask of the problem's given rows, and the member closest to that mean.
    feature_importances: np.ndarray = field(default_factory=lambda: np.zeros(0))
    member: int = 0

    @property
    def is_stepwise(self) -> bool:
        """Whether a step opens a few columns, and those still unopened have no influence."""
        return self.steps is not None

    @property
    def ends_with_ensemble(self) -> bool:
        """False where `max_columns` leaves only the sparse steps."""
        return self.steps is None or self.steps.ends_with_ensemble

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        if self.ends_with_ensemble:
            return self.ensemble_outputs(codes)
        return self.in_target_units(self._sparse_steps(codes, "predictions")["predictions"][-1])

    def ensemble_outputs(self, codes: np.ndarray) -> np.ndarray:
        """What the model predicts without `max_columns`."""
        is_worth_loading = len(codes) >= _ROWS_FOR_KERNELS or load_kernels.cache_info().currsize
        compiled = compiled_form(self.network) if is_worth_loading else None
        if compiled is None:
            return super().outputs(codes)
        size = 4 * block_rows(self.network)  # no activations are kept, so more rows fit
        blocks = [
            compiled.outputs(self.features.transform(codes[start : start + size]))
            for start in range(0, max(len(codes), 1), size)
        ]
        return self.in_target_units(np.concatenate(blocks))

    def aggregate(self, codes: np.ndarray) -> np.ndarray:
        """(rows, columns): the members' mean aggregate mask.

        With `max_columns`, a row's open columns share it by the ensemble's attention over all rows.
        """
        if self.ends_with_ensemble:
            return self._widened(np.vstack([each.mean(0).T for each in self._aggregates(codes)]))
        opened = self._sparse_steps(codes, "opened")["opened"][-1]
        importance = self.network.stepwise.importance.cpu().double().numpy()
        return self._of_candidates(_shares(opened * (importance + _TINY)))

    def summarise(self, codes: np.ndarray) -> tuple[np.ndarray, int]:
        """The members' mean aggregate mask, and the member closest to it. Memory stays flat."""
        total = np.zeros(len(self.features.columns))
        distances = np.zeros(self.network.encoder.shape.n_members)
        for by_member in self._aggregates(codes):
            mean = by_member.mean(axis=0)
            total += mean.sum(axis=1)
            distances += np.abs(by_member - mean).sum(axis=(1, 2))
        return self._widened(total / len(codes)), int(distances.argmin())

    def masks(self, codes: np.ndarray, member: int | None = None) -> Explanation:
        """The model's own steps, or one member's. `predictions` always has an axis of outputs.

        A model that is not stepwise shows its most typical member's, and ends at its prediction.
        """
        if member is None and self.steps is not None:
            return self._own_steps(codes, self.steps)
        shown = self.member if member is None else member
        own = "aggregate" if member is not None else "mean_aggregate"
        found = self._member_steps(codes, shown, "masks", "priors", "weights", "terms", own)
        totals = self._running_totals(found["terms"], shown)
        if member is None:
            totals[-1] = self.outputs(codes)
        masks, priors = self._widened(found["masks"]), self._widened(found["priors"])
        aggregate = pd.DataFrame(self._widened(_shares(found[own].astype(float))), copy=False)
        weights = found["weights"].astype(float)
        return Explanation(
            masks, priors, weights, aggregate, shown, totals[1:], totals[0, :1].ravel()
        )

    def step_scores(self, codes: np.ndarray) -> np.ndarray:
        """(sparse steps, rows, columns): the gain that each step expected from each column."""
        return self._of_candidates(self._sparse_steps(codes, "scores")["scores"])

    def trace(self, codes: np.ndarray, member: int) -> Trace:
        """How one member's masks come about. Meant for a few thousand rows at most."""
        found = self._member_steps(codes, member, "scores", "priors", "masks", "thresholds")
        thresholds = found.pop("thresholds").T
        return Trace(thresholds=thresholds, **{k: self._widened(v) for k, v in found.items()})

    def _own_steps(self, codes: np.ndarray, steps: StepPlan) -> Explanation:
        found = self._sparse_steps(codes, "opened", "scores", "predictions")
        aggregate, start = self.aggregate(codes), np.array(steps.start)
        predictions = [self.in_target_units(each) for each in found["predictions"]]
        count = len(steps.sizes) + steps.ends_with_ensemble
        masks, priors = (np.zeros((count, *codes.shape), np.float32) for _ in range(2))
        priors[0][:, self.features.columns] = 1
        for step, opened in enumerate(found["opened"]):
            new = self._of_candidates(opened) * priors[step]
            masks[step] = _mask(new, self._of_candidates(found["scores"][step].clip(min=0)))
            priors[step + 1 :] = priors[step] - new
        if steps.ends_with_ensemble:
            masks[-1] = _mask(priors[-1], aggregate)
            predictions.append(self.outputs(codes))
        moves = np.abs(
            np.diff([np.broadcast_to(start, predictions[0].shape), *predictions], axis=0)
        )
        weights, attention = _shares(moves.sum(axis=2).T), pd.DataFrame(aggregate, copy=False)
        return Explanation(masks, priors, weights, attention, None, np.stack(predictions), start)

    def _sparse_steps(self, codes: np.ndarray, *names: str) -> dict[str, np.ndarray]:
        """Each (steps, rows, candidates or outputs)."""
        network = self.network.stepwise
        if network is None:
            return {name: np.zeros((0, len(codes), 0)) for name in names}

        def blocks() -> Iterator[tuple[slice, dict[str, Tensor]]]:
            for rows, inputs in self.input_blocks(codes):
                steps = network(network.embed(inputs))
                yield rows, vars(steps) | {"predictions": network.predictions(steps.logits)}

        return _joined(blocks(), names)

    def _member_steps(self, codes: np.ndarray, member: int, *names: str) -> dict[str, np.ndarray]:
        def parts(steps: StepOutputs) -> dict[str, Tensor]:
            scores, priors, masks, decisions = (
                torch.stack([step[member] for step in each])  # (steps, channels, rows)
                for each in (steps.scores, steps.priors, steps.masks, steps.decisions)
            )
            mask_type, aggregates = self.network.encoder.shape.mask_type, steps.aggregate()
            return {
                "scores": scores,
                "priors": priors,
                "masks": masks,
                "thresholds": mask_threshold(priors * scores, masks, mask_type, dim=1),
                "weights": steps.weights()[:, member],
                "terms": self.network.head.weight[member] @ decisions,
                "aggregate": aggregates[member],
                "mean_aggregate": aggregates.mean(0),
            }

        return _joined(((rows, parts(steps)) for rows, _, steps in self.passes(codes)), names)

    def _running_totals(self, terms: np.ndarray, member: int) -> np.ndarray:
        """(1 + steps, rows, outputs): a member's predictions, from its bias onwards."""
        bias = self.network.head.bias[member, :, 0].detach().cpu().double()
        sums = torch.from_numpy(np.pad(terms, ((1, 0), (0, 0), (0, 0)))).double().cumsum(0)
        if self.classes:
            return (bias + sums).softmax(2).numpy()
        return link(bias + sums, self.log_ceiling).numpy() * self.target_spread + self.target_mean

    def _aggregates(self, codes: np.ndarray) -> Iterator[np.ndarray]:
        """For each block of rows, (members, seen columns, rows)."""
        for rows, _, steps in self.passes(codes):
            by_member = _unpadded(steps.aggregate(), rows).astype(float)
            yield by_member / by_member.sum(axis=1, keepdims=True)

    def _of_candidates(self, values: np.ndarray) -> np.ndarray:
        assert self.steps is not None
        return self._widened(values, self.steps.candidates)

    def _widened(self, values: np.ndarray, entries: Any = slice(None)) -> np.ndarray:
        """From the network's mask entries on the last axis, or some of them, to all columns."""
        wide = np.zeros((*values.shape[:-1], len(self.encoder.columns)), dtype=values.dtype)
        wide[..., np.array(self.features.columns)[entries]] = values
        return wide


def _mask(opened: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Half goes by the scores. Half is spread evenly, since an opened column enters whole."""
    return (_shares(opened) + _shares(opened * (scores + _TINY))) / 2


def _shares(values: np.ndarray) -> np.ndarray:
    """Summing to 1 along the last axis, and even where all are 0."""
    values = np.where(values.any(axis=-1, keepdims=True), values, 1)
    return values / values.sum(axis=-1, keepdims=True)


@torch.inference_mode()
def _joined(
    blocks: Iterable[tuple[slice, dict[str, Tensor]]], names: Iterable[str]
) -> dict[str, np.ndarray]:
    """Padded blocks (…, channels, rows), as whole arrays (…, rows, channels)."""
    parts: dict[str, list[np.ndarray]] = {name: [] for name in names}
    for rows, block in blocks:
        for name, each in parts.items():
            each.append(_unpadded(block[name], rows))
    return {name: np.concatenate(each, axis=-1).swapaxes(-1, -2) for name, each in parts.items()}


def _unpadded(values: Tensor, rows: slice) -> np.ndarray:
    return values[..., : rows.stop - rows.start].cpu().numpy()
