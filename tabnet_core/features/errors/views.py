"""The views of the Errors page. Rules name only round values, and levels that rows share."""

import json
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS, level_key
from tabnet_core.data.columns import column_of
from tabnet_core.data.target import Target
from tabnet_core.data.written import free_name
from tabnet_core.display.trust import weighting_note
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.features.comparison import compare, strongest_scoreboard
from tabnet_core.features.errors import charts
from tabnet_core.features.errors.compute.groups import (
    ERROR,
    RIVALS,
    SMALL_GROUP,
    ByGroup,
    figures_of,
    score_by_slice,
)
from tabnet_core.features.errors.compute.segments import FEWEST_TO_SEARCH, Segment, segments_frame
from tabnet_core.features.errors.compute.stages import (
    MOST_COLUMNS,
    Errors,
    OverTime,
    errors_of,
    find_errors,
)
from tabnet_core.measures.conditions import rows_meeting
from tabnet_core.runs.context import Workspace
from tabnet_core.words import counted, fixed_text, in_words, percent

_MOST_LEFT_OUT, _MOST_LEVELS, _DRIFTS_TOLD, _FEW_TEST_ROWS = 3, 12, 5, 500
_CHAPTER = Chapter(80, "Errors")
_SHOWN: dict[str, Any] = {"after": (find_errors,), "chapter": _CHAPTER}
# Each figure by group, as the subject of a sentence.
_OF_NUMBERS = {
    "Error": "The average error",
    "Actual": "The actual {}",
    "Predicted": "The predicted {}",
    "Bias": "The bias (predicted less actual)",
}
_OF_CLASSES = {
    "Error": "The share of wrong predictions",
    "Actual": "The share of rows with {}",
    "Selected": "The share predicted as {}",
    "True positive rate": "The share of rows with {} that are found",
    "False positive rate": "The share of other rows wrongly predicted as {}",
}


@view("Weak segments", plot="errors", answer="errors", **_SHOWN)
def segments(subject: Subject) -> Answer:
    """The error of each weak segment, beside that of all test rows."""
    result, target, spec = errors_of(subject), subject.target, subject.run.spec
    basis = [
        f"Rules are found on {counted(result.finding_rows, 'validation row')}, then confirmed and "
        f"measured on {counted(len(result.y), 'test row')}, split {spec.split.describe()}. "
        "Intervals are 95%.",
        spec.weight and f"The figures are weighted by {spec.weight}, but the search is not.",
        _decision_note(target),
    ]
    if len(spec.columns) > MOST_COLUMNS:
        basis.append(f"Only the {MOST_COLUMNS} columns that TabNet attends to most are searched.")
    if result.allows_for_size:
        basis.append("Errors grow with the prediction here, so large values alone make no segment.")
    if not result.segments and len(result.y) < _FEW_TEST_ROWS:
        basis.append("With so few rows, only a large difference could show.")
    return Answer(
        _weakest(target, result, " (weighted)" * bool(spec.weight)),
        lambda: charts.segments_chart(target, result, narrow=subject.narrow),
        basis=" ".join(filter(None, basis)),
    )


def _weakest(target: Target, result: Errors, manner: str) -> str:
    if not result.error.estimate:
        return f"The model made no mistake on the {counted(len(result.y), 'test row')}."
    if min(result.finding_rows, len(result.y)) < FEWEST_TO_SEARCH:
        return "There are too few held-out rows to tell where the model does worst."
    if not result.segments:
        return "No kind of row was found to be clearly harder for the model than the rest."
    worst = result.segments[0]
    error, elsewhere = target.format(worst.error.estimate), target.format(worst.elsewhere)
    rows = f"those {worst.confirming_rows:,} test rows"
    if target.classes:
        told = f"gets {error} of {rows} wrong{manner}, against {elsewhere} of the others"
        return f"The model does worst where {worst.rule}: it {told}."
    usual = f"against {elsewhere} in the others"
    if result.allows_for_size and np.isfinite(worst.ratio):
        usual = f"{fixed_text(worst.ratio, 1)} times its usual error on predictions of that size"
    told = f"it is off by {error} on average{manner} in {rows}, {usual}"
    return f"The model does worst where {worst.rule}: {told}."


