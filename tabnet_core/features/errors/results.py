"""A run's errors as sentences, charts and tables: for other features, and for the notebook."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.encoding import level_key
from tabnet_core.data.written import free_name
from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.errors import charts, sentences
from tabnet_core.features.errors.drift import OverTime
from tabnet_core.features.errors.groups import ERROR, ByGroup, figures_of
from tabnet_core.features.errors.segments import Segment, segments_frame
from tabnet_core.features.errors.stages import Errors, find_errors
from tabnet_core.measures.conditions import rows_meeting
from tabnet_core.measures.metrics import row_losses
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run


def weakest_segment(run: Run) -> str | None:
    """The weakest segment in a sentence, or that there is none; None until the stage is done."""
    job = run.job(find_errors)
    return sentences.errors_headline(job.result) if job.status.done else None


def error_cautions(run: Run) -> list[str]:
    """For a split by time: an error that grows, and columns that drifted."""
    job = run.job(find_errors)
    if not job.status.done or (time := job.result.over_time) is None:
        return []
    grows = [sentences.time_sentence(job.result, time)] if time.trend > 0 else []
    return grows + ([sentences.drift_sentence(time)] if time.drifts else [])


def segments_table(workspace: Workspace) -> pd.DataFrame:
    """As `weak_segments` gives it. `rows` counts validation and test rows."""
    return segments_frame(workspace.run.job(find_errors).result.segments)


def segment_rows(result: Errors, segment: Segment, table: pd.DataFrame) -> pd.DataFrame:
    """A segment's test rows with their predictions, the most wrong first."""
    rows, predicted = table.iloc[result.table_rows], result.outputs[:, 0]
    if result.classes:
        predicted = np.array(result.classes)[result.outputs.argmax(axis=1)]
    order = np.argsort(-row_losses(result.y, result.outputs), kind="stable")
    inside = order[rows_meeting(rows, segment.conditions)[order]]
    return rows.assign(**{free_name("prediction", table.columns): predicted}).iloc[inside]


def sought_class(run: Run) -> int:
    """That of the run's decision, or else the rarest."""
    threshold = run.choice(Threshold)
    return run.job(find_errors).result.sought if threshold is None else threshold.sought


def split_by(run: Run, table: pd.DataFrame, column: str, sought: int) -> ByGroup:
    """The test rows' figures by any column of the table, under the run's decision if it has one."""
    result = run.job(find_errors).result
    figures = figures_of(result.y, result.outputs, sought, run.choice(Threshold))
    return ByGroup(table[column].iloc[result.table_rows], figures, result.units)


def first_column(run: Run) -> str:
    """To split by, until the user chooses: one of the weakest segment's."""
    segments = run.job(find_errors).result.segments
    return segments[0].columns[0] if segments else run.spec.columns[0]


def groups_text(result: Errors, split: ByGroup, fewest: int = 1) -> pd.DataFrame:
    """For reading: each figure with its interval, unless it rests on fewer rows than `fewest`."""
    columns = {
        name: [
            sentences.with_limits(result, mean) if rows >= fewest else "–"
            for mean, rows in zip(means, split.bases[name], strict=True)
        ]
        for name, means in split.means.items()
    }
    rows = {"Rows": [f"{count:,}" for count in split.bases[ERROR]]}
    return pd.DataFrame(rows | columns, pd.Index(split.names, name=split.column))


def plot_segments(workspace: Workspace) -> go.Figure:
    """The error of each weak segment, beside that of all test rows."""
    return charts.segments_chart(workspace.run.job(find_errors).result)


def plot_groups(
    workspace: Workspace, column: str | None = None, *, figure: str = ERROR, label: object = None
) -> go.Figure:
    """One figure, such as "false positive rate", for each group that a column makes."""
    run, result = workspace.run, workspace.run.job(find_errors).result
    column = first_column(run) if column is None else str(column)
    position_of("column", column, list(workspace.table.columns))
    sought, figure = sought_class(run), figure.replace("_", " ").capitalize()
    if label is not None:
        sought = position_of("class", level_key(label), result.classes)
    split = split_by(run, workspace.table, column, sought)
    position_of("figure", figure, list(split.means))
    return charts.groups_chart(result, split, figure)


def plot_time(workspace: Workspace) -> go.Figure:
    """The error period by period, for a split by time."""
    return charts.time_chart(workspace.run.job(find_errors).result, _over_time(workspace.run))


def plot_drift(workspace: Workspace, column: str | None = None) -> go.Figure:
    """A column that drifted, in the training rows and in the test rows; by default the most."""
    time = _over_time(workspace.run)
    if not time.drifts:
        raise TabNetLensError(f"{sentences.drift_sentence(time)} Draw the error over time instead.")
    names = [drift.column for drift in time.drifts]
    return charts.drift_chart(time.drifts[position_of("drifted column", column or names[0], names)])


def _over_time(run: Run) -> OverTime:
    time = run.job(find_errors).result.over_time
    if time is None:
        raise TabNetLensError("This run is not split by time. Analyse it with a time column.")
    return time
