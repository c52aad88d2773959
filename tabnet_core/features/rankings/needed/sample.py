"""The rows and columns on which the test is affordable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tabnet_core.data.features import varying_columns
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.features.rankings.design import Design
from tabnet_core.measures.thinning import sample_rows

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
        rows, judged = np.arange(len(problem.y)), np.ones(len(problem.y), dtype=bool)
        if len(names) > MOST_COLUMNS:
            chosen = {*order[:MOST_COLUMNS], *(n for group in together.values() for n in group)}
            names = [name for name in names if name in chosen]
            judged[problem.split.train] = False  # they would confirm their own luck
            limits.append(
                f"Only the {len(names)} highest-ranked columns were tested, on the rows that had "
                "no part in that ranking."
            )
        y, classes = problem.y, problem.classes
        if classes:
            counts = np.bincount(y)
            kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])
            rows, y = rows[np.isin(y, kept)], np.searchsorted(kept, y)
            if len(kept) < len(counts):
                limits.append(f"Only rows of the {len(kept)} commonest classes were used.")
            classes = [classes[code] for code in kept]
        affordable = _CELLS / max(1, len(names)) / max(1, len(classes) / 3)
        most = np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)
        rows = _draw(rows, y if classes else None, most, seed)
        everything = np.arange(len(rows))
        small = replace(
            problem,
            X=problem.X.iloc[rows][names].reset_index(drop=True),
            y=y[rows],
            classes=classes,
            weights=problem.weights_of(rows),
            split=Split(everything, everything[:0], everything[:0]),
            source_rows=problem.source_rows[rows],
            split_keys=None,
        )
        return cls(small, design.take(rows), judged[rows], limits)


def _draw(rows: np.ndarray, classes: np.ndarray | None, most: float, seed: int) -> np.ndarray:
    """A rare class's rows carry most of the evidence, so each class keeps a few hundred."""
    if classes is None:
        return sample_rows(rows, most, seed)
    parts = [rows[classes[rows] == code] for code in np.unique(classes[rows])]
    drawn = [sample_rows(p, max(round(most * len(p) / len(rows)), most / 20), seed) for p in parts]
    return np.sort(np.concatenate(drawn))
