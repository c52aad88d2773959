"""The rows and columns on which the test is affordable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from tabnet_core.data.features import varying_columns
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.design import Design
from tabnet_core.measures.thinning import commonest_classes, sample_rows, take_rows

MOST_COLUMNS = 150
_MOST_CLASSES = 12
_CELLS, _FEWEST_ROWS, _MOST_ROWS = 300_000, 3_000, 20_000


@dataclass(frozen=True, eq=False)
class Sample:
    problem: Problem  # all its rows count as training rows, and its classes are those present
    design: Design
    judged: np.ndarray  # a mask of the rows whose losses count
    limits: list[str]

    @cached_property
    def units(self) -> list[np.ndarray]:
        """Of the judged rows."""
        return self.design.take(self.judged).units(self.problem.y[self.judged])

    @classmethod
    def of(
        cls,
        problem: Problem,
        design: Design,
        order: Sequence[str],
        together: Mapping[str, Sequence[str]],
        seed: int,
    ) -> Self:
        """`order` ranks the columns by the training rows alone."""
        names, limits = list(problem.X.columns[varying_columns(problem.codes)]), []
        is_wide = len(names) > MOST_COLUMNS
        if is_wide:
            chosen = {*order[:MOST_COLUMNS], *(n for group in together.values() for n in group)}
            names = [name for name in names if name in chosen]
            limits.append(
                f"Only the {len(names)} highest-ranked columns were tested, on the rows that had "
                "no part in that ranking."
            )
        pool = commonest_classes(problem.with_features(problem.X[names]), _MOST_CLASSES)
        if len(pool.classes) < len(problem.classes):
            limits.append(f"Only rows of the {_MOST_CLASSES} commonest classes were used.")
        affordable = _CELLS / max(1, len(names)) / max(1, len(pool.classes) / 3)
        rows = _draw(pool, np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS), seed)
        # The rows that chose a wide table's columns would confirm their own luck.
        judged = ~(is_wide & np.isin(rows, pool.split.train))
        small = take_rows(pool, [rows, rows[:0], rows[:0]])
        positions = problem.source_rows.searchsorted(small.source_rows)
        return cls(small, design.take(positions), judged, limits)


def _draw(problem: Problem, most: float, seed: int) -> np.ndarray:
    """A rare class's rows carry most of the evidence, so each class keeps more than its share."""
    strata = problem.y if problem.classes else np.zeros(len(problem.y))
    parts = [np.flatnonzero(strata == code) for code in np.unique(strata)]
    counts = [max(round(most * len(part) / len(strata)), most / 20) for part in parts]
    return np.sort(np.concatenate([*map(partial(sample_rows, seed=seed), parts, counts)]))
