"""The views of the Errors page, and what Summary and the notebook take from them."""

import json
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS, level_key
from tabnet_core.data.columns import column_of
from tabnet_core.data.written import free_name
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.features.comparison import compare, strongest_scoreboard
from tabnet_core.features.errors import charts
from tabnet_core.features.errors.compute.groups import (
    ERROR,
    RIVALS,
    ByGroup,
    figures_of,
    score_by_slice,
)
from tabnet_core.features.errors.compute.segments import Segment, segments_frame
from tabnet_core.features.errors.compute.stages import OverTime, errors_of, find_errors
from tabnet_core.features.errors.views import sentences
from tabnet_core.features.masks import collect_masks, segment_attention
from tabnet_core.measures.conditions import rows_meeting
from tabnet_core.runs.context import Workspace
from tabnet_core.words import counted

_MOST_LEFT_OUT, _MOST_LEVELS, _DRIFTS_TOLD, _DISPUTED_ROWS = 3, 12, 5, 20
_CHAPTER = Chapter(80, "Errors")
_SHOWN: dict[str, Any] = {"after": (find_errors,), "chapter": _CHAPTER}


@view("Weak segments", plot="errors", answer="errors", **_SHOWN)
def segments(subject: Subject) -> Answer:
    """The error of each weak segment, beside that of all test rows."""
    result = errors_of(subject)
    return Answer(
        sentences.errors_headline(result),
        lambda: charts.segments_chart(result, narrow=subject.narrow),
        basis=sentences.basis(subject, result),
    )


def _ranks(subject: Subject) -> list[dict[str, Any]]:
    return [{"rank": rank + 1} for rank in range(len(errors_of(subject).segments))]