def _decision_note(target: Target) -> str:
    if target.threshold is None:
        return ""
    rule = target.threshold.rule(in_words([target.labels[target.sought]]))
    return f"Predictions follow the run's decision, which selects {rule}."


def _ranks(subject: Subject) -> list[dict[str, Any]]:
    return [{"rank": rank + 1} for rank in range(len(errors_of(subject).segments))]


@view("Inside a segment", each=_ranks, **_SHOWN)
def segment(subject: Subject, rank: int = 1) -> Answer:
    """How much of the error it holds, and of what kind that is."""
    if not (found := errors_of(subject).segments):
        raise DoesNotApply("No weak segment was found.")
    own, target = found[rank - 1], subject.target
    whole, kind = "error", "The model is not clearly too high or too low here."
    if own.mistake:
        true, predicted = (in_words([target.labels[code]]) for code in own.mistake)
        whole, share = "mistakes", percent(own.mistake_share)
        kind = f"In {share} of those, the model predicts {predicted} where the truth is {true}."
    elif own.bias and own.bias.side:
        side, by = "high" if own.bias.side > 0 else "low", target.change_text(own.bias.estimate)
        kind = f"The model predicts too {side} here, by {by} on average."
    return Answer(
        f"These {own.confirming_rows:,} rows are {percent(own.share)} of the test rows, and hold "
        f"{percent(own.share_of_errors)} of the {whole}. {kind}",
        download=(lambda: _segment_rows(subject, own)) if subject.include_rows else None,
        title=f"{rank}. {own.rule}",
    )


def _segment_rows(subject: Subject, found: Segment) -> pd.DataFrame:
    """Its test rows with their predictions, the most wrong first."""
    result, target = errors_of(subject), subject.target
    rows, predicted = subject.table.iloc[result.table_rows], target.predicted(result.outputs)
    predicted = np.array(target.labels)[predicted] if target.classes else predicted
    wrong = target.errors(result.y, result.outputs).astype(float)
    order = np.lexsort((-target.losses(result.y, result.outputs), -wrong))
    inside = order[rows_meeting(rows, found.conditions)[order]]
    return rows.assign(**{free_name("prediction", rows.columns): predicted}).iloc[inside]


def first_column(workspace: Workspace) -> str:
    """To split by, until the user chooses: one of the weakest segment's."""
    found, columns = errors_of(workspace).segments, workspace.problem.encoder.columns
    return found[0].columns[0] if found else min(columns, key=lambda c: c.kind == "text").name


def _bands(subject: Subject, column: object, table_rows: np.ndarray) -> pd.Series:
    name = first_column(subject) if column is None else str(column)
    position_of("column", name, list(subject.table.columns))
    cells = subject.table[name]
    return column_of(cells, subject.run.spec.reading).bands(cells).iloc[table_rows].rename(name)


def split_by(subject: Subject, column: object, sought: int) -> ByGroup:
    """The test rows' figures by any column of the table."""
    result, problem = errors_of(subject), subject.problem
    design = problem.design.take(problem.source_rows.searchsorted(result.table_rows))
    figures = figures_of(subject.target, result.y, result.outputs, sought)
    return ByGroup(_bands(subject, column, result.table_rows), figures, design)


def figure_words(target: Target) -> dict[str, str]:
    return _OF_CLASSES if target.classes else _OF_NUMBERS


def _reported_columns(subject: Subject) -> list[dict[str, Any]]:
    """One of the weakest segment's, and left-out columns that have few values."""
    table, spec = subject.table, subject.run.spec
    left_out = table.columns.difference([*spec.columns, spec.target], sort=False)
    few = [name for name in left_out if 1 < table[name].nunique() <= _MOST_LEVELS]
    return [{"column": name} for name in (None, *few[:_MOST_LEFT_OUT])]


