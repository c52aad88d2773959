"""What boosted trees read: the codes, then the parts of dates, then perhaps means of the target."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from tabnet_core.data.calendar import CalendarPart, calendar_parts, with_calendar
from tabnet_core.data.problem import Problem

_FEW_LEVELS = 8
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class TreeInputs:
    parts: list[CalendarPart] = field(default_factory=list)
    # A column, and the target's mean for each of its levels. The last mean is for blanks.
    means: list[tuple[int, np.ndarray]] = field(default_factory=list)

    @classmethod
    def fit(
        cls, problem: Problem, rows: np.ndarray, *, means: bool = False, seed: int = 0
    ) -> tuple[Self, np.ndarray]:
        """Also gives the inputs of `rows`, whose means leave each row's own fold out.

        A mean that held the row's own target would make a column of rare levels look perfect.
        """
        codes = problem.codes[rows]
        parts = calendar_parts(codes, problem.encoder)
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        weights, fold = weights / weights.mean(), _folds(problem, rows, seed)
        tables, held_out = [], []
        for column in many_levels(problem) if means else []:
            size = len(problem.encoder.columns[column].levels) + 1
            slots = _slots(codes[:, column], size)
            for target in _targets(problem, rows):
                tables.append((column, _means(slots, size, target, weights)))
                folded = [_means(slots, size, target, weights * (fold != k)) for k in range(_FOLDS)]
                held_out.append(np.array(folded, dtype=np.float32)[fold, slots])
        return cls(parts, tables), _beside(with_calendar(codes, parts), held_out)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        means = [table[_slots(codes[:, column], len(table))] for column, table in self.means]
        return _beside(with_calendar(codes, self.parts), means)

    def folded(self, values: np.ndarray) -> np.ndarray:
        """(rows, inputs, …) → (rows, columns, …): each added input counts for its own column."""
        sources = [part.column for part in self.parts] + [column for column, _ in self.means]
        columns = values.shape[1] - len(sources)
        totals = values[:, :columns].copy()
        for position, column in enumerate(sources, columns):
            totals[:, column] += values[:, position]
        return totals

    def to_json(self) -> dict[str, Any]:
        return {"parts": self.parts, "means": [(c, table.tolist()) for c, table in self.means]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        means = [(column, np.array(table)) for column, table in saved["means"]]
        return cls([CalendarPart(*part) for part in saved["parts"]], means)


def level_counts(problem: Problem) -> list[int]:
    """By column; 0 for numbers, dates and excluded columns."""
    return [0 if c.name in problem.excluded else len(c.levels) for c in problem.encoder.columns]


def many_levels(problem: Problem) -> list[int]:
    return [column for column, count in enumerate(level_counts(problem)) if count > _FEW_LEVELS]


def _targets(problem: Problem, rows: np.ndarray) -> list[np.ndarray]:
    y, classes = problem.y[rows], len(problem.classes)
    if not classes:
        return [(y - y.mean()) / (y.std() or 1.0)]
    return [(y == k).astype(float) for k in ([1] if classes == 2 else range(classes))]


def _folds(problem: Problem, rows: np.ndarray, seed: int) -> np.ndarray:
    """A group's rows share a fold, as they share a side of the split."""
    keys = problem.split_keys if problem.split_kind == "group" else None
    units = np.arange(len(rows)) if keys is None else np.unique_inverse(keys[rows])[1]
    return np.random.default_rng(seed).permutation(units.max() + 1)[units] % _FOLDS


def _slots(codes: np.ndarray, size: int) -> np.ndarray:
    return np.where((codes >= 0) & (codes < size), codes, size - 1).astype(int)


def _means(slots: np.ndarray, size: int, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each level's mean, with one more row at the mean of all."""
    overall = target @ weights / (weights.sum() or 1.0)
    totals = np.bincount(slots, weights * target, size)
    return (totals + overall) / (np.bincount(slots, weights, size) + 1)


def _beside(inputs: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    return np.column_stack([inputs, *columns]).astype(np.float32) if columns else inputs