@view("Inside a segment", each=_ranks, **_SHOWN)
def segment(subject: Subject, rank: int = 1) -> Answer:
    result = errors_of(subject)
    if not result.segments:
        raise DoesNotApply("No weak segment was found.")
    found = result.segments[rank - 1]
    return Answer(
        sentences.segment_sentence(result, found),
        download=(lambda: _segment_rows(subject, found)) if subject.include_rows else None,
        title=f"{rank}. {found.rule}",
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


@view("What the model looked at there", after=(find_errors, collect_masks), chapter=_CHAPTER)
def attention(subject: Subject, rank: int = 1) -> Answer:
    found = errors_of(subject).segments[rank - 1 : rank]
    if not found or not (looked := segment_attention(subject, found[0].conditions)):
        raise DoesNotApply("There are too few rows in a weak segment to compare their masks.")
    return Answer(looked[1], lambda: looked[0], title=f"What the model looked at in segment {rank}")


def first_column(workspace: Workspace) -> str:
    """To split by, until the user chooses: one of the weakest segment's."""
    found = errors_of(workspace).segments
    return found[0].columns[0] if found else workspace.run.spec.columns[0]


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
    result, target, figure = (
        errors_of(subject),
        subject.target,
        figure.replace("_", " ").capitalize(),
    )
    sought = (
        target.sought if label is None else position_of("class", level_key(label), target.labels)
    )
    split, fewest = split_by(subject, column, sought), 1 if subject.include_rows else FEWEST_ROWS
    position_of("figure", figure, list(split.means))

    def table() -> pd.DataFrame:
        texts = {"Rows": [f"{count:,}" for count in split.bases[ERROR]]}
        for name, means in split.means.items():
            pairs = zip(means, split.bases[name], strict=True)
            texts[name] = [result.with_limits(m) if rows >= fewest else "–" for m, rows in pairs]
        return pd.DataFrame(texts, pd.Index(split.names, name="Group"))

    return Answer(
        sentences.groups_sentence(result, split, figure, sought),
        lambda: charts.groups_chart(result, split, figure, fewest=fewest, narrow=subject.narrow),
        table,
        split.frame,
        notes=[
            sentences.small_groups_note(split, figure),
            sentences.figures_note(result, target, sought),
        ],
        title=f"Figures by {split.column}",
    )


def _over_time(subject: Subject) -> OverTime:
    if (time := errors_of(subject).over_time) is None:
        raise DoesNotApply("This run is not split by time. Analyse it with a time column.")
    return time


@view("Error over time", plot="errors_over_time", is_finding=False, **_SHOWN)
def over_time(subject: Subject) -> Answer:
    """The error period by period, for a split by time."""
    result, time = errors_of(subject), _over_time(subject)
    return Answer(
        sentences.time_sentence(result, time),
        lambda: charts.time_chart(result, time),
        notes=["The model learned from the training rows, so its error there flatters it."],
    )


@view("Drift", plot="drift", is_finding=False, **_SHOWN)
def drift(subject: Subject, column: str | None = None) -> Answer:
    """A column that drifted, in the training rows and in the test rows; by default the most."""
    time = _over_time(subject)
    if not (names := [each.column for each in time.drifts]):
        raise DoesNotApply(sentences.drift_sentence(time))
    found = time.drifts[position_of("drifted column", column or names[0], names)]
    return Answer(
        sentences.drift_sentence(time),
        lambda: charts.drift_chart(found, narrow=subject.narrow),
        points=[
            each.in_words("test") for each in ([found] if column else time.drifts[:_DRIFTS_TOLD])
        ],
        notes=[
            f"Checked: {counted(time.columns_checked, 'column')}, the target among them. One has "
            "drifted when a tenth of the rows or more moved to other values, beyond chance."
        ],
    )


@view("Where TabNet and XGBoost differ", after=(find_errors, compare), chapter=_CHAPTER)
def disputed(subject: Subject) -> Answer:
    problem, target, result = subject.problem, subject.target, errors_of(subject)
    outputs, y = subject.run.job(compare).result.outputs, problem.y[problem.split.test]
    gaps = np.abs(outputs["tabnet"] - outputs["xgboost"]).sum(axis=1)
    worst = np.argsort(-gaps, kind="stable")[:_DISPUTED_ROWS]

    def text(value: Any, row: np.ndarray | None = None) -> str:
        if not target.classes:
            return result.amount(value)
        if row is None:
            return target.labels[value]
        shown = target.sought if target.width == 2 else value
        return f"{target.labels[value]} ({target.format(row[shown])} {target.labels[shown]})"

    def table() -> pd.DataFrame:
        found = {
            "Row": problem.source_rows[problem.split.test[worst]],
            "Actual": [*map(text, y[worst])],
        }
        for key, name in RIVALS.items():
            found[name] = [*map(text, target.predicted(outputs[key][worst]), outputs[key][worst])]
        return pd.DataFrame(found)

    sentence = sentences.disagreement_sentence(result, target, y, outputs)
    return Answer(sentence, table=table if subject.include_rows else None)


@view("Both models by group", plot="comparison_slices", after=(find_errors, compare))
def slices(subject: Subject, column: object = None, metric: str | None = None) -> Answer:
    """TabNet's and XGBoost's scores in each group that a column makes."""
    run, problem, board = subject.run, subject.problem, strongest_scoreboard(subject.run)
    used = problem.target.find_metric(metric or (board.default_metric if board else None))
    bands = _bands(subject, column, problem.source_rows[problem.split.test])
    found = score_by_slice(problem, run.job(compare).result.outputs, bands, used)
    found = found[found["rows"] >= (1 if subject.include_rows else FEWEST_ROWS)]
    return Answer(
        sentences.slices_sentence(found, str(bands.name)),
        lambda: charts.slices_chart(found, used.label, narrow=subject.narrow),
        download=lambda: found,
        notes=[
            "Test rows are in brackets, and intervals are 95%, so about one group in twenty looks "
            "clear by chance. A group has no dot where the metric is undefined."
        ],
    )


VIEWS = (segments, segment, attention, groups, over_time, drift, disputed, slices)


def weakest_segment(subject: Subject) -> str | None:
    """In a sentence, or that there is none; None until the stage is done."""
    return segments(subject).sentence if segments.is_ready(subject.run) else None


def error_cautions(subject: Subject) -> list[str]:
    """For a split by time: an error that grows, and columns that drifted."""
    if not segments.is_ready(subject.run) or (time := errors_of(subject).over_time) is None:
        return []
    grows = [sentences.time_sentence(errors_of(subject), time)] if time.trend > 0 else []
    return grows + ([sentences.drift_sentence(time)] if time.drifts else [])


def segments_table(workspace: Workspace) -> pd.DataFrame:
    """As `weak_segments` gives it. `rows` counts validation and test rows."""
    return segments_frame(errors_of(workspace).segments)


def as_json(subject: Subject) -> dict[str, Any]:
    if not segments.is_ready(subject.run):
        return {}
    listed = (
        [] if subject.warning else json.loads(segments_table(subject).to_json(orient="records"))
    )
    found: dict[str, Any] = {"weak_segments": listed}
    if time := errors_of(subject).over_time:
        found["drift"] = {each.column: each.shift for each in time.drifts}
    return found
