"""Scoring the table, the list to act on with its reasons, and deciding from Python."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import cell_text, level_key
from tabnet_core.data.choices import Choices
from tabnet_core.data.design import Design, sample_rows
from tabnet_core.data.intervals import COVERAGE
from tabnet_core.data.problem import Problem
from tabnet_core.data.review import written_rows
from tabnet_core.data.target import Costs, Threshold
from tabnet_core.data.weights import column_weights
from tabnet_core.data.written import free_name
from tabnet_core.display.labels import shorten
from tabnet_core.display.trust import read_trust
from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.decide import rules
from tabnet_core.features.decide.rules import TEST, TRAINING, UNLABELLED, VALIDATION, Far, Scores
from tabnet_core.features.train import train
from tabnet_core.models.shapley import background_rows, leading_values
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.stage import stage
from tabnet_core.words import points_text, rounded_text

MOST_WITH_REASONS = 50_000

_MOST_OUTPUTS, _CELLS_AT_ONCE = 6_000_000, 2_000_000
_OPEN_SHARE = 0.05
_REASONS, _LONGEST_CELL, _LEAST_PROBABILITY = 3, 80, 0.0005


@stage("decide", "Scores to decide on", needs=(train,), place=35)
def score_rows(context: Context) -> Scores:
    report = partial(context.report, message="Scoring every row")
    report(0)
    return score_table(context.models["tabnet"], context.table, context.problem, report)


def score_table(
    model: Any, table: pd.DataFrame, problem: Problem, report: Callable[[float], None]
) -> Scores:
    """Of the whole table, rows without a target included."""
    X, exposure = table[problem.names], problem.target.exposure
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
        if model.has_ranges and not exposure:
            ranges.append(model.interval(codes, COVERAGE))
    # In single precision, probabilities near 1 would fall on the wrong side of a threshold.
    found = np.concatenate(outputs, dtype=float)
    if not problem.classes and not ranges:
        scale = np.ones_like(found)
        if exposure:  # Pearson residuals, or one event in a short time would head the list.
            times = column_weights(table, exposure, "exposure")[rows, None]
            scale = np.sqrt(found.clip(min=1e-12) / np.where(times > 0, times, 1))
        errors = ((y[rows, None] - found) / scale)[parts[rows] == VALIDATION, 0]
        ranges = [(found + scale * _error_limits(errors)).clip(min=0 if exposure else -np.inf)]
    return Scores(
        target=problem.target.name if problem.classes else problem.target.quantity(),
        classes=problem.target.labels,
        table_rows=len(X),
        open_rows=blank if (blank := len(X) - len(problem.y)) >= _OPEN_SHARE * len(X) else 0,
        rows=rows,
        parts=parts[rows],
        y=y[rows],
        outputs=found,
        ranges=np.concatenate(ranges) if ranges else None,
    )


def _affordable(parts: np.ndarray, most: int) -> np.ndarray:
    """Held-out rows come first, since the threshold rests on them, and training rows last."""
    kept = [sample_rows(np.flatnonzero(parts == part), most / 3, 0) for part in (VALIDATION, TEST)]
    for part in (UNLABELLED, TRAINING):
        kept.append(sample_rows(np.flatnonzero(parts == part), most - sum(map(len, kept)), 0))
    return np.sort(np.concatenate(kept))


def _error_limits(errors: np.ndarray) -> np.ndarray:
    """Split conformal limits, (2,), widened to hold the prediction itself."""
    beyond = max(int((len(errors) + 1) * round(1 - COVERAGE, 6) / 2), 1)
    ordered = np.sort(errors)
    return np.array([min(ordered[beyond - 1], 0), max(ordered[-beyond], 0)])


def design_of(problem: Problem, scores: Scores) -> Design:
    """Of the scored rows, which count alike: acting on one takes the same, whatever its weight."""
    # A row without an outcome borrows a neighbour's place, and never counts.
    places = problem.source_rows[:-1].searchsorted(scores.rows)
    return replace(problem.design.take(places), weights=None)


def decide_on(
    workspace: Workspace,
    *,
    budget: int | None = None,
    costs: Sequence[float] | None = None,
    sought: object = None,
) -> pd.DataFrame:
    """The list to act on, of a run whose rows are scored. A budget or costs store a threshold.

    Args:
        budget: how many rows without an outcome, or else held-out rows, can be acted on.
        costs: of a false alarm, and of a miss.
        sought: the class to find; by default the stored one, or the rarest.
    """
    run, rule = workspace.run, None
    scores, aim = run.job(score_rows).result, _aim(budget, costs)
    if scores.classes:
        # With both given, a damaged choice does not stand in the way of a new one.
        is_whole = aim is not None and sought is not None
        target = workspace.problem.target if is_whole else workspace.target
        code, stored = target.sought, target.threshold
        if sought is not None:
            code = position_of("class", level_key(sought), scores.classes)
        earlier = stored and (stored.budget.rows if stored.budget else stored.costs)
        usual = earlier or rules.usual_budget(scores)
        rule = rules.choose_threshold(scores, code, usual if aim is None else aim)
        if aim is not None:
            run.choose(rule)
    elif aim is not None or sought is not None:
        raise TabNetLensError(
            f"A budget, costs and a class are for classes, and {scores.target!r} is a number. "
            "Leave them out to list the rows far outside their range."
        )
    if (trust := read_trust(run)) and trust.warning:
        warnings.warn(trust.warning, TabNetLensWarning, stacklevel=3)
    return list_table(workspace.table, run.spec, scores, rule or Far(), scores.pick(rule or Far()))


def _aim(budget: object, costs: object) -> int | Costs | None:
    match budget, costs:
        case None, None:
            return None
        case Integral() as rows, None:
            return int(rows)
        case None, (Real() as false_alarm, Real() as miss):
            return Costs(float(false_alarm), float(miss))
    raise TabNetLensError(
        f"budget={budget!r} and costs={costs!r} do not make a threshold. Give either a whole "
        "number of rows as the budget, or two costs: of a false alarm and of a miss."
    )


def list_table(
    table: pd.DataFrame,
    spec: RunSpec,
    scores: Scores,
    rule: Threshold | Far,
    picked: np.ndarray,
    reasons: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The row's number and ids, our columns, then the rest of the user's."""
    rows = scores.rows[picked]
    theirs = table.iloc[rows].reset_index(drop=True)
    if isinstance(rule, Far):
        assert scores.ranges is not None
        predicted, (low, high) = scores.outputs[picked, 0], scores.ranges[picked].T
        gap = scores.y[picked] - predicted
        rates = {"actual_rate": scores.y[picked], "rate": predicted}
        exact = rates if spec.exposure else {"prediction": predicted}
        exact |= {"gap": gap, "range_low": low, "range_high": high}
        width = np.median(np.diff(scores.ranges)) or 1e-12
        figures = {name: v.round(max(0, 4 - int(np.log10(width)))) for name, v in exact.items()}
    else:
        probabilities = scores.outputs[picked, rule.sought].round(6)
        figures = {f"probability_{scores.classes[rule.sought]}": probabilities}
    ours = pd.DataFrame(
        {"row": rows, "part": np.array(rules.PARTS)[scores.parts[picked]], **figures}
    )
    ours = ours if reasons is None else ours.join(reasons)
    ours = ours.rename(columns=lambda name: free_name(name, table.columns))
    number, split, *found = ours.columns
    first = [*id_columns(spec, table), spec.target]
    return ours.join(theirs)[[number, *first, *found, *table.columns.drop(first), split]]


