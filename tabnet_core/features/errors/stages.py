"""The stage behind the Errors page."""

from dataclasses import dataclass

import numpy as np

from tabnet_core.data.encoding import level_key
from tabnet_core.data.units import column_unit
from tabnet_core.features.errors.drift import OverTime, find_drifts, periods_of, times_of
from tabnet_core.features.errors.estimates import chance_of_excess, mean_interval
from tabnet_core.features.errors.row_errors import RowErrors
from tabnet_core.features.errors.segments import Segment, find_segments
from tabnet_core.features.train import train
from tabnet_core.measures.intervals import Interval, resampling_units
from tabnet_core.measures.metrics import positive_class
from tabnet_core.runs.context import Context
from tabnet_core.runs.stage import stage

MOST_COLUMNS = 200
_MOST_ROWS, _MOST_OUTPUTS = 50_000, 2_000_000  # of each part of the split
_LEAST_TREND = 1.1


@dataclass(frozen=True, eq=False)
class Errors:
    target: str
    classes: list[str]  # empty for regression
    unit: str
    sought: int  # the class that figures by group are about, unless another is chosen
    # The test rows, or a sample of very many.
    table_rows: np.ndarray
    y: np.ndarray
    outputs: np.ndarray
    units: np.ndarray
    error: Interval
    finding_rows: int
    columns_searched: int
    allows_for_size: bool  # errors grow with the prediction, and segments are judged net of that
    segments: list[Segment]
    over_time: OverTime | None = None


@stage("errors", "Errors", needs=(train,), place=75)
def find_errors(context: Context) -> Errors:
    context.report(0, "Scoring the held-out rows")
    problem, spec = context.problem, context.spec
    valid, test = (_sample(context, rows) for rows in (problem.split.valid, problem.split.test))
    rows, is_test = np.concatenate([valid, test]), np.arange(len(valid) + len(test)) >= len(valid)
    errors, units = _row_errors(context, rows), resampling_units(problem, rows)
    units = rows if units is None else units
    attention = context.models["tabnet"].feature_importances
    leading = np.sort(np.argsort(-attention, kind="stable")[:MOST_COLUMNS])
    # No test row shares a time or a group with the rows that a rule is found on.
    columns = [problem.names[i] for i in leading if problem.names[i] != spec.split.column]
    segments = find_segments(
        problem.X[columns].iloc[rows],
        errors,
        is_test,
        units,
        lambda fraction: context.report(fraction, "Searching for weak segments"),
    )
    is_by_time = problem.split_kind == "time"
    return Errors(
        spec.target,
        [level_key(label) for label in problem.classes],
        column_unit(spec.reading, spec.target),
        positive_class(problem) if len(problem.classes) == 2 else _rarest(errors.y[is_test]),
        table_rows=problem.source_rows[test],
        y=errors.y[is_test],
        outputs=errors.outputs[is_test],
        units=units[is_test],
        error=mean_interval(errors.errors[is_test], units[is_test]),
        finding_rows=len(valid),
        columns_searched=len(columns),
        allows_for_size=errors.grow_with_size,
        segments=segments,
        over_time=_over_time(context, columns, rows, errors, is_test, units)
        if is_by_time
        else None,
    )


def _sample(context: Context, rows: np.ndarray) -> np.ndarray:
    most = min(_MOST_ROWS, _MOST_OUTPUTS // max(len(context.problem.classes), 1))
    return np.sort(np.random.default_rng(context.spec.seed).permutation(rows)[:most])


def _row_errors(context: Context, rows: np.ndarray) -> RowErrors:
    outputs = context.models.outputs("tabnet", context.problem.codes[rows])
    return RowErrors(context.problem.y[rows], outputs)


def _rarest(y: np.ndarray) -> int:
    if y.dtype.kind == "f":
        return 0
    classes, counts = np.unique_counts(y)
    return int(classes[counts.argmin()])


def _over_time(
    context: Context,
    columns: list[str],
    rows: np.ndarray,
    held_out: RowErrors,
    is_test: np.ndarray,
    units: np.ndarray,
) -> OverTime:
    context.report(1, "Looking for drift")
    problem, spec, errors = context.problem, context.spec, held_out.errors
    times, is_dated = times_of(context.table[spec.split.column].iloc[problem.source_rows])
    learned = _sample(context, problem.split.train)
    parts = {
        "Training": (learned, _row_errors(context, learned).errors),
        "Validation": (rows[~is_test], errors[~is_test]),
        "Test": (rows[is_test], errors[is_test]),
    }
    periods = [
        period
        for part, (members, values) in parts.items()
        for period in periods_of(part, problem, members, times[members], values)
    ]
    earlier, later = float(errors[~is_test].mean()), float(errors[is_test].mean())
    grows = later > _LEAST_TREND * earlier and chance_of_excess(errors, is_test, units) < 0.025
    shrinks = earlier > _LEAST_TREND * later and chance_of_excess(errors, ~is_test, units) < 0.025
    compared = problem.source_rows[np.concatenate([learned, rows[is_test]])]
    table = context.table[[*columns, spec.target]].iloc[compared]
    drifts = find_drifts(table, np.arange(len(table)) >= len(learned))
    trend = int(grows) - int(shrinks)
    column = str(spec.split.column)
    return OverTime(column, is_dated, periods, earlier, later, trend, drifts, table.shape[1])
