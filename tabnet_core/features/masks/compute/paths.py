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

_MOST_BRANCHES, _MOST_LEAVES = 4, 8
_LEAST_SHARE = 0.03
# From what fit a rule is quoted, and without "mostly".
_FAIR_RULE, _EXACT_RULE = 0.6, 0.95
_SPREAD = (0.1, 0.9)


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
    """The rows that open the same columns at this step, and did so at every step before it."""

    key: str  # empty at step 1, a letter at step 2, and a letter and a digit at step 3
    columns: list[int]  # that this step opens
    share: float  # of all rows
    before: np.ndarray  # (outputs,): their mean prediction as they reach this step
    after: np.ndarray  # (2, outputs): the limits of the middle 80% once it is done
    rule: str = ""  # the values that send them here from the step before, if a short rule can say

    @property
    def step(self) -> int:
        return len(self.key)


def find_paths(steps: StepSample, table: pd.DataFrame) -> list[Branch]:
    """Each branch comes before its own branches. Empty when the steps are no paths."""
    if not steps.is_stepwise or steps.predictions is None:
        return []
    opened, predictions = steps.masks[:, : steps.random_rows] > 0, steps.predictions
    # The ensemble makes no choice, so it is drawn only where it is the second step.
    choosing = max(len(opened) - steps.ends_with_ensemble, min(len(opened), 2))
    total, last = opened.shape[1], min(STEPS_DRAWN, choosing) - 1
    cells = table[steps.names].iloc[steps.table_rows[:total]]

    def grow(key: str, rows: np.ndarray, rule: str, room: int) -> Iterator[Branch]:
        step = len(key)
        # The column that the step expects most from comes first.
        weights = steps.masks[step, rows].mean(axis=0)
        columns = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
        before = predictions[step, rows].mean(axis=0, dtype=float)
        after = np.quantile(predictions[step + 1, rows], _SPREAD, axis=0)
        yield Branch(key, columns, len(rows) / total, before, after, rule)
        if step == last:
            return
        sets = commonest_sets(opened[step + 1, rows])
        count = min(room, _MOST_BRANCHES, int((np.bincount(sets) >= _LEAST_SHARE * total).sum()))
        seen = cells.iloc[rows, np.flatnonzero(opened[: step + 1, rows[0]].any(axis=0))]
        for place in range(count):
            mark = str(place + 1) if key else ascii_uppercase[place]
            inside = sets == place
            yield from grow(key + mark, rows[inside], _rule(seen, inside), min(3, room // count))

    return list(grow("", np.arange(total), "", _MOST_LEAVES))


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


def path_keys(masks: np.ndarray, paths: list[Branch]) -> np.ndarray:
    """For each row, the key of the last branch that it takes."""
    keys = np.full(masks.shape[1], "", dtype=f"U{STEPS_DRAWN}")
    for branch in paths[1:]:
        opens = (masks[branch.step][:, branch.columns] > 0).all(axis=1)
        keys[opens & (keys == branch.key[:-1])] = branch.key
    return keys
