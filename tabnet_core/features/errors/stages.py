"""The stage behind the Errors page."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tabnet_core.data.encoding import level_key
from tabnet_core.data.units import column_unit
from tabnet_core.features.errors.drift import OverTime, find_drifts, periods_of, times_of, trend_of
from tabnet_core.features.errors.estimates import mean_interval
from tabnet_core.features.errors.row_errors import RowErrors
from tabnet_core.features.errors.segments import Segment, find_segments
from tabnet_core.features.train import train
from tabnet_core.measures.intervals import Interval, resampling_units
from tabnet_core.measures.metrics import positive_class
from tabnet_core.runs.context import Context
from tabnet_core.runs.stage import stage

MOST_COLUMNS = 200
_MOST_ROWS, _MOST_OUTPUTS = 50_000, 2_000_000  # of each part of the split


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
    allows_for_size: bool  # errors grow with the prediction, and segments are judged net of that
    segments: list[Segment]
    over_time: OverTime | None = None


@stage("errors", "Errors", needs=(train,), place=75)
def find_errors(context: Context) -> Errors:
    context.report(0, "Scoring the held-out rows")
    problem, spec = context.problem, context.spec
    learned, valid, test = (_sample(context, rows) for rows in vars(problem.split).values())
    rows, is_test = np.concatenate([valid, test]), np.arange(len(valid) + len(test)) >= len(valid)
    errors, units = _row_errors(context, rows), resampling_units(problem, rows)
    units = rows if units is None else units
    attention = context.models["tabnet"].feature_importances
    leading = np.sort(np.argsort(-attention, kind="stable")[:MOST_COLUMNS])
    # No test row shares a time or a group with the rows that a rule is found on.
    columns = [problem.names[i] for i in leading if problem.names[i] != spec.split.column]
    report = partial(context.report, message="Searching for weak segments")
    segments = find_segments(problem.X[columns].iloc[rows], errors, is_test, units, report)
    over_time = None
    if problem.split_kind == "time":
        parts = {"Training": learned, "Validation": valid, "Test": test}
        over_time = _over_time(context, columns, parts, units)
    return Errors(
        spec.target,
        [level_key(label) for label in problem.classes],
        column_unit(spec.reading, spec.target),
        _rarest(errors.y[is_test]) if len(problem.classes) > 2 else positive_class(problem),
        table_rows=problem.source_rows[test],
        y=errors.y[is_test],
        outputs=errors.outputs[is_test],
        units=units[is_test],
        error=mean_interval(errors.errors[is_test], units[is_test]),
        finding_rows=len(valid),
        allows_for_size=errors.grow_with_size,
        segments=segments,
        over_time=over_time,
    )


def _sample(context: Context, rows: np.ndarray) -> np.ndarray:
    most = min(_MOST_ROWS, _MOST_OUTPUTS // max(len(context.problem.classes), 1))
    return np.sort(np.random.default_rng(context.spec.seed).permutation(rows)[:most])


def _row_errors(context: Context, rows: np.ndarray) -> RowErrors:
    outputs = context.models.outputs("tabnet", context.problem.codes[rows])
    return RowErrors(context.problem.y[rows], outputs)


def _rarest(y: np.ndarray) -> int:
    classes, counts = np.unique_counts(y)
    return int(classes[counts.argmin()])


def _over_time(
    context: Context, columns: list[str], parts: dict[str, np.ndarray], units: np.ndarray
) -> OverTime:
    """`units` are those of the validation rows, then the test rows."""
    context.report(1, "Looking for drift")
    problem, column = context.problem, str(context.spec.split.column)
    times, is_dated = times_of(context.table[column].iloc[problem.source_rows])
    errors = {part: _row_errors(context, rows).errors for part, rows in parts.items()}
    periods = [
        period
        for part, rows in parts.items()
        for period in periods_of(part, problem, rows, times[rows], errors[part])
    ]
    earlier, later = errors["Validation"], errors["Test"]
    compared = problem.source_rows[np.concatenate([parts["Training"], parts["Test"]])]
    table = context.table[[*columns, context.spec.target]].iloc[compared]
    drifts = find_drifts(table, np.arange(len(table)) >= len(parts["Training"]))
    means, trend = (float(earlier.mean()), float(later.mean())), trend_of(earlier, later, units)
    return OverTime(column, is_dated, periods, *means, trend, drifts, table.shape[1])
