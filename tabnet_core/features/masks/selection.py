"""The sampled steps as a reader sees them: for some of the rows, in some order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.cells import as_levels
from tabnet_core.data.columns import Column, column_of
from tabnet_core.data.design import Design
from tabnet_core.display.labels import axis_labels, label_width
from tabnet_core.display.views import Subject
from tabnet_core.features.masks.compute import Masks, collect_masks
from tabnet_core.features.masks.paths import PARTS, StepSample, commonest_sets
from tabnet_core.measures.conditions import Condition, OneOf, all_of, rows_meeting

ROWS_DRAWN, COLUMNS_DRAWN = 240, 20

# What rows can be ordered, filtered and grouped by, beside the table's own columns.
PATH, LEADER, CLASS, TRUE_VALUE = "Path", "Most attended", "True class", "True value"
PREDICTION, ERROR, OUTCOME, PART = "Prediction", "Error", "Right or wrong", "Part of the split"
SIMILARITY, SEGMENT = "Similarity", "Weak segment"
INSIDE, OUTSIDE = "In the segment", "Other rows"
# How our own facets, and their levels, read in a sentence.
_SPOKEN_NAMES = {
    **{name: f"the {name.lower()}" for name in (PATH, CLASS, TRUE_VALUE, PREDICTION, ERROR)},
    LEADER: "the most attended column",
    OUTCOME: "the prediction",
    PART: "the row",
    SEGMENT: "the row",
}
_SPOKEN_LEVELS = {
    OUTCOME: {"Right": "right", "Wrong": "wrong"},
    PART: {part: f"a {part.lower()} row" for part in PARTS},
    SEGMENT: {INSIDE: "in the segment", OUTSIDE: "outside the segment"},
}


def spoken(condition: Condition) -> Condition:
    """`the prediction is wrong`, for what would read `Right or wrong is Wrong`."""
    if isinstance(condition, OneOf) and (levels := _SPOKEN_LEVELS.get(condition.name)):
        condition = replace(condition, levels=tuple(levels[level] for level in condition.levels))
    return replace(condition, name=_SPOKEN_NAMES.get(condition.name, condition.name))


@dataclass(frozen=True, eq=False)
class MaskSelection:
    subject: Subject
    stored: Masks
    rows: np.ndarray  # positions in the sample
    conditions: tuple[Condition, ...] = ()
    path: str = ""  # the key of a branch, to keep its rows alone
    segment: tuple[Condition, ...] = ()  # on the table's columns: rows to set beside the others
    # What the charts have room for.
    rows_drawn: int = ROWS_DRAWN
    chosen_columns: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: np.ndarray) -> Self:
        return replace(self, rows=self.rows[index])

    def where(self, conditions: Sequence[Condition]) -> Self:
        keep = np.ones(len(self), dtype=bool)
        for condition in conditions:
            keep &= condition.holds(self.facet(condition.name))
        return replace(self.take(keep), conditions=(*self.conditions, *conditions))

    def on_path(self, key: str) -> Self:
        return replace(self.take(np.strings.startswith(self.path_keys, key)), path=key)

    def with_segment(self, conditions: Sequence[Condition]) -> Self:
        """The test rows, as on Errors. Refuses conditions that do not fit the table."""
        rows_meeting(self.subject.table.head(), conditions)
        return replace(self, rows=np.flatnonzero(self.steps.is_test), segment=tuple(conditions))

    @cached_property
    def in_segment(self) -> np.ndarray:
        names = list({condition.name for condition in self.segment})
        return rows_meeting(self.subject.table[names].iloc[self.table_rows], self.segment)

    @property
    def filters(self) -> str:
        """What the rows have in common, or nothing."""
        on_path = [OneOf(PATH, (self.path,))] if self.path else []
        return all_of([spoken(condition) for condition in (*on_path, *self.conditions)])

    @property
    def steps(self) -> StepSample:
        return self.stored.steps

    @property
    def names(self) -> list[str]:
        return self.steps.names

    @property
    def table_rows(self) -> np.ndarray:
        return self.steps.table_rows[self.rows]

    @property
    def design(self) -> Design:
        problem = self.subject.problem
        return problem.design.take(problem.source_rows.searchsorted(self.table_rows))

    @cached_property
    def masks(self) -> np.ndarray:
        """(steps, rows, columns)."""
        return self.steps.masks[:, self.rows]

    @cached_property
    def path_keys(self) -> np.ndarray:
        """For each row, the key of the last branch that it takes."""
        keys = np.full(len(self.steps.y), "", dtype="U2")
        for branch in self.stored.paths:
            keys[branch.rows] = branch.key
        return keys[self.rows]

    @property
    def step_shares(self) -> np.ndarray:
        """(steps,): each step's mean share of the decision."""
        return self.steps.step_shares[self.rows].mean(axis=0)

    def mask(self, step: int | None = None) -> np.ndarray:
        """(rows, columns) of one step, or of the aggregate."""
        return self.steps.aggregate[self.rows] if step is None else self.masks[step]

    def top_columns(self, most: int) -> np.ndarray:
        """Those that are opened earliest, or else those that are attended to most."""
        worth = self.mask().mean(axis=0)
        if self.steps.is_stepwise:
            opened = (self.masks > 0).mean(axis=1)
            worth = np.arange(len(opened), 0, -1) ** 2 @ opened + worth / 100
        return np.argsort(-worth, kind="stable")[:most]

    @cached_property
    def columns(self) -> np.ndarray:
        """Those that are drawn."""
        chosen = self.chosen_columns
        return self.top_columns(COLUMNS_DRAWN) if chosen is None else chosen

    @property
    def labels(self) -> list[str]:
        return axis_labels([self.names[i] for i in self.columns], label_width(self.subject.narrow))

    def cells(self, name: str) -> pd.Series:
        return self.subject.table[name].iloc[self.table_rows].reset_index(drop=True)

    @cached_property
    def own_facets(self) -> dict[str, Any]:
        target, coded = self.subject.target, pd.Categorical.from_codes
        y, outputs = self.steps.y[self.rows], self.steps.outputs[self.rows]
        facets = {SEGMENT: coded(1 - self.in_segment, [INSIDE, OUTSIDE])} if self.segment else {}
        errors, predicted = target.errors(y, outputs), target.predicted(outputs)
        if target.classes:
            facets[CLASS] = coded(y, target.labels)
            facets[OUTCOME] = coded(errors.astype(int), ["Right", "Wrong"])
            facets[PREDICTION] = coded(predicted, target.labels)
            facets[ERROR] = 1 - outputs[np.arange(len(y)), y]
        else:
            facets |= {TRUE_VALUE: y, PREDICTION: predicted, ERROR: errors}
        if len(self.stored.paths) > 1:
            facets[PATH] = pd.Categorical(self.path_keys.astype("U1"))
        else:
            facets[LEADER] = as_levels(pd.Series(np.array(self.names)[self.mask().argmax(axis=1)]))
        return facets | {PART: coded(self.steps.parts[self.rows], PARTS)}

    @cached_property
    def column_facets(self) -> dict[str, str]:
        """From a label that none of our own facets has, to the column."""
        ours, target = {*_SPOKEN_NAMES, SIMILARITY}, self.subject.target.name
        columns = [name for name in self.subject.table.columns if name != target]
        return {f"{name} (column)" if name in ours else name: name for name in columns}

    @property
    def facets(self) -> list[str]:
        return [*self.own_facets, *self.column_facets]

    @property
    def orders(self) -> list[str]:
        return [SIMILARITY, *(label for label in self.facets if label not in (PATH, LEADER))]

    def facet(self, label: str) -> pd.Series:
        """One value a row: numbers, dates, or a categorical of text."""
        if label not in self.column_facets:
            return pd.Series(self.own_facets[label], name=label)
        cells = self.cells(self.column_facets[label])
        return (cells if self.column(cells).is_ordered else as_levels(cells)).rename(label)

    def column(self, cells: pd.Series) -> Column:
        return column_of(cells, self.subject.run.spec.reading)

    def drawn(self, most: int, by: str = SIMILARITY) -> tuple[Self, pd.Series]:
        """A random few of the rows by rising value, blanks last, and those values.

        A segment gets half the room, however small it is. Equal values go by similarity.
        """
        turns = np.where(self.in_segment, self.in_segment.cumsum(), (~self.in_segment).cumsum())
        rows = self.rows[np.argsort(turns, kind="stable")[:most]]
        some, target = replace(self, rows=rows, chosen_columns=self.columns), self.subject.target
        usual = PATH if PATH in some.own_facets else LEADER
        values = some.facet(usual if by == SIMILARITY else by)
        if by == PREDICTION and len(target.classes) == 2:
            probabilities = self.steps.outputs[rows, target.sought].round(3)
            values = pd.Series(probabilities, name=target.quantity(target.sought))
        is_level = isinstance(values.dtype, pd.CategoricalDtype)
        ranks = values.cat.codes if is_level else values.rank(na_option="bottom").astype(float)
        if self.steps.is_stepwise:
            likeness = [commonest_sets(mask > 0) for mask in some.masks]
            likeness.insert(0, some.path_keys)
        else:
            likeness = list(some.masks.argmax(axis=2))
        order = np.lexsort((*likeness[::-1], ranks))
        return some.take(order), values.iloc[order]

    def as_table(self) -> pd.DataFrame:
        """A line for each row: its path, the prediction after each step, and its aggregate."""
        table = {"row": self.table_rows, "part": self.facet(PART)}
        names, target = np.array(self.names), self.subject.target
        if self.steps.is_stepwise:
            table["path"] = self.path_keys
            for step, mask in enumerate(self.masks, 1):
                table[f"step {step} opens"] = ["; ".join(names[row > 0]) for row in mask]
                so_far = self.steps.predictions[step, self.rows, target.sought]
                table[f"{target.quantity(target.sought)} after step {step}"] = so_far
        masks = {f"aggregate mask: {name}": self.mask()[:, i] for i, name in enumerate(names)}
        return pd.DataFrame(table | masks).sort_values("row")


def select_masks(subject: Subject) -> MaskSelection:
    """The random rows of a run whose masks are done."""
    stored = subject.run.job(collect_masks).result
    return MaskSelection(subject, stored, stored.steps.fair_rows)
