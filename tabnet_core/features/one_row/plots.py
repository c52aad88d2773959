"""The page's charts, for a notebook. `row` is a position, by default a typical row's."""

from dataclasses import replace

import plotly.graph_objects as go

from tabnet_core.display.feature import Plot
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.masks import TYPICAL, check_place, collect_masks
from tabnet_core.features.one_row.charts.overview import overview_charts
from tabnet_core.features.one_row.charts.steps import build_up_chart, step_chart
from tabnet_core.features.one_row.charts.what_if import sweep_chart
from tabnet_core.features.one_row.explanation import Explained, explain_in_run
from tabnet_core.features.one_row.moves import PASSING_ON
from tabnet_core.features.one_row.row import values_to_try
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace


def _explained(workspace: Workspace, row: int | None) -> Explained:
    run = workspace.run
    typical = run.job(collect_masks).result.picks[TYPICAL][0]
    number = typical if row is None else check_place("row", row, run.rows)
    explained = explain_in_run(run, workspace.models["tabnet"], workspace.table, number, {}, None)
    return replace(explained, threshold=run.choice(Threshold))


def one_row(workspace: Workspace, *, row: int | None = None) -> go.Figure:
    """A row's masks beside its SHAP waterfall."""
    explained = _explained(workspace, row)
    return overview_charts(explained, explained, explained.predicted)[0]


def step(workspace: Workspace, *, row: int | None = None, step: int = 0) -> go.Figure:
    """One step's priors, scores and mask. Steps count from 0."""
    explained = _explained(workspace, row)
    return step_chart(explained, check_place("step", step, len(explained.steps)), PASSING_ON)


def build_up(workspace: Workspace, *, row: int | None = None) -> go.Figure:
    """The prediction after each step."""
    explained = _explained(workspace, row)
    return build_up_chart(explained, explained.predicted, len(explained.steps) - 1, PASSING_ON)


def what_if(
    workspace: Workspace, *, row: int | None = None, column: str | None = None
) -> go.Figure:
    """A row's prediction across one column, by default the one that moved it most."""
    explained = _explained(workspace, row)
    own, output = explained.row, explained.predicted
    name = explained.by_effect[0] if column is None else column
    if name not in own.coders:
        raise TabNetLensError(
            f"The model has no input {name!r}. Choose from {quote_some(explained.by_effect, 12)}."
        )
    values = values_to_try(own.coders[name], workspace.table[name], own.cells[name])
    predictions = workspace.models.outputs("tabnet", own.varied(name, values))[:, output]
    return sweep_chart(explained, name, values, predictions, output)


PLOTS = {
    "one_row": Plot(one_row, after=(collect_masks,)),
    "one_row_step": Plot(step, after=(collect_masks,)),
    "one_row_build_up": Plot(build_up, after=(collect_masks,)),
    "what_if": Plot(what_if, after=(collect_masks,)),
}
