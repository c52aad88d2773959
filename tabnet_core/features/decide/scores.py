"""What the model says of each row of the table. Every decision is worked out from this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.problem import Problem
from tabnet_core.measures.intervals import COVERAGE, resampling_units
from tabnet_core.measures.thinning import sample_rows

TRAINING, VALIDATION, TEST, UNLABELLED = range(4)
PARTS = ("training", "validation", "test", "no outcome")

_MOST_OUTPUTS = 6_000_000
_CELLS_AT_ONCE = 2_000_000
_FEWEST_OF_A_CLASS = 10
_OPEN_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Scores:
    target: str
    classes: list[str]  # empty for regression
    table_rows: int
    open_rows: int  # without an outcome; 0 when they are too few to be what the table is for
    rows: np.ndarray  # rising positions in the table: all, or a sample of a very large one
    parts: np.ndarray  # (rows,), positions in PARTS
    y: np.ndarray  # (rows,), class codes or values; NaN without an outcome
    outputs: np.ndarray  # (rows, classes) of probabilities, or (rows, 1)
    test_units: np.ndarray  # (test rows,): rows with one number are not independent
    ranges: np.ndarray | None = None  # (rows, 2), for regression
    has_own_ranges: bool = False  # else all have one width, from the validation errors

    def against_rest(self, part: int, sought: int) -> tuple[np.ndarray, np.ndarray]:
        """Of one part's rows: whether each is of the class, and its probability of that."""
        inside = self.parts == part
        return self.y[inside] == sought, self.outputs[inside, sought]

    @cached_property
    def distances(self) -> np.ndarray:
        """Each row's error: −1 at the low edge of its range, 1 at the high edge, or NaN."""
        assert self.ranges is not None
        predicted, (low, high) = self.outputs[:, 0], self.ranges.T
        errors = self.y - predicted
        reach = np.where(errors < 0, predicted - low, high - predicted)
        # A range may end at its prediction, and a hair beyond that is not far.
        return errors / np.maximum(reach, np.maximum(0.05 * (high - low), 1e-12))

    @cached_property
    def usual_sought(self) -> int:
        """The rarest class; of many, the rarest with enough validation rows to choose on."""
        known = self.y[self.parts == VALIDATION] if len(self.classes) > 2 else self.y
        counts = np.bincount(known[~np.isnan(known)].astype(int), minlength=len(self.classes))
        if len(self.classes) > 2:
            counts = np.where(counts < min(_FEWEST_OF_A_CLASS, counts.max()), np.inf, counts)
        return int(np.flatnonzero(counts == counts.min())[-1])


def score_table(
    model: Any, X: pd.DataFrame, problem: Problem, target: str, report: Callable[[float], None]
) -> Scores:
    """`X` holds the inputs of the whole table, rows without a target included."""
    parts, y = np.full(len(X), UNLABELLED, np.int8), np.full(len(X), np.nan)
    y[problem.source_rows] = problem.y
    split = problem.split
    for part, members in ((TRAINING, split.train), (VALIDATION, split.valid), (TEST, split.test)):
        parts[problem.source_rows[members]] = part
    rows = _affordable(parts, _MOST_OUTPUTS // max(len(problem.classes), 3))
    size, outputs, ranges = max(64, _CELLS_AT_ONCE // X.shape[1]), [], []
    for start in range(0, len(rows), size):
        report(start / len(rows))
        codes = model.encoder.transform(X.iloc[rows[start : start + size]])
        outputs.append(model.outputs(codes))
        if model.has_ranges:
            ranges.append(model.interval(codes, COVERAGE))
    # In single precision, probabilities near 1 would fall on the wrong side of a threshold.
    found = np.concatenate(outputs, dtype=float)
    if not problem.classes and not ranges:
        ranges = [found + _error_limits((y[rows] - found[:, 0])[parts[rows] == VALIDATION])]
    units = resampling_units(problem)
    units = np.arange(len(split.test)) if units is None else units
    return Scores(
        target=target,
        classes=[level_key(level) for level in problem.classes],
        table_rows=len(X),
        open_rows=blank if (blank := len(X) - len(problem.y)) >= _OPEN_SHARE * len(X) else 0,
        rows=rows,
        parts=parts[rows],
        y=y[rows],
        outputs=found,
        test_units=np.unique_inverse(units[np.isin(problem.source_rows[split.test], rows)])[1],
        ranges=np.concatenate(ranges) if ranges else None,
        has_own_ranges=model.has_ranges,
    )


def _affordable(parts: np.ndarray, most: int) -> np.ndarray:
    """Held-out rows come first, since the threshold rests on them."""
    if len(parts) <= most:
        return np.arange(len(parts))
    held_out = [sample_rows(np.flatnonzero(parts == p), most / 3, 0) for p in (VALIDATION, TEST)]
    others = np.flatnonzero((parts == TRAINING) | (parts == UNLABELLED))
    others = sample_rows(others, most - sum(map(len, held_out)), 0)
    return np.sort(np.concatenate([*held_out, others]))


def _error_limits(errors: np.ndarray) -> np.ndarray:
    """Split conformal limits, (2,), widened to hold the prediction itself."""
    beyond = max(int((len(errors) + 1) * round(1 - COVERAGE, 6) / 2), 1)
    ordered = np.sort(errors)
    return np.array([min(ordered[beyond - 1], 0), max(ordered[-beyond], 0)])
