"""Weak segments: rules found on some held-out rows, then confirmed and measured on the others."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS
from tabnet_core.data.design import Design
from tabnet_core.data.intervals import Interval
from tabnet_core.data.problem import labelled_rows
from tabnet_core.data.target import Target, as_target
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.measures.any_model import AnyModel
from tabnet_core.measures.conditions import (
    Condition,
    all_of,
    conditions_text,
    read_conditions,
    rows_meeting,
)
from tabnet_core.measures.rules import MOST_CONDITIONS, RuleSearch

FEWEST_TO_SEARCH = 30  # rows on each side
_LEAST_RATIO, _LEVEL = 1.25, 0.01
_MOST_SEGMENTS = 5
_MOST_FINDING_ROWS = 20_000
_CAP = 0.99  # the quantile beyond which an error counts no more, so that outliers make no segment
_FLOOR = 0.03  # the quantile of the target below which a prediction counts as no smaller
_MOSTLY = 0.98
_CLEAR_GROWTH = 3  # in standard errors


@dataclass(frozen=True, eq=False)
class RowErrors:
    """How wrong a model is about each row, and how wrong it usually is at that size."""

    target: Target
    design: Design
    y: np.ndarray
    outputs: np.ndarray

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.target.predicted(self.outputs)

    @cached_property
    def errors(self) -> np.ndarray:
        return self.target.errors(self.y, self.outputs)

    @property
    def doubts(self) -> np.ndarray:
        """The model's probability of a mistake. Free of luck, it guides a search on few rows."""
        return (1 - self.outputs[np.arange(len(self.y)), self.predicted]).clip(0, 1)

    @cached_property
    def grow_with_size(self) -> bool:
        return bool(np.ptp(self.scale(np.ones(len(self.y), dtype=bool))) > 0)

    def scale(self, among: np.ndarray) -> np.ndarray:
        """For each row, a size to which the errors of the rows `among` are proportional.

        Errors of prices and counts grow with the value. So the size is the prediction to a power
        from 0 (errors are alike at every size) to 1 (they are a share of the value).
        """
        errors, ones = self.errors[among], np.ones(len(self.y))
        if self.target.classes or np.mean(self.y >= 0) < _MOSTLY or self.y.max() <= 0:
            return ones
        # Most predictions of a rare count lie below its smallest value above zero.
        positive = (values[values > 0] for values in (self.y, self.predicted))
        sizes = self.predicted.clip(min=min(np.quantile(v, _FLOOR) for v in positive if len(v)))
        logs = np.log(sizes[among]) - np.log(sizes[among]).mean()
        by_chance = _CLEAR_GROWTH * errors.std() * np.linalg.norm(logs) + 1e-9 * errors.sum()
        if errors @ logs <= by_chance:
            return ones

        from scipy.optimize import brentq

        def growth_left(power: float) -> float:
            return float(errors / np.exp(power * logs) @ logs)

        return sizes ** (1 if growth_left(1) >= 0 else brentq(growth_left, 0, 1))

    def scores(self, scale: np.ndarray) -> np.ndarray:
        """What segments are found and confirmed by."""
        if self.target.classes:
            return self.errors.astype(float)
        relative = self.errors / scale
        return relative.clip(max=np.quantile(relative, _CAP) or np.inf)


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
    mistake: tuple[int, int] | None = None  # the commonest: the true class, then the predicted one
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
    report: Callable[[float], None] = lambda fraction: None,
) -> list[Segment]:
    """Worst first. Each search leaves out the rows of the rules before it."""
    finding = np.random.default_rng(0).permutation(np.flatnonzero(~confirming))[:_MOST_FINDING_ROWS]
    is_enough = min(len(finding), confirming.sum()) >= FEWEST_TO_SEARCH
    if table.empty or not is_enough or not errors.errors[finding].any():
        return []
    unclaimed, has_classes = np.ones(len(table), dtype=bool), bool(errors.target.classes)
    scores = errors.scores(errors.scale(unclaimed))
    search = RuleSearch(table.iloc[finding], scores[finding], has_classes)
    segments: list[Segment] = []
    # Each way to search goes on until a rule fails, so chance gets three tries at most.
    ways = [(False, MOST_CONDITIONS), *[(True, MOST_CONDITIONS)] * has_classes, (False, 1)]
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
        if not _is_confirmed(scores[judged], inside[judged], errors.design.take(judged)):
            ways.pop(0)
            continue
        segments.append(_measured(conditions, errors, inside, confirming, scale))
        # With a margin, or the rows just beyond a limit would come back as a segment of their own.
        unclaimed &= ~rows_meeting(table, [bins.condition(choice, 1) for bins, choice in terms])
    material = (segment for segment in segments if segment.ratio >= _LEAST_RATIO)
    return sorted(material, key=lambda s: -(s.ratio if errors.grow_with_size else s.error.estimate))


