"""The page's charts, from a run's stored results: for the notebook and the report."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.encoding import level_key
from tabnet_core.display.feature import Plot
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.comparison.charts import classes, effort, regression, scores
from tabnet_core.features.comparison.charts import differences as difference_charts
from tabnet_core.features.comparison.differences import score_by_slice
from tabnet_core.features.comparison.scoreboard import RIVALS, Scoreboard
from tabnet_core.features.comparison.stages import (
    compare,
    read_scoreboard,
    scored_jobs,
    strongest_scoreboard,
    trace_learning_curve,
    tune,
)
from tabnet_core.features.rankings import FIRST_PASS, read_findings
from tabnet_core.measures.metrics import METRICS, find_metric, positive_class
from tabnet_core.runs.context import Workspace


def comparison(workspace: Workspace, metric: str | None = None) -> go.Figure:
    return scores.overview_chart(*_board(workspace, metric))


def comparison_gap(workspace: Workspace, metric: str | None = None) -> go.Figure:
    boards = {label: read_scoreboard(job) for label, job in scored_jobs(workspace.run).items()}
    return scores.difference_chart(boards, _board(workspace, metric)[1])


def score_against_time(workspace: Workspace, metric: str | None = None) -> go.Figure:
    return scores.score_against_time_chart(*_board(workspace, metric))


def validation_losses(workspace: Workspace) -> go.Figure:
    histories = workspace.run.job(compare).result.histories
    return scores.validation_chart(histories, workspace.problem.is_classification)


def confusion(workspace: Workspace) -> go.Figure:
    problem = _require(workspace, "classification").problem
    predicted = {name: out.argmax(axis=1) for name, out in rival_outputs(workspace).items()}
    return classes.confusion_chart(problem.y[problem.split.test], predicted, problem.classes)


def roc(workspace: Workspace, label: object = None, threshold: float = 0.5) -> go.Figure:
    return classes.roc_chart(*_one_class(workspace, label), threshold)


def precision_recall(
    workspace: Workspace, label: object = None, threshold: float = 0.5
) -> go.Figure:
    return classes.precision_recall_chart(*_one_class(workspace, label), threshold)


def comparison_calibration(workspace: Workspace, label: object = None) -> go.Figure:
    return classes.calibration_chart(*_one_class(workspace, label))


def comparison_predictions(workspace: Workspace) -> go.Figure:
    problem, target = _require(workspace, "regression").problem, workspace.run.spec.target
    return regression.predicted_against_actual_chart(problem, rival_outputs(workspace), target)


def comparison_residuals(workspace: Workspace) -> go.Figure:
    problem, target = _require(workspace, "regression").problem, workspace.run.spec.target
    return regression.residuals_chart(problem, rival_outputs(workspace), target)


def comparison_slices(
    workspace: Workspace, column: str | None = None, metric: str | None = None
) -> go.Figure:
    table, column = workspace.table, workspace.run.spec.columns[0] if column is None else column
    if str(column) not in table:
        raise TabNetLensError(f"There is no column {column!r}. Use {quote_some(list(table))}.")
    chosen = METRICS[_board(workspace, metric)[1]]
    slices = score_by_slice(workspace.problem, rival_outputs(workspace), table[str(column)], chosen)
    return difference_charts.slices_chart(slices, chosen)


def comparison_importances(workspace: Workspace) -> go.Figure:
    findings = read_findings(workspace.run, workspace.problem)
    shares = None if findings is None else difference_charts.rival_shares(findings.scores)
    if shares is None:
        raise TabNetLensError("One of the two importances is missing. `run.ranking` says why.")
    return difference_charts.shares_chart(shares, difference_charts.RIVAL_COLOURS)


def more_data(workspace: Workspace, metric: str | None = None) -> go.Figure:
    curve = workspace.run.job(trace_learning_curve).result
    return effort.learning_curve_chart(curve.scores, METRICS[_board(workspace, metric)[1]])


def tuning(workspace: Workspace) -> go.Figure:
    jobs = [job for job in workspace.run.requested_jobs(tune) if job.result_so_far]
    if not jobs:
        raise TabNetLensError("This run has no tuning. Start it on the TabNet vs XGBoost page.")
    asked = jobs[-1].parameters
    return effort.tuning_chart(jobs[-1].result.trials, METRICS[asked["metric"]], asked["seconds"])


def rival_outputs(workspace: Workspace) -> dict[str, np.ndarray]:
    return {name: workspace.run.job(compare).result.outputs[name] for name in RIVALS}


def _board(workspace: Workspace, metric: str | None) -> tuple[Scoreboard, str]:
    board = strongest_scoreboard(workspace.run)
    assert board is not None
    key = metric or board.default_metric
    return board, find_metric(key, len(workspace.problem.classes) or 1).key


def _require(workspace: Workspace, task: str) -> Workspace:
    if workspace.problem.task != task:
        raise TabNetLensError(f"This chart is for {task}, and this run is not. Choose another.")
    return workspace


def _one_class(workspace: Workspace, label: object) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Which test rows have the class, and each model's probability for it."""
    problem = _require(workspace, "classification").problem
    keys, y = [level_key(known) for known in problem.classes], problem.y[problem.split.test]
    if label is not None and level_key(label) not in keys:
        raise TabNetLensError(f"There is no class {label!r}. Use {quote_some(keys)}.")
    sought = positive_class(problem) if label is None else keys.index(level_key(label))
    if len(np.unique(y == sought)) < 2:
        raise TabNetLensError("This chart needs test rows of that class and of another.")
    return y == sought, {name: out[:, sought] for name, out in rival_outputs(workspace).items()}


PLOTS = {
    draw.__name__: Plot(draw, after=(compare,))
    for draw in (
        comparison,
        comparison_gap,
        score_against_time,
        validation_losses,
        confusion,
        roc,
        precision_recall,
        comparison_calibration,
        comparison_predictions,
        comparison_residuals,
        comparison_slices,
        tuning,
    )
} | {
    "comparison_importances": Plot(comparison_importances, after=tuple(FIRST_PASS)),
    "more_data": Plot(more_data, after=(compare, trace_learning_curve)),
}
