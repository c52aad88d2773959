"""The stage behind the Errors page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.columns import Date, Number, column_spelled_by
from tabnet_core.data.design import Design
from tabnet_core.data.intervals import Interval
from tabnet_core.data.target import Target
from tabnet_core.features.errors.compute.drift import Drift, find_drifts
from tabnet_core.features.errors.compute.groups import SMALL_GROUP
from tabnet_core.features.errors.compute.segments import RowErrors, Segment, find_segments
from tabnet_core.features.train import train
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.stage import stage

MOST_COLUMNS = 200
_MOST_ROWS, _MOST_OUTPUTS = 50_000, 2_000_000  # of each part of the split
_MOST_PERIODS = 6  # in each part
_LEAST_TREND = 1.1


@dataclass(frozen=True)
class Period:
    part: str
    middle: float  # the mean time; for dates, in days since 1970
    rows: int
    error: Interval


@dataclass(frozen=True, eq=False)
class OverTime:
    column: str
    is_dated: bool
    periods: list[Period]
    earlier: float  # the error on the validation rows
    later: float  # and on the test rows
    trend: int
    drifts: list[Drift]  # largest first
    columns_checked: int


@dataclass(frozen=True, eq=False)
class Errors:
    # The test rows, or a sample of very many.
    table_rows: np.ndarray
    y: np.ndarray
    outputs: np.ndarray
    error: Interval
    finding_rows: int
    allows_for_size: bool  # errors grow with the prediction, and segments are judged net of that
    segments: list[Segment]
    over_time: OverTime | None = None


@stage("errors", "Errors", needs=(train,), place=75)
def find_errors(context: Context) -> Errors:
    report = partial(context.report, message="Searching for weak segments")
    report(0)
    return _assess(context, context.problem.target, report)


def errors_of(workspace: Workspace) -> Errors:
    """Under the run's threshold, if it has one: that changes which rows are wrong."""
    run, target = workspace.run, workspace.target
    stored = run.job(find_errors).result
    if target.threshold is None:
        return stored
    if not (kept := _kept(run.folder, run.is_shared, target.threshold)):
        kept.append(_assess(workspace, target, lambda fraction: None))
    return kept[0]


@lru_cache(maxsize=16)
def _kept(*key: Any) -> list[Errors]:
    return []


def _assess(source: Context | Workspace, target: Target, report: Callable[[float], None]) -> Errors:
    problem, spec = source.problem, source.run.spec
    model = source.model() if isinstance(source, Workspace) else source.models["tabnet"]
    most = min(_MOST_ROWS, _MOST_OUTPUTS // target.width)
    learned, valid, test = (
        np.sort(np.random.default_rng(spec.seed).permutation(rows)[:most])
        for rows in vars(problem.split).values()
    )

    def errors_in(rows: np.ndarray) -> RowErrors:
        outputs = model.outputs(problem.codes[rows])
        return RowErrors(target, problem.design.take(rows), problem.y[rows], outputs)

    rows, is_test = np.concatenate([valid, test]), np.arange(len(valid) + len(test)) >= len(valid)
    errors, over_time = errors_in(rows), None
    leading = np.sort(np.argsort(-model.feature_importances, kind="stable")[:MOST_COLUMNS])
    # No test row shares a time or a group with the rows that a rule is found on.
    columns = [
        column.name
        for column in (problem.encoder.columns[index] for index in leading)
        if column.name not in (spec.split.column, *spec.exclude) and column.kind != "text"
    ]
    segments = find_segments(problem.X[columns].iloc[rows], errors, is_test, report)
    if spec.split.kind == "time":
        parts = {
            "Training": (learned, errors_in(learned).errors),
            "Validation": (valid, errors.errors[~is_test]),
            "Test": (test, errors.errors[is_test]),
        }
        trend = trend_of(errors.errors, is_test, errors.design)
        over_time = _over_time(source, columns, parts, trend)
    return Errors(
        table_rows=problem.source_rows[test],
        y=errors.y[is_test],
        outputs=errors.outputs[is_test],
        error=problem.design.take(test).mean(errors.errors[is_test]),
        finding_rows=len(valid),
        allows_for_size=errors.grow_with_size,
        segments=segments,
        over_time=over_time,
    )


def trend_of(errors: np.ndarray, is_later: np.ndarray, design: Design) -> int:
    """1 if the errors clearly grow, −1 if they clearly shrink, else 0."""
    sign = 1 if errors[is_later].mean() > errors[~is_later].mean() else -1
    is_worse = is_later if sign > 0 else ~is_later
    is_large = errors[is_worse].mean() > _LEAST_TREND * errors[~is_worse].mean()
    return sign if is_large and design.excess_p_value(errors, is_worse) < 0.025 else 0


def _over_time(
    source: Context | Workspace,
    columns: list[str],
    parts: dict[str, tuple[np.ndarray, np.ndarray]],
    trend: int,
) -> OverTime:
    """`parts` has the rows of each part of the split, and their errors."""
    problem, spec = source.problem, source.run.spec
    cells = source.table[spec.split.column] if spec.split.column else pd.Series(source.table.index)
    column, periods = column_spelled_by(cells), []
    times = column.numbers(cells) if isinstance(column, Number) else pd.factorize(cells, True)[0]
    for part, (rows, errors) in parts.items():
        own, design = times[problem.source_rows[rows]], problem.design.take(rows)
        count = int(np.clip(len(rows) // (2 * SMALL_GROUP), 1, _MOST_PERIODS))
        codes = np.ceil(pd.Series(own).rank(pct=True).to_numpy() * count)
        for inside in (codes == code for code in np.unique(codes[~np.isnan(codes)])):
            error = design.take(inside).mean(errors[inside])
            periods.append(Period(part, float(own[inside].mean()), int(inside.sum()), error))
    learned, test = parts["Training"][0], parts["Test"][0]
    table = source.table[[*columns, spec.target]].iloc[problem.source_rows[np.r_[learned, test]]]
    drifts = find_drifts(table, np.arange(len(table)) >= len(learned))
    earlier, later = (
        problem.design.take(rows).mean(errors).estimate for rows, errors in list(parts.values())[1:]
    )
    name, is_dated = spec.split.column or "Row", isinstance(column, Date)
    return OverTime(name, is_dated, periods, earlier, later, trend, drifts, table.shape[1])
