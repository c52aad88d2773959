"""The steps of a sample of rows, and the commonest paths that those rows take through them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_uppercase

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS, as_levels
from tabnet_core.measures.conditions import Condition, OneOf, all_of, rows_meeting
from tabnet_core.measures.rules import describe_group

PARTS = ("Training", "Validation", "Test")
STEPS_DRAWN = 3

_MOST_BRANCHES, _MOST_TWIGS, _LEAVES = 4, 3, 7  # at step 2, after each of those, and about in all
_LEAST_SHARE = 0.03
_LEAST_PARTING = 0.15  # of the variance of the predictions after step 1
# From what fit a rule is quoted, and without "mostly".
_FAIR_RULE, _EXACT_RULE = 0.6, 0.95


@dataclass(frozen=True, eq=False)
class StepSample:
    """The first `random_rows` are a fair sample in random order. Further test rows follow."""

    names: list[str]  # of the columns that the network sees, in the table's order
    table_rows: np.ndarray  # (rows,), positions in the user's table
    parts: np.ndarray  # (rows,), positions in PARTS
    y: np.ndarray  # (rows,)
    outputs: np.ndarray  # (rows, outputs)
    masks: np.ndarray  # (steps, rows, columns)
    step_shares: np.ndarray  # (rows, steps), of the decision
    aggregate: np.ndarray  # (rows, columns)
    member: int | None  # whose steps these are; None when they are the model's own, and paths
    closed: list[str] = field(default_factory=list)  # training found no need for them
    random_rows: int | None = None  # None for all
    # (steps + 1, rows, outputs): before any step, and then after each.
    predictions: np.ndarray | None = None
    ends_with_ensemble: bool = False

    @property
    def is_stepwise(self) -> bool:
        return self.member is None

    @property
    def open_counts(self) -> list[int]:
        """How many columns are open after each step."""
        return (self.masks[:, 0] > 0).sum(axis=1).cumsum().tolist()


def commonest_sets(opened: np.ndarray) -> np.ndarray:
    """For booleans (rows, columns): 0 for the rows with the commonest set, 1 for the next, …"""
    packed = np.packbits(opened, axis=1)
    _, sets, counts = np.unique(packed, axis=0, return_inverse=True, return_counts=True)
    return np.argsort(-counts, kind="stable").argsort()[sets]


@dataclass(frozen=True, eq=False)
class Branch:
    """Rows that open the same columns at this step, and did so at every step before it."""

    key: str  # empty at step 1, a letter at step 2, and a letter and a digit at step 3
    rows: np.ndarray  # positions in the sample
    columns: list[int]  # that this step opens
    share: float  # of all rows
    before: np.ndarray  # (outputs,): their mean prediction as they reach this step
    rule: str  # the values that send them here from the step before, if a short rule can say

    @property
    def step(self) -> int:
        return len(self.key)


def opened_columns(mask: np.ndarray) -> list[int]:
    """Of one step's mask for one row, or its mean for like rows: the largest share first."""
    return np.argsort(-mask, kind="stable")[: np.count_nonzero(mask)].tolist()