@view("Figures by group", plot="errors_by_group", each=_reported_columns, **_SHOWN)
def groups(
    subject: Subject, column: str | None = None, *, figure: str = ERROR, label: object = None
) -> Answer:
    """One figure, such as "false positive rate", for each group that a column makes."""
    target, figure = subject.target, figure.replace("_", " ").capitalize()
    position_of("figure", figure, list(figure_words(target)))
    code = target.sought if label is None else position_of("class", level_key(label), target.labels)
    split, fewest = split_by(subject, column, code), 1 if subject.include_rows else FEWEST_ROWS

    def table() -> pd.DataFrame:
        texts = {"Rows": [f"{count:,}" for count in split.bases[ERROR]]}
        for name, means in split.means.items():
            pairs = zip(means, split.bases[name], strict=True)
            texts[name] = [charts.with_limits(target, m) if n >= fewest else "–" for m, n in pairs]
        return pd.DataFrame(texts, pd.Index(split.names, name="Group"))

    has_small = min(split.bases[figure], default=0) < SMALL_GROUP
    meaning = "Error is the mean distance from the truth; bias is predicted less actual."
    if target.classes:
        rule = _decision_note(target) or "Each row gets its most probable class."
        meaning = f"Positive means {target.outcome(code)}. {rule}"
    return Answer(
        _gap_sentence(target, split, figure, code),
        lambda: charts.groups_chart(target, split, figure, fewest=fewest, narrow=subject.narrow),
        table,
        split.frame,
        notes=[
            f"Open marks have under {SMALL_GROUP} rows, and are not compared." * has_small,
            f"From {counted(len(errors_of(subject).y), 'test row')}, with 95% intervals. {meaning}",
            weighting_note(subject.run.spec),
        ],
        title=f"Figures by {split.column}",
    )


def _gap_sentence(target: Target, split: ByGroup, figure: str, code: int) -> str:
    what, name = figure_words(target)[figure].format(target.outcome(code)), in_words([split.column])
    if (gap := split.gap(figure)) is None:
        return f"Comparing by {name} takes two groups of at least {SMALL_GROUP} test rows."
    high, low = (target.format(split.means[figure][group].estimate) for group in gap[:2])
    if not gap.is_clear:
        span = f"is {high} throughout" if high == low else f"runs from {low} to {high}"
        return f"{what} does not clearly differ by {name}: it {span}."
    higher, lower = (in_words([split.names[group]]) for group in gap[:2])
    return f"{what} is {high} where {name} is {higher}, against {low} where it is {lower}."


def _over_time(subject: Subject) -> OverTime:
    if (time := errors_of(subject).over_time) is None:
        raise DoesNotApply("This run is not split by time. Analyse it with a time column.")
    return time


@view("Error over time", plot="errors_over_time", is_finding=False, **_SHOWN)
def over_time(subject: Subject) -> Answer:
    """The error period by period, for a split by time."""
    time, target = _over_time(subject), subject.target
    verdict = {1: "grows", -1: "shrinks", 0: "shows no clear change"}[time.trend]
    return Answer(
        f"The error {verdict} over time: {target.format(time.earlier)} on the validation rows, "
        f"then {target.format(time.later)} on the test rows, which come later.",
        lambda: charts.time_chart(target, time),
        notes=["The model learned from the training rows, so its error there flatters it."],
    )


@view("Drift", plot="drift", is_finding=False, **_SHOWN)
def drift(subject: Subject, column: str | None = None) -> Answer:
    """A column that drifted, in the training rows and in the test rows; by default the most."""
    time = _over_time(subject)
    if not (names := [each.column for each in time.drifts]):
        raise DoesNotApply("No column drifted between the training rows and the test rows.")
    found = time.drifts[position_of("drifted column", column or names[0], names)]
    told = [found] if column else time.drifts[:_DRIFTS_TOLD]
    return Answer(
        f"Between the training rows and the test rows, {in_words(names, 3)} drifted.",
        lambda: charts.drift_chart(found, narrow=subject.narrow),
        points=[each.in_words("test") for each in told],
        notes=[
            f"Checked: {counted(time.columns_checked, 'column')}, the target among them. One has "
            "drifted when a tenth of the rows or more moved to other values, beyond chance.",
            "Rows count alike here, whatever their weight." * bool(subject.run.spec.weight),
        ],
    )


