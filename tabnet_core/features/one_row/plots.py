"""The page's charts, for a notebook. `row` is a position, by default a typical row's."""

import plotly.graph_objects as go

from tabnet_core.display.feature import Plot
from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import TYPICAL, collect_masks
from tabnet_core.features.one_row.charts.overview import overview_charts
from tabnet_core.features.one_row.charts.steps import build_up_chart, step_chart
from tabnet_core.features.one_row.charts.what_if import sweep_chart
from tabnet_core.features.one_row.explanation import Explained, explain_row
from tabnet_core.features.one_row.sweep import sweep
from tabnet_core.runs.context import Workspace


def _explained(workspace: Workspace, row: int | None) -> Explained:
    run = workspace.run
    if row is None:
        row = run.job(collect_masks).result.picks[TYPICAL][0]
    if row not in range(run.rows):
        raise TabNetLensError(f"row={row!r} does not exist. Use 0 to {run.rows - 1:,}.")
    return explain_row(run, workspace.models["tabnet"], workspace.table, int(row))


def one_row(workspace: Workspace, *, row: int | None = None) -> go.Figure:
    """A row's masks beside its SHAP waterfall."""
    explained = _explained(workspace, row)
    return overview_charts(explained, explained)[0]


def step(workspace: Workspace, *, row: int | None = None, step: int = 0) -> go.Figure:
    """One step's priors, scores and mask. Steps count from 0."""
    explained = _explained(workspace, row)
    return step_chart(explained, position_of("step", step, list(range(len(explained.steps)))))


def build_up(workspace: Workspace, *, row: int | None = None) -> go.Figure:
    """The prediction after each step."""
    explained = _explained(workspace, row)
    return build_up_chart(explained, len(explained.steps) - 1)


def what_if(
    workspace: Workspace, *, row: int | None = None, column: str | None = None
) -> go.Figure:
    """A row's prediction across one column, by default the one that moved it most."""
    explained = _explained(workspace, row)
    names = explained.by_effect
    name = names[0 if column is None else position_of("input", column, names)]
    return sweep_chart(
        explained, sweep(workspace.models["tabnet"], explained, workspace.table[name])
    )


PLOTS = {
    "one_row": Plot(one_row, after=(collect_masks,)),
    "one_row_step": Plot(step, after=(collect_masks,)),
    "one_row_build_up": Plot(build_up, after=(collect_masks,)),
    "what_if": Plot(what_if, after=(collect_masks,)),
}