def find_paths(steps: StepSample, table: pd.DataFrame) -> list[Branch]:
    """Each branch comes before its own branches. Empty when the steps are no paths."""
    if not steps.is_stepwise or steps.predictions is None:
        return []
    opened, predictions, total = (
        steps.masks > 0,
        steps.predictions,
        steps.random_rows or len(steps.y),
    )
    # The ensemble makes no choice, so it is drawn only where it is the second step.
    depth = min(STEPS_DRAWN, max(len(opened) - steps.ends_with_ensemble, min(len(opened), 2)))
    cells = table[steps.names].iloc[steps.table_rows[:total]]

    def size(rows: np.ndarray) -> float:
        return int(np.count_nonzero(rows < total)) / total

    def grow(key: str, rows: np.ndarray, rule: str) -> Iterator[Branch]:
        step, fair = len(key), rows[rows < total]
        columns = opened_columns(steps.masks[step, fair].mean(axis=0))
        before = predictions[step, fair].mean(axis=0, dtype=float)
        yield Branch(key, rows, columns, size(rows), before, rule)
        if step + 1 == depth:
            return
        sets = commonest_sets(opened[step + 1, rows])
        room = np.clip(round(_LEAVES * size(rows)), 1, _MOST_TWIGS) if key else _MOST_BRANCHES
        ways = [way for place in range(room) if size(way := rows[sets == place]) >= _LEAST_SHARE]
        ways = ways if key else _parted(ways, predictions[1])
        seen = cells.iloc[fair, np.flatnonzero(opened[: step + 1, rows[0]].any(axis=0))]
        for place, way in enumerate(sorted(ways, key=size, reverse=True)):
            mark = str(place + 1) if key else ascii_uppercase[place]
            yield from grow(key + mark, way, _rule(seen, np.isin(fair, way)))

    return list(grow("", np.arange(len(steps.y)), ""))


def _parted(ways: list[np.ndarray], predictions: np.ndarray) -> list[np.ndarray]:
    """Values with unlike predictions get a way each, though they open the same columns next.

    The mean of the likeliest rows and the least likely ones would describe neither.
    """
    least, spread = (
        _LEAST_SHARE * len(predictions),
        predictions.var(axis=0).sum() * len(predictions),
    )

    def best_cut(rows: np.ndarray) -> tuple[float, list[np.ndarray]]:
        rows = rows[np.argsort(predictions[rows, predictions[rows].var(axis=0).argmax()])]
        values, left = predictions[rows] - predictions[rows].mean(axis=0), np.arange(1, len(rows))
        gains = (values.cumsum(axis=0)[:-1] ** 2).sum(axis=1) * len(rows) / (left * left[::-1])
        is_edge = np.abs(np.diff(values, axis=0)).max(axis=1) > 1e-5 * np.abs(values).max()
        gains = np.append(0, gains * is_edge * (np.minimum(left, left[::-1]) >= least))
        return gains.max(), [np.sort(part) for part in np.split(rows, [gains.argmax()])]

    while 0 < len(ways) <= _MOST_BRANCHES:
        cuts = [best_cut(way) for way in ways]
        place = int(np.argmax([gain for gain, _ in cuts]))
        if cuts[place][0] <= _LEAST_PARTING * spread:
            break
        ways = [*ways[:place], *cuts[place][1], *ways[place + 1 :]]
    return ways


def _rule(seen: pd.DataFrame, inside: np.ndarray) -> str:
    if inside.all():
        return ""
    ways = [describe_group(seen, inside).conditions]
    meets = rows_meeting(seen, ways[0])
    # One column can send both its low and its high values the same way.
    if seen.shape[1] == 1 and _fit(meets, inside) < _EXACT_RULE and inside[~meets].any():
        other = describe_group(seen[~meets], inside[~meets]).conditions
        either = meets | rows_meeting(seen, other)
        if other and _fit(either, inside) > _fit(meets, inside):
            ways, meets = [*ways, other], either
    text = ", or ".join(all_of([_affirmed(each, seen) for each in way]) for way in ways)
    fit = _fit(meets, inside) if text else 0
    return text if fit >= _EXACT_RULE else f"mostly {text}" if fit >= _FAIR_RULE else ""


def _fit(meets: np.ndarray, inside: np.ndarray) -> float:
    """The lower of a rule's precision and recall."""
    return (meets & inside).sum() / max(meets.sum(), inside.sum())


def _affirmed(condition: Condition, seen: pd.DataFrame) -> Condition:
    """`is DSL or Fibre`, in place of `is not No`, where so few levels are left."""
    if not (isinstance(condition, OneOf) and condition.negated):
        return condition
    others = as_levels(seen[condition.name]).value_counts().drop(list(condition.levels))
    is_short = len(others) <= 2 and others.min() >= FEWEST_ROWS
    return OneOf(condition.name, tuple(others.index)) if is_short else condition
