"""Every member's masks for a sample of rows: all that the Masks page needs from the model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem

PARTS = ("Training", "Validation", "Test")

_FEWEST_ROWS, _MOST_ROWS = 200, 4_000
_MOST_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class MaskSample:
    """Rows are in random order, so the first few of any selection are a fair sample of it."""

    table_rows: np.ndarray  # (rows,), positions in the user's table
    parts: np.ndarray  # (rows,), positions in PARTS
    y: np.ndarray  # (rows,)
    outputs: np.ndarray  # (rows, outputs), of the ensemble
    # "Columns" are those that the network sees, in the table's order.
    masks: np.ndarray  # (members, steps, rows, columns)
    step_shares: np.ndarray  # (members, rows, steps)
    aggregates: np.ndarray  # (members, rows, columns)


@dataclass(frozen=True)
class MaskFacts:
    target: str
    classes: list[str]  # empty for regression
    names: list[str]  # of the columns that the network sees
    member: int  # the one closest to the ensemble
    labelled_rows: int
    closed: list[str] = field(default_factory=list)  # training found no need for them


def sample_masks(model: Any, problem: Problem, parts: np.ndarray, seed: int) -> MaskSample:
    """`parts` is from `parts_of_table`."""
    settings, seen = model.settings, model.features.columns
    affordable = _MOST_VALUES // (settings.n_members * settings.n_steps * len(seen))
    count = np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)
    rows = np.random.default_rng(seed).permutation(len(problem.y))[:count]
    codes = problem.codes[rows]
    blocks = []
    for block, _, steps in model.passes(codes):
        by_step = np.stack([mask.cpu() for mask in steps.masks], axis=1)
        found = by_step, steps.weights().cpu().numpy(), steps.aggregate().cpu().numpy()
        blocks.append([values[..., : block.stop - block.start] for values in found])
    # Each has the rows on its last axis.
    masks, weights, aggregates = (np.concatenate(each, -1) for each in zip(*blocks, strict=True))
    return MaskSample(
        table_rows=problem.source_rows[rows],
        parts=parts[problem.source_rows[rows]],
        y=problem.y[rows],
        outputs=model.outputs(codes),
        masks=np.ascontiguousarray(masks.swapaxes(2, 3)),
        step_shares=shares_of_steps(weights.transpose(1, 2, 0)),
        aggregates=np.ascontiguousarray(aggregates.swapaxes(1, 2)),
    )


def parts_of_table(problem: Problem, table_rows: int) -> np.ndarray:
    """Each row's position in PARTS, or −1 for a row without a target."""
    parts = np.full(table_rows, -1, dtype=np.int8)
    for part, rows in enumerate((problem.split.train, problem.split.valid, problem.split.test)):
        parts[problem.source_rows[rows]] = part
    return parts


def shares_of_steps(weights: np.ndarray) -> np.ndarray:
    """Step weights, on the last axis, as shares. Steps that are all silent count equally."""
    weights = np.where(weights.sum(axis=-1, keepdims=True) > 0, weights, 1)
    return weights / weights.sum(axis=-1, keepdims=True)


def errors_of(y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The distance from the true value, or the probability given to other than the true class."""
    if outputs.shape[1] == 1:
        return np.abs(outputs[:, 0] - y)
    return 1 - outputs[np.arange(len(y)), y]