def _is_confirmed(scores: np.ndarray, inside: np.ndarray, design: Design) -> bool:
    if inside.sum() < FEWEST_ROWS or design.excess_p_value(scores, inside) > _LEVEL:
        return False
    return bool(scores[inside].mean() >= _LEAST_RATIO * scores[~inside].mean())


def _measured(
    conditions: list[Condition],
    of: RowErrors,
    meets: np.ndarray,
    confirming: np.ndarray,
    scale: np.ndarray,
) -> Segment:
    design, errors, inside = of.design.take(confirming), of.errors, meets & confirming

    def mean(values: np.ndarray, among: np.ndarray = confirming) -> Interval:
        return design.mean(values[confirming], among[confirming])

    error, elsewhere = mean(errors, meets), mean(errors, ~meets).estimate
    segment = Segment(
        conditions_text(conditions),
        rows=int(meets.sum()),
        confirming_rows=int(inside.sum()),
        share=mean(meets).estimate,
        share_of_errors=mean(errors * meets).estimate / mean(errors).estimate,
        error=error,
        elsewhere=elsewhere,
        usual=elsewhere * mean(scale, meets).estimate / mean(scale, ~meets).estimate,
    )
    if not of.target.classes:
        return replace(segment, bias=mean(of.predicted - of.y, meets))
    pairs = np.column_stack([of.y, of.predicted])[inside & errors]
    mistakes, counts = np.unique(pairs, axis=0, return_counts=True)
    mistake, share = tuple(mistakes[counts.argmax()].tolist()), float(counts.max() / counts.sum())
    return replace(segment, mistake=mistake, mistake_share=share)


def segments_frame(segments: list[Segment]) -> pd.DataFrame:
    figures = ("error", "low", "high", "elsewhere", "ratio")
    types = {"rule": str, "columns": object, "rows": int} | dict.fromkeys(figures, float)
    records = [
        (s.rule, s.columns, s.rows, *astuple(s.error), s.elsewhere, s.ratio, s.confirming_rows)
        for s in segments
    ]
    frame = pd.DataFrame(records, columns=[*types, "confirming_rows"])
    return frame.astype(types | {"confirming_rows": int})


def weak_segments(
    model: Any, X: Any, y: Any, *, groups: Any = None, random_state: int = 0
) -> pd.DataFrame:
    """Short rules for the rows on which a model does worst. Pass rows that it was not fitted on.

    Rules of up to three columns are found on half of the rows, and kept only if the other half
    confirms them. Where errors are even, the result is empty.

    Args:
        model: any fitted estimator or pipeline that takes `X`.
        groups: one label a row. A group stays in one half, and counts as one piece of evidence.

    Returns:
        One row a segment, worst first: `rule`, `columns`, `rows` (of `X`, that meet it) and their
        `positions` in `X`. Then, from its `confirming_rows` alone: `error` (the share of wrong
        classes, or the mean absolute error), its 95% interval `low` to `high`, the error
        `elsewhere`, and their `ratio`. Where errors grow with the prediction, as for prices, the
        ratio and the order allow for that.
    """
    scorer = AnyModel(model, X)
    table = scorer.table
    cells = as_target(y, X if isinstance(X, pd.DataFrame) else len(table))
    rows, target, segments = labelled_rows(cells), Target.of(scorer.classes), []
    design = Design(len(table), groups=scorer.units(groups)).take(rows)
    if len(rows) and not design.units.any() and groups is not None:
        raise TabNetLensError("All rows are in one group, so none can confirm. Leave groups out.")
    if len(rows) >= 2 * FEWEST_TO_SEARCH:
        truth = known_truth(target, cells.iloc[rows])
        errors = RowErrors(target, design, truth, scorer.outputs(table.iloc[rows]))
        confirming = design.half(np.random.default_rng(random_state))
        segments = find_segments(table.iloc[rows], errors, confirming)
    positions = [np.flatnonzero(rows_meeting(table, segment.conditions)) for segment in segments]
    return segments_frame(segments).assign(
        rows=np.array([len(found) for found in positions], dtype=int),
        positions=pd.Series(positions, dtype=object),
    )


def known_truth(target: Target, cells: pd.Series) -> np.ndarray:
    """Numbers, or class codes. A class that the model lacks gets -1, and is always missed."""
    truth = target.encode(cells)
    if target.classes and (truth < 0).all():
        raise TabNetLensError(
            f"The target holds {quote_some(list(cells.unique()))}, but the model's classes are "
            f"{quote_some(target.labels)}. Write it as the model was fitted on it."
        )
    return truth
