"""The steps of a sample of rows, and the paths that those rows take through the first steps.

Rows are divided as a regression tree would divide them, by the cells that a step has just opened,
so that the rows of a path have like predictions so far and open like columns next.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS, as_levels
from tabnet_core.data.columns import column_of
from tabnet_core.measures.conditions import OneOf
from tabnet_core.words import in_words

PARTS = ("Training", "Validation", "Test")
STEPS_DRAWN = 3

_INTERVALS, _MOST_LEVELS = 20, 30
_LEAST_SHARE = 0.04  # of all rows, on a path
_LEAST_GAIN = 0.04  # for each row of the path that is divided; see `_goal`
_BROAD = 0.35  # the share of rows from which a path may be divided in three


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
    # (steps + 1, rows, outputs): before any step, and then after each. Empty in an old run.
    predictions: np.ndarray = field(default_factory=lambda: np.zeros(0))
    ends_with_ensemble: bool = False

    @property
    def is_stepwise(self) -> bool:
        return self.member is None

    @property
    def fair_rows(self) -> np.ndarray:
        return np.arange(len(self.y))[: self.random_rows]

    @property
    def is_test(self) -> np.ndarray:
        return self.parts == PARTS.index("Test")

    @property
    def open_counts(self) -> list[int]:
        """How many columns are open after each step."""
        return (self.masks[:, 0] > 0).sum(axis=1).cumsum().tolist()


def commonest_sets(opened: np.ndarray) -> np.ndarray:
    """For booleans (rows, columns): 0 for the rows with the commonest set, 1 for the next, …"""
    packed = np.ascontiguousarray(np.packbits(opened, axis=1))
    as_bytes = packed.view(f"S{packed.shape[1]}")[:, 0]
    _, sets, counts = np.unique(as_bytes, return_inverse=True, return_counts=True)
    return np.argsort(-counts, kind="stable").argsort()[sets]


def opened_columns(mask: np.ndarray) -> list[int]:
    """Of one step's mask for one row: the largest share first."""
    return np.argsort(-mask, kind="stable")[: np.count_nonzero(mask)].tolist()


def usual_columns(masks: np.ndarray) -> tuple[list[int], float]:
    """Of one step's masks (rows, columns): what it opens most often, and for what share of rows."""
    common = commonest_sets(masks > 0) == 0
    return opened_columns(masks[common].mean(axis=0)), float(common.mean())


@dataclass(frozen=True, eq=False)
class Branch:
    """Rows that have come the same way, as they reach a step."""

    key: str  # empty at step 1, a letter at step 2, and a letter and a digit at step 3
    rows: np.ndarray  # positions in the sample
    rule: str  # which rows of the branch before it these are; empty for all of them
    share: float  # of all rows
    before: np.ndarray  # (outputs,): their mean prediction so far
    columns: list[int]  # that this step opens most often
    agreement: float  # the share of its rows for which it opens just those

    @property
    def verb(self) -> str:
        if self.agreement >= 0.995:
            return "opens"
        return "mostly opens" if self.agreement > 0.5 else "most often opens"


def find_paths(steps: StepSample, table: pd.DataFrame, most: int = 4) -> list[Branch]:
    """Each branch comes before its own, of which it has `most` at most. Empty for other steps."""
    total = len(steps.fair_rows)

    def grow(key: str, rows: np.ndarray, rule: str) -> Iterator[Branch]:
        step, fair = len(key), rows[rows < total]
        share, (columns, agreement) = len(fair) / total, usual_columns(steps.masks[step, fair])
        before = steps.predictions[step, fair].mean(axis=0, dtype=float)
        yield Branch(key, rows, rule, share, before, columns, agreement)
        if step + 1 == min(STEPS_DRAWN, len(steps.masks)):
            return
        seen = (table[steps.names[column]].iloc[steps.table_rows] for column in columns)
        room = min(most, 2 + (share > _BROAD)) if key else most
        ways = _divided([*map(_Values.of, seen)], fair, _goal(steps, step + 1, fair), room)
        for mark, way in zip("123" if key else "ABCD", ways, strict=False):
            rule = ", and ".join(filter(None, (values.describe(fair) for values in way)))
            yield from grow(key + mark, _among(rows, way), rule)

    return list(grow("", np.arange(len(steps.y)), "")) if steps.is_stepwise else []


def _goal(steps: StepSample, step: int, rows: np.ndarray) -> np.ndarray:
    """What the rows of a path should share: what they open next, and their prediction so far.

    Among `rows`, the prediction has a variance of 1, and a choice of two columns a half at most.
    """
    so_far = steps.predictions[step, steps.fair_rows]
    if so_far.shape[1] == 1:  # by rank, or a long tail would take every path
        so_far = pd.DataFrame(so_far.astype(np.float32)).rank().to_numpy()
    spread = max(np.sqrt(so_far[rows].var(axis=0).sum()), 1e-3)
    return np.hstack([steps.masks[step, steps.fair_rows] > 0, so_far / spread])


