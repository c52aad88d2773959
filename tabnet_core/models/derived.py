"""What the rivals read: the codes, then the parts of dates, then perhaps means of the target."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from tabnet_core.data.parts import Part
from tabnet_core.data.problem import Problem

_FEW_LEVELS = 8
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class DerivedInputs:
    parts: list[Part] = field(default_factory=list)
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
        parts = problem.encoder.parts(codes)
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        weights, fold = weights / weights.mean(), _folds(problem, rows, seed)
        folds, tables, held_out = [(fold != k, fold == k) for k in range(_FOLDS)], [], []
        for column in many_levels(problem) if means else []:
            size = len(problem.encoder.columns[column].levels) + 1
            slots = _slots(codes[:, column], size)
            for target in _targets(problem, rows):
                tables.append((column, level_means(slots, size, target, weights)))
                held_out.append(out_of_fold_means(slots, target, weights, folds))
        return cls(parts, tables), _beside(codes, parts, held_out)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        means = [table[_slots(codes[:, column], len(table))] for column, table in self.means]
        return _beside(codes, self.parts, means)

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
        return cls([Part(*part) for part in saved["parts"]], means)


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
    keys = problem.design.groups
    units = np.arange(len(rows)) if keys is None else np.unique_inverse(keys[rows])[1]
    return np.random.default_rng(seed).permutation(units.max() + 1)[units] % _FOLDS


def _slots(codes: np.ndarray, size: int) -> np.ndarray:
    return np.where((codes >= 0) & (codes < size), codes, size - 1).astype(int)


def level_means(
    slots: np.ndarray, size: int, target: np.ndarray, weights: np.ndarray, prior: float = 1
) -> np.ndarray:
    """Each level's mean, with `prior` more rows at the mean of all."""
    overall = target @ weights / (weights.sum() or 1.0)
    totals = np.bincount(slots, weights * target, size)
    return (totals + prior * overall) / (np.bincount(slots, weights, size) + prior)


def out_of_fold_means(
    slots: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    folds: list[tuple[np.ndarray, np.ndarray]],
    prior: float = 1,
) -> np.ndarray:
    """Each row's `level_means`. A fold is a mask of the rows to learn from, and one of its own."""
    means, size = np.zeros(len(slots), dtype=np.float32), slots.max(initial=0) + 1
    for others, own in folds:
        means[own] = level_means(slots, size, target, weights * others, prior)[slots[own]]
    return means


def _beside(codes: np.ndarray, parts: list[Part], means: list[np.ndarray]) -> np.ndarray:
    added = [*(part.of(codes) for part in parts), *means]
    return np.column_stack([codes, *added]).astype(np.float32) if added else codes
