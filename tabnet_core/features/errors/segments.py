"""Weak segments: rules found on some held-out rows, then confirmed and measured on the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabnet_core.features.errors.estimates import chance_of_excess, mean_interval
from tabnet_core.features.errors.row_errors import RowErrors
from tabnet_core.features.errors.search import MOST_CONDITIONS, Search
from tabnet_core.measures.conditions import (
    Condition,
    all_of,
    conditions_text,
    read_conditions,
    rows_meeting,
)
from tabnet_core.measures.grid import FEWEST_ROWS
from tabnet_core.measures.intervals import Interval

FEWEST_TO_SEARCH = 30  # rows on each side
_LEAST_RATIO, _LEVEL = 1.25, 0.01
_MOST_SEGMENTS = 5
_MOST_FINDING_ROWS = 20_000


@dataclass(frozen=True)
class Segment:
    """Every figure but `rows` comes from the confirming rows, which had no say in the rule."""

    stored_conditions: str
    rows: int  # finding and confirming rows together
    confirming_rows: int
    share: float  # of the rows
    share_of_errors: float
    error: Interval  # the share of wrong classes, or the mean absolute error
    elsewhere: float  # the error of the other rows
    usual: float  # the same, but for regression as if their predictions were of this size
    # For classes: the error that the model's own probabilities expect, and the commonest mistake.
    expected: float | None = None
    mistake: tuple[int, int] | None = None  # the true class, then the predicted one
    mistake_share: float = 0.0
    bias: Interval | None = None  # for regression: predicted less true

    @property
    def conditions(self) -> list[Condition]:
        return read_conditions(self.stored_conditions)

    @property
    def rule(self) -> str:
        return all_of(self.conditions)

    @property
    def columns(self) -> list[str]:
        return [condition.name for condition in self.conditions]

    @property
    def ratio(self) -> float:
        return self.error.estimate / self.usual if self.usual else np.inf


def find_segments(
    table: pd.DataFrame,
    errors: RowErrors,
    confirming: np.ndarray,
    units: np.ndarray,
    report: Callable[[float], None] = lambda fraction: None,
) -> list[Segment]:
    """Worst first. Each search leaves out the rows of the rules before it."""
    finding = np.random.default_rng(0).permutation(np.flatnonzero(~confirming))[:_MOST_FINDING_ROWS]
    is_enough = min(len(finding), confirming.sum()) >= FEWEST_TO_SEARCH
    if table.empty or not is_enough or not errors.errors[finding].any():
        return []
    unclaimed = np.ones(len(table), dtype=bool)
    scores = errors.scores(errors.scale(unclaimed))
    search = Search(table.iloc[finding], scores[finding], errors.has_classes)
    segments: list[Segment] = []
    # Each way to search goes on until a rule fails, so chance gets three tries at most.
    ways = [(False, MOST_CONDITIONS), *[(True, MOST_CONDITIONS)] * errors.has_classes, (False, 1)]
    while ways and len(segments) < _MOST_SEGMENTS and unclaimed.any():
        report(len(segments) / _MOST_SEGMENTS)
        (by_doubt, length), scale = ways[0], errors.scale(unclaimed)
        scores = errors.scores(scale)
        guide = errors.doubts if by_doubt else scores
        rule = search.best(guide[finding], unclaimed[finding], length)
        terms = sorted(rule, key=lambda term: table.columns.get_loc(term[0].name))
        conditions = [bins.condition(choice) for bins, choice in terms]
        inside = rows_meeting(table, conditions)
        # A rule must earn its place by its new rows, not by those that it shares with a worse one.
        judged = confirming & (unclaimed | ~inside)
        if not _is_confirmed(scores[judged], inside[judged], units[judged]):
            ways.pop(0)
            continue
        segments.append(_measured(conditions, errors, inside, confirming, units, scale))
        # With a margin, or the rows just beyond a limit would come back as a segment of their own.
        unclaimed &= ~rows_meeting(table, [bins.condition(choice, 1) for bins, choice in terms])
    material = (segment for segment in segments if segment.ratio >= _LEAST_RATIO)
    return sorted(material, key=lambda s: -(s.ratio if errors.grow_with_size else s.error.estimate))


def _is_confirmed(scores: np.ndarray, inside: np.ndarray, units: np.ndarray) -> bool:
    if inside.sum() < FEWEST_ROWS or chance_of_excess(scores, inside, units) > _LEVEL:
        return False
    return bool(scores[inside].mean() >= _LEAST_RATIO * scores[~inside].mean())


def _measured(
    conditions: list[Condition],
    of: RowErrors,
    meets: np.ndarray,
    confirming: np.ndarray,
    units: np.ndarray,
    scale: np.ndarray,
) -> Segment:
    errors, inside, outside = of.errors, meets & confirming, ~meets & confirming
    segment = Segment(
        conditions_text(conditions),
        rows=int(meets.sum()),
        confirming_rows=int(inside.sum()),
        share=float(meets[confirming].mean()),
        share_of_errors=float(errors[inside].sum() / errors[confirming].sum()),
        error=mean_interval(errors[inside], units[inside]),
        elsewhere=float(errors[outside].mean()),
        usual=float(errors[outside].mean() * scale[inside].mean() / scale[outside].mean()),
    )
    if not of.has_classes:
        return replace(segment, bias=mean_interval((of.predicted - of.y)[inside], units[inside]))
    pairs = np.column_stack([of.y, of.predicted])[inside & errors]
    mistakes, counts = np.unique(pairs, axis=0, return_counts=True)
    mistake, share = tuple(mistakes[counts.argmax()].tolist()), float(counts.max() / counts.sum())
    expected = float(of.doubts[inside].mean())
    return replace(segment, expected=expected, mistake=mistake, mistake_share=share)


def segments_frame(segments: list[Segment]) -> pd.DataFrame:
    figures = {
        "rule": (str, [s.rule for s in segments]),
        "columns": (object, [s.columns for s in segments]),
        "rows": (int, [s.rows for s in segments]),
        "error": (float, [s.error.estimate for s in segments]),
        "low": (float, [s.error.low for s in segments]),
        "high": (float, [s.error.high for s in segments]),
        "elsewhere": (float, [s.elsewhere for s in segments]),
        "ratio": (float, [s.ratio for s in segments]),
        "confirming_rows": (int, [s.confirming_rows for s in segments]),
    }
    return pd.DataFrame({name: pd.Series(v, dtype=kind) for name, (kind, v) in figures.items()})