@view("Where TabNet and XGBoost differ", after=(find_errors, compare), chapter=_CHAPTER)
def disputed(subject: Subject) -> Answer:
    problem, target, test = subject.problem, subject.target, subject.problem.split.test
    outputs, y = subject.run.job(compare).result.outputs, problem.y[test]
    ours, theirs = (target.predicted(outputs[name]) for name in RIVALS)
    if not target.classes:
        closer = percent(np.mean(np.abs(ours - y) < np.abs(theirs - y)))
        apart = target.change_text(np.median(np.abs(ours - theirs)))
        sentence = (
            f"TabNet's and XGBoost's predictions are typically {apart} apart, and TabNet's is the "
            f"closer one on {closer} of the test rows."
        )
    elif (differ := ours != theirs).any():
        sentence = (
            f"TabNet and XGBoost give different classes to {differ.sum():,} of "
            f"{counted(len(y), 'test row')}. There, TabNet is right on "
            f"{(ours == y)[differ].sum():,} and XGBoost on {(theirs == y)[differ].sum():,}."
        )
    else:
        sentence = "TabNet and XGBoost give the same class to every test row."
    return Answer(sentence)


@view("Both models by group", plot="comparison_slices", after=(find_errors, compare))
def slices(subject: Subject, column: object = None, metric: str | None = None) -> Answer:
    """TabNet's and XGBoost's scores in each group that a column makes."""
    run, problem, board = subject.run, subject.problem, strongest_scoreboard(subject.run)
    used = problem.target.find_metric(metric or (board.default_metric if board else None))
    bands = _bands(subject, column, problem.source_rows[problem.split.test])
    found = score_by_slice(problem, run.job(compare).result.outputs, bands, used)
    found = found[found["rows"] >= (1 if subject.include_rows else FEWEST_ROWS)]
    name, leads = in_words([str(bands.name)]), {"TabNet": "side > 0", "XGBoost": "side < 0"}
    told = [
        f"{model} is clearly ahead where {name} is {ahead}."
        for model, test in leads.items()
        if (ahead := " or ".join(found.query(test)["slice"]))
    ]
    if found["low"].isna().all():
        told = [f"No group of {name} has enough test rows to tell the two models apart."]
    return Answer(
        " ".join(told) or f"Neither model is clearly ahead in any group of {name}.",
        lambda: charts.slices_chart(found, used.label, narrow=subject.narrow),
        download=lambda: found.drop(columns="side"),
        notes=[
            "Test rows are in brackets, and intervals are 95%. The sentence allows for the number "
            "of groups. A group has no dot where the metric is undefined."
        ],
    )


VIEWS = (segments, segment, groups, over_time, drift, disputed, slices)


def error_cautions(subject: Subject) -> list[str]:
    """For a split by time: an error that grows, and columns that drifted."""
    if not segments.is_ready(subject.run) or (time := errors_of(subject).over_time) is None:
        return []
    faults = {over_time: time.trend > 0, drift: time.drifts}
    return [shown(subject).sentence for shown, is_found in faults.items() if is_found]


def segments_table(workspace: Workspace) -> pd.DataFrame:
    """As `weak_segments` gives it. `rows` counts validation and test rows."""
    return segments_frame(errors_of(workspace).segments)


def as_json(subject: Subject) -> dict[str, Any]:
    if not segments.is_ready(subject.run):
        return {}
    listed = json.loads(segments_table(subject).to_json(orient="records"))
    found: dict[str, Any] = {"weak_segments": [] if subject.warning else listed}
    if time := errors_of(subject).over_time:
        found["drift"] = {each.column: each.shift for each in time.drifts}
    return found