def as_in_the_file(run: Run, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The run's table as the user wrote it, if the file is kept, and its plain numbers' columns."""
    if "choices" not in run.spec.reading or run.original is None:
        return table, []
    written = written_rows(run.original, Choices.from_json(run.spec.reading["choices"]))
    if "Separator" not in run.spec.reading.get("format", {}):
        return written, []  # The cells of a sheet keep their own types.
    plain = table.select_dtypes("number").astype(float)
    read = written[plain.columns].apply(pd.to_numeric, errors="coerce").astype(float)
    return written, [str(name) for name in plain if read[name].equals(plain[name])]


def id_columns(spec: RunSpec, table: pd.DataFrame) -> list[str]:
    """Those of the table that name a row or its group."""
    ignored = spec.reading.get("ignored", {})
    return [name for name in table.columns if ignored.get(name) in ("id", "groups")]


@dataclass(frozen=True, eq=False)
class ListReasons:
    texts: pd.DataFrame  # for the first rows of the list, in its order


@stage("list_reasons", "Reasons", needs=(score_rows,), private=True)
def explain_list(
    context: Context, scope: str, rows: int, sought: int, side: rules.Side | None
) -> ListReasons:
    """Lists that differ only in their threshold are the top of one order, so `rows` names one."""
    report = partial(context.report, message="Weighing each row's columns")
    report(0)
    scores, model = context.run.job(score_rows).result, context.models["tabnet"]
    picked = scores.pick(Far(side, 0) if side else Threshold(sought, 0), scope)[:rows]
    cells = context.table[list(context.spec.columns)].iloc[scores.rows[picked]]
    codes, explained = model.encoder.transform(cells), np.full(len(cells), sought)
    background = background_rows(model, context.problem, context.spec.seed)
    return ListReasons(reasons_in_words(model, cells, codes, background, explained, report))


def reasons_job(run: Run, rule: Threshold | Far, scope: str, rows: int) -> Job[ListReasons]:
    sought, side = (0, rule.side) if isinstance(rule, Far) else (rule.sought, None)
    rows = min(rows, MOST_WITH_REASONS)
    return run.job(explain_list, scope=scope, rows=rows, sought=sought, side=side)


def reasons_in_words(
    model: Any,
    cells: pd.DataFrame,
    codes: np.ndarray,
    background: np.ndarray,
    explained: np.ndarray,
    report: Callable[[float], None],
) -> pd.DataFrame:
    """`reason_1` to `reason_3`, such as `contract = monthly, +18 points`, largest first.

    They are Shapley values for the output that `explained` gives each row. `cells` has the model's
    inputs in its order. A row with fewer reasons has blanks for the rest.
    """
    in_points = model.outputs(background[:1]).shape[1] > 1
    text, least = (points_text, _LEAST_PROBABILITY) if in_points else (rounded_text, 0)
    columns, values = leading_values(model, codes, background, explained, report)
    top = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :_REASONS]
    columns, values = (np.take_along_axis(each, top, axis=1) for each in (columns, values))
    texts = np.full((len(cells), _REASONS), None)
    for column in np.unique(columns):
        name, own = cells.columns[column], cells.iloc[:, column].to_numpy(object)
        for row, place in np.argwhere((columns == column) & (np.abs(values) > least)):
            cell = shorten(cell_text(own[row]), _LONGEST_CELL)
            texts[row, place] = f"{name} = {cell}, {text(values[row, place], signed=True)}"
    return pd.DataFrame(texts, columns=[f"reason_{n + 1}" for n in range(_REASONS)], dtype="str")
