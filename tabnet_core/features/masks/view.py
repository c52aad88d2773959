"""The sampled masks as a reader sees them: one member's steps, for a selection of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.units import with_unit
from tabnet_core.display.labels import axis_labels, label_width
from tabnet_core.features.masks.sample import PARTS, MaskFacts, MaskSample, errors_of
from tabnet_core.measures.cells import as_levels, is_ordered
from tabnet_core.measures.conditions import Condition, OneOf, Rule, all_of, rows_meeting
from tabnet_core.measures.threshold import Threshold, predicted_classes

ROWS_DRAWN, COLUMNS_DRAWN = 240, 20

# What rows can be ordered, filtered and grouped by, beside the table's own columns.
CLUSTER, CLASS, TRUE_VALUE = "Cluster", "True class", "True value"
PREDICTION, ERROR, OUTCOME, PART = "Prediction", "Error", "Right or wrong", "Part of the split"
SIMILARITY, SEGMENT = "Similarity", "Weak segment"
INSIDE, OUTSIDE = "In the segment", "Other rows"
# How our own facets, and their levels, read in a sentence.
_SPOKEN_NAMES = {
    CLUSTER: "the cluster",
    CLASS: "the true class",
    TRUE_VALUE: "the true value",
    PREDICTION: "the prediction",
    ERROR: "the error",
    OUTCOME: "the prediction",
    PART: "the row",
    SEGMENT: "the row",
}
_SPOKEN_LEVELS = {
    OUTCOME: {"Right": "right", "Wrong": "wrong"},
    PART: {part: f"a {part.lower()} row" for part in PARTS},
    SEGMENT: {INSIDE: "in the segment", OUTSIDE: "outside the segment"},
}
_OURS = {*_SPOKEN_NAMES, SIMILARITY}


def spoken(condition: Condition) -> Condition:
    """`the prediction is wrong`, for what would read `Right or wrong is Wrong`."""
    if isinstance(condition, OneOf) and (levels := _SPOKEN_LEVELS.get(condition.name)):
        condition = replace(condition, levels=tuple(levels[level] for level in condition.levels))
    return replace(condition, name=_SPOKEN_NAMES.get(condition.name, condition.name))


@dataclass(frozen=True, eq=False)
class Clusters:
    labels: np.ndarray  # (rows,)
    places: np.ndarray  # (rows,): each row's place in an order that keeps like rows together
    rules: list[Rule]
    separation: float  # the mean silhouette: near 0 for a continuum, 1 for distinct clusters


@dataclass(frozen=True, eq=False)
class MaskView:
    sample: MaskSample
    facts: MaskFacts
    clusters: Clusters
    table: pd.DataFrame  # the user's whole table
    rows: np.ndarray  # the selection, as positions in the sample
    # None shows the ensemble's aggregate with the steps of the member closest to it.
    chosen_member: int | None = None
    conditions: tuple[Condition, ...] = ()
    segment: tuple[Condition, ...] = ()  # on the table's columns: rows to set beside the others
    threshold: Threshold | None = None  # the run's, which decides what is predicted
    reading: Mapping[str, Any] = field(default_factory=dict)  # the run's, which gives the units
    # What the charts have room for.
    rows_drawn: int = ROWS_DRAWN
    chosen_columns: np.ndarray | None = None
    narrow: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, conditions: Sequence[Condition]) -> Self:
        keep = np.ones(len(self), dtype=bool)
        for condition in conditions:
            keep &= condition.holds(self.facet(condition.name))
        return replace(self.take(keep), conditions=(*self.conditions, *conditions))

    def without(self, label: str) -> Self:
        """The same selection, less its filter on one facet."""
        everything = replace(self, rows=np.arange(len(self.sample.y)), conditions=())
        return everything.where([c for c in self.conditions if c.name != label])

    def with_segment(self, conditions: Sequence[Condition]) -> Self:
        """Refuses conditions that do not fit the table."""
        rows_meeting(self.table.head(), conditions)
        return replace(self, segment=tuple(conditions))

    @cached_property
    def in_segment(self) -> np.ndarray:
        names = list({condition.name for condition in self.segment})
        return rows_meeting(self.table[names].iloc[self.table_rows], self.segment)

    def drawn(self, most: int) -> Self:
        """A random few of the rows. A segment gets half the room, however small it is."""
        turns = np.where(self.in_segment, self.in_segment.cumsum(), (~self.in_segment).cumsum())
        rows = self.rows[np.argsort(turns, kind="stable")[:most]]
        return replace(self, rows=rows, chosen_columns=self.columns)

    def take(self, index: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[index])

    @property
    def selection(self) -> str:
        return all_of([spoken(condition) for condition in self.conditions])

    @property
    def names(self) -> list[str]:
        return self.facts.names

    @property
    def members(self) -> int:
        return len(self.sample.masks)

    @property
    def member(self) -> int:
        return self.facts.member if self.chosen_member is None else self.chosen_member

    @property
    def table_rows(self) -> np.ndarray:
        return self.sample.table_rows[self.rows]

    @cached_property
    def masks(self) -> np.ndarray:
        """(steps, rows, columns)."""
        return self.sample.masks[self.member][:, self.rows]

    @property
    def step_shares(self) -> np.ndarray:
        """(steps,): each step's mean share of the decision."""
        return self.sample.step_shares[self.member, self.rows].mean(axis=0)

    @cached_property
    def member_aggregates(self) -> np.ndarray:
        """(members, rows, columns)."""
        return self.sample.aggregates[:, self.rows]

    @cached_property
    def aggregate(self) -> np.ndarray:
        """(rows, columns)."""
        each = self.member_aggregates
        return each.mean(axis=0) if self.chosen_member is None else each[self.chosen_member]

    def mask(self, step: int | None) -> np.ndarray:
        """(rows, columns) of one step, or of the aggregate for None."""
        return self.aggregate if step is None else self.masks[step]

    @cached_property
    def attention(self) -> np.ndarray:
        """(columns,): the mean aggregate mask."""
        return self.aggregate.mean(axis=0, dtype=float)

    def top_columns(self, most: int) -> np.ndarray:
        return np.argsort(-self.attention, kind="stable")[:most]

    @property
    def columns(self) -> np.ndarray:
        """Those that are drawn."""
        chosen = self.chosen_columns
        return self.top_columns(COLUMNS_DRAWN) if chosen is None else chosen

    @property
    def labels(self) -> list[str]:
        return axis_labels([self.names[i] for i in self.columns], label_width(self.narrow))

    @property
    def errors(self) -> np.ndarray:
        return errors_of(self.sample.y[self.rows], self.outputs)

    @property
    def outputs(self) -> np.ndarray:
        return self.sample.outputs[self.rows]

    def cells(self, column: str) -> pd.Series:
        return self.table[column].iloc[self.table_rows].reset_index(drop=True)

    @cached_property
    def own_facets(self) -> dict[str, Any]:
        y, classes, coded = self.sample.y[self.rows], self.facts.classes, pd.Categorical.from_codes
        facets = {SEGMENT: coded(1 - self.in_segment, [INSIDE, OUTSIDE])} if self.segment else {}
        if classes:
            predicted = predicted_classes(self.outputs, self.threshold)
            facets[CLASS] = coded(y, classes)
            facets[OUTCOME] = coded((predicted != y).astype(int), ["Right", "Wrong"])
            facets[PREDICTION] = coded(predicted, classes)
        else:
            facets |= {TRUE_VALUE: y, PREDICTION: self.outputs[:, 0]}
        clusters = [str(number + 1) for number in range(len(self.clusters.rules))]
        return facets | {
            ERROR: self.errors,
            CLUSTER: coded(self.clusters.labels[self.rows], clusters),
            PART: coded(self.sample.parts[self.rows], PARTS),
        }

    @cached_property
    def column_facets(self) -> dict[str, str]:
        """From a label that none of our own facets has, to the column."""
        columns = [name for name in self.table.columns if name != self.facts.target]
        return {f"{name} (column)" if name in _OURS else name: name for name in columns}

    @property
    def facets(self) -> list[str]:
        return [*self.own_facets, *self.column_facets]

    def titled(self, label: str) -> str:
        """A facet's label, with its unit."""
        return with_unit(self.reading, label) if label in self.column_facets else label

    def facet(self, label: str) -> pd.Series:
        """One value a row: numbers, dates, or a categorical of text."""
        if label not in self.column_facets:
            return pd.Series(self.own_facets[label])
        cells = self.cells(self.column_facets[label])
        return cells if is_ordered(cells) else as_levels(cells)
