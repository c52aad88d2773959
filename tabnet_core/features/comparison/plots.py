"""The page's charts under `run.plot`."""

from collections.abc import Callable

import plotly.graph_objects as go

from tabnet_core.data.encoding import level_key
from tabnet_core.display.feature import Plot
from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.charts import classes, differences, effort, regression, scores
from tabnet_core.features.comparison.differences import score_by_slice
from tabnet_core.features.comparison.importances import rival_shares
from tabnet_core.features.comparison.stages import compare, trace_learning_curve, tune
from tabnet_core.features.comparison.view import View
from tabnet_core.features.rankings import FIRST_PASS
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.stage import Stage


def _of_view(chart: Callable[[View], go.Figure], *after: Stage, task: str = "") -> Plot:
    def draw(workspace: Workspace, metric: str | None = None) -> go.Figure:
        return chart(_view(workspace, metric, task))

    return Plot(draw, (compare, *after))


def _of_class(chart: Callable[[classes.Sought], go.Figure]) -> Plot:
    def draw(workspace: Workspace, label: object = None, threshold: float = 0.5) -> go.Figure:
        view = _view(workspace, task="classification")
        known = [level_key(each) for each in view.problem.classes]
        code = None if label is None else position_of("class", level_key(label), known)
        return chart(classes.Sought.of(view, code, threshold))

    return Plot(draw, (compare,))


def _view(workspace: Workspace, metric: str | None = None, task: str = "") -> View:
    if task not in ("", workspace.problem.task):
        raise TabNetLensError(f"This chart is for {task}, and this run is not. Choose another.")
    return View.of(workspace.run, workspace.problem, metric)


def _slices(workspace: Workspace, column: object = None, metric: str | None = None) -> go.Figure:
    view, table = _view(workspace, metric), workspace.table
    name = workspace.run.spec.columns[0] if column is None else str(column)
    cells = table.iloc[:, position_of("column", name, list(table))]
    slices = score_by_slice(view.problem, view.outputs, cells, view.metric)
    return differences.slices_chart(slices, view.metric)


def _tuning(view: View) -> go.Figure:
    jobs = [job for job in view.run.requested_jobs(tune) if job.result_so_far]
    if not jobs:
        raise TabNetLensError("This run has no tuning. Start it on the TabNet vs XGBoost page.")
    return effort.tuning_chart(jobs[-1])


PLOTS = {
    "comparison": _of_view(scores.overview_chart),
    "comparison_gap": _of_view(scores.gap_chart),
    "score_against_time": _of_view(scores.score_against_time_chart),
    "validation_losses": _of_view(scores.validation_chart),
    "confusion": _of_view(classes.confusion_chart, task="classification"),
    "roc": _of_class(classes.roc_chart),
    "precision_recall": _of_class(classes.precision_recall_chart),
    "comparison_calibration": _of_class(classes.calibration_chart),
    "comparison_predictions": _of_view(regression.predictions_chart, task="regression"),
    "comparison_residuals": _of_view(regression.residuals_chart, task="regression"),
    "comparison_slices": Plot(_slices, (compare,)),
    "comparison_importances": _of_view(
        lambda view: differences.shares_chart(rival_shares(view)), *FIRST_PASS
    ),
    "more_data": _of_view(effort.learning_curve_chart, trace_learning_curve),
    "tuning": _of_view(_tuning),
}
