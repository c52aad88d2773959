"""The sampled masks as a reader sees them: one member's steps, for a selection of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.features.masks.sample import PARTS, MaskFacts, MaskSample, errors_of
from tabnet_core.measures.cells import as_levels, is_ordered
from tabnet_core.measures.conditions import Condition, Rule, all_of, conditions_text

# What rows can be ordered, filtered and grouped by, beside the table's own columns.
CLUSTER, CLASS, TRUE_VALUE = "Cluster", "True class", "True value"
PREDICTION, ERROR, OUTCOME, PART = "Prediction", "Error", "Right or wrong", "Part of the split"
SIMILARITY = "Similarity"
_OURS = {CLUSTER, CLASS, TRUE_VALUE, PREDICTION, ERROR, OUTCOME, PART, SIMILARITY}


def segment_address(conditions: Sequence[Condition]) -> dict[str, str]:
    """The parameters that open Masks with these rows of the table beside the others."""
    return {"segment": conditions_text(conditions), "section": "Two groups"}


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

    def __len__(self) -> int:
        return len(self.rows)

    def of_member(self, member: int | None) -> Self:
        return replace(self, chosen_member=member)

    def where(self, conditions: Sequence[Condition]) -> Self:
        keep = np.ones(len(self), dtype=bool)
        for condition in conditions:
            keep &= condition.holds(self.facet(condition.name))
        return replace(self.take(keep), conditions=(*self.conditions, *conditions))

    def take(self, index: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[index])

    @property
    def selection(self) -> str:
        return all_of(self.conditions)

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
        if self.chosen_member is None:
            return self.member_aggregates.mean(axis=0)
        return self.member_aggregates[self.chosen_member]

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
    def errors(self) -> np.ndarray:
        return errors_of(self.sample.y[self.rows], self.outputs)

    @property
    def outputs(self) -> np.ndarray:
        return self.sample.outputs[self.rows]

    def cells(self, column: str) -> pd.Series:
        return self.table[column].iloc[self.table_rows].reset_index(drop=True)

    @property
    def own_facets(self) -> list[str]:
        results = [CLASS, OUTCOME] if self.facts.classes else [TRUE_VALUE]
        return [*results, PREDICTION, ERROR, CLUSTER, PART]

    @cached_property
    def column_facets(self) -> dict[str, str]:
        """From a label that none of our own facets has, to the column."""
        columns = [name for name in self.table.columns if name != self.facts.target]
        return {f"{name} (column)" if name in _OURS else name: name for name in columns}

    def facet(self, label: str) -> pd.Series:
        """One value a row: numbers, dates, or a categorical of text."""
        if label not in self.own_facets:
            cells = self.cells(self.column_facets[label])
            return cells if is_ordered(cells) else as_levels(cells)
        values, levels = self._own_facet(label)
        return pd.Series(pd.Categorical.from_codes(values, levels) if levels else values)

    def _own_facet(self, label: str) -> tuple[np.ndarray, Sequence[str]]:
        """Codes and their levels, or numbers and no levels."""
        y, classes = self.sample.y[self.rows], self.facts.classes
        predicted = self.outputs.argmax(axis=1) if classes else self.outputs[:, 0]
        cluster_names = [str(number + 1) for number in range(len(self.clusters.rules))]
        facets: dict[str, tuple[np.ndarray, Sequence[str]]] = {
            CLASS: (y, classes),
            TRUE_VALUE: (y, []),
            PREDICTION: (predicted, classes),
            ERROR: (self.errors, []),
            OUTCOME: ((predicted != y).astype(int), ["Right", "Wrong"]),
            CLUSTER: (self.clusters.labels[self.rows], cluster_names),
            PART: (self.sample.parts[self.rows], PARTS),
        }
        return facets[label]