@dataclass(frozen=True, eq=False)
class _Values:
    """Some of a column's values: a range between round cuts, or a set of levels."""

    name: str
    codes: np.ndarray  # (rows,), each row's bin. The last bin has the blanks, or the rare levels.
    texts: list[str]  # of the cuts, or of the levels
    is_ordered: bool
    bins: np.ndarray  # those that are meant, rising

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        column = column_of(cells)
        if cuts := column.cuts(cells, _INTERVALS):
            line, values = column.encode(pd.Series(cuts)), column.encode(cells)
            codes = np.where(np.isnan(values), len(cuts) + 1, line.searchsorted(values))
            texts = [column.text(cut, 15) for cut in cuts]
            return cls(column.name, codes, texts, True, np.arange(len(cuts) + 2))
        levels = as_levels(cells)
        count = min(_MOST_LEVELS, int((levels.value_counts() >= FEWEST_ROWS).sum()))
        codes = levels.cat.codes.to_numpy(int).clip(max=count)
        return cls(
            column.name, codes, [*levels.cat.categories[:count]], False, np.arange(count + 1)
        )

    def best_cut(self, rows: np.ndarray, goal: np.ndarray) -> tuple[float, list[Self]]:
        """The fall in the goal's squared error, and the two halves."""
        members = self.codes[rows] == self.bins[:, None]
        counts, sums = members.sum(axis=1), members @ (goal[rows] - goal[rows].mean(axis=0))
        # Blanks may go with either end. Levels are lined up along their principal axis.
        orders = [np.roll(np.arange(len(counts)), len(self.texts) + 1 in self.bins)]
        orders += [np.arange(len(counts))]
        if not self.is_ordered:
            axis = np.linalg.svd(sums, full_matrices=False)[2][0]
            orders = [np.argsort(sums @ axis / counts.clip(min=1))]
        cuts = []
        for order in orders:
            left = counts[order].cumsum()
            gains = (sums[order].cumsum(axis=0) ** 2).sum(axis=1) * len(rows)
            gains /= (left * (len(rows) - left)).clip(min=1)
            gains *= np.minimum(left, len(rows) - left) >= max(
                _LEAST_SHARE * len(goal), FEWEST_ROWS
            )
            halves = np.split(self.bins[order], [gains.argmax() + 1])
            cuts.append((gains.max(), [replace(self, bins=np.sort(half)) for half in halves]))
        return max(cuts, key=lambda cut: cut[0])

    def describe(self, rows: np.ndarray) -> str:
        """What tells these values from the others of those rows. Empty if there are no others."""
        held, last = np.unique(self.codes[rows]), len(self.texts) + self.is_ordered
        own, others = np.intersect1d(held, self.bins), np.setdiff1d(held, self.bins)
        if not len(others):
            return ""
        if not self.is_ordered:
            negated = bool(last in own or (last not in others and len(own) > max(len(others), 3)))
            levels = tuple(self.texts[level] for level in (others if negated else own))
            return str(OneOf(self.name, levels, negated))
        name, filled = in_words([self.name]), self.bins[self.bins < last]
        if last in (own[0], others[0]):
            return f"{name} is {'blank' if own[0] == last else 'not blank'}"
        low, high = (dict(enumerate(self.texts)).get(end) for end in (filled[0] - 1, filled[-1]))
        text = f"{f'{low} < ' if low else ''}{name} ≤ {high}" if high else f"{name} > {low}"
        return text + " or blank" * bool(last in own)


def _among(rows: np.ndarray, way: list[_Values]) -> np.ndarray:
    return rows[np.all([np.isin(values.codes[rows], values.bins) for values in way], axis=0)]


def _divided(
    whole: list[_Values], rows: np.ndarray, goal: np.ndarray, most: int
) -> list[list[_Values]]:
    """Ways that share the rows out, each with some values of every column."""
    ways = [whole]
    while len(ways) < most:
        cuts = (
            (*values.best_cut(_among(rows, way), goal), way, values)
            for way in ways
            for values in way
        )
        gain, halves, way, values = max(cuts, key=lambda cut: cut[0])
        if gain < _LEAST_GAIN * len(rows):
            break
        ways.remove(way)
        ways += [[half if each is values else each for each in way] for half in halves]
    # Numbers rise, and common levels come first.
    return sorted(ways, key=lambda way: [values.bins[0] for values in way])
