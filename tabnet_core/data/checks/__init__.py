"""Checks that come before an analysis. Most take a `TableSetup` and yield `Finding`s."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tabnet_core.data.choices import Choices, Remedy
from tabnet_core.data.problem import Problem
from tabnet_core.data.summaries import ColumnSummary

Severity = Literal["error", "warning", "note"]

_LARGEST = 1e100  # whose square is still a number
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2_000_000


@dataclass(frozen=True)
class Finding:
    """An error stops an analysis, a warning may spoil it, and a note is good to know."""

    check: str
    level: Severity
    text: str
    columns: tuple[str, ...] = ()
    remedy: Remedy | None = None


@dataclass(frozen=True)
class TableSetup:
    """A table that can be analysed, with its target, inputs and split settled."""

    table: pd.DataFrame
    summaries: Mapping[str, ColumnSummary]
    choices: Choices
    inputs: list[str]
    texts: tuple[str, ...]  # the columns of free text
    problem: Problem  # for its target, rows, design and split; it holds only one of the inputs

    @property
    def target(self) -> str:
        return self.problem.target.name

    def of_kind(self, kind: str) -> list[ColumnSummary]:
        """The inputs and the target that have this type. Free text has none."""
        used = (self.summaries[name] for name in (*self.inputs, self.target))
        return [
            summary for summary in used if summary.kind == kind and summary.name not in self.texts
        ]

    @cached_property
    def sampled(self) -> np.ndarray:
        """Some of the problem's rows, in random order."""
        size = min(_SAMPLE_ROWS, max(200, _SAMPLE_CELLS // len(self.inputs)))
        return np.random.default_rng(0).permutation(len(self.problem.y))[:size]

    @cached_property
    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """Their inputs (rows, inputs) and target. Levels become codes."""
        frame = self.table[self.inputs].iloc[self.problem.source_rows[self.sampled]]
        is_number = np.array([self.summaries[name].kind == "number" for name in self.inputs])
        values = np.empty(frame.shape, order="F")
        values[:, is_number] = frame.loc[:, is_number].to_numpy(float)
        for index in np.flatnonzero(~is_number):
            cells = frame.iloc[:, index]
            is_date = cells.dtype.kind == "M"
            codes = cells.to_numpy().astype(float) if is_date else pd.factorize(cells)[0]
            values[:, index] = np.where(cells.isna(), np.nan, codes)
        y = self.problem.y[self.sampled]
        y = y if self.problem.classes else y.clip(-_LARGEST, _LARGEST)
        return np.where(np.abs(values) < _LARGEST, values, np.nan), y

    @cached_property
    def is_ordered(self) -> np.ndarray:
        """For each input, whether its values are quantities and not mere labels."""
        return np.array([self.summaries[name].kind != "category" for name in self.inputs])


def standardised(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and length 1, so that products are correlations. Blanks become 0."""
    is_known = ~np.isnan(values)
    values = np.where(is_known, values, 0)
    centred = (values - values.sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)) * is_known
    lengths = np.linalg.norm(centred, axis=0)
    is_flat = lengths <= 1e-12 * np.abs(values).max(axis=0)
    return centred / np.where(is_flat, np.inf, lengths)
