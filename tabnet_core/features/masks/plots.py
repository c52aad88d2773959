"""The page's charts, for a notebook. A `member` counts from 0, as in `explain`."""

import plotly.graph_objects as go

from tabnet_core.display.feature import Plot
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.masks.charts import summaries
from tabnet_core.features.masks.charts.faithfulness import faithfulness_chart
from tabnet_core.features.masks.charts.heatmaps import COLUMNS_DRAWN, mask_heatmaps
from tabnet_core.features.masks.ordering import order_labels
from tabnet_core.features.masks.stages import (
    check_faithfulness,
    collect_masks,
    faithfulness_job,
    read_masks,
)
from tabnet_core.features.masks.view import SIMILARITY, MaskView
from tabnet_core.runs.context import Workspace


def check_place(name: str, value: object, count: int) -> int:
    """A position among `count` things."""
    if value not in range(count):
        raise TabNetLensError(f"{name}={value!r} does not exist. Use 0 to {count - 1:,}.")
    return range(count).index(value)  # type: ignore[arg-type]


def _view(workspace: Workspace, member: int | None = None) -> MaskView:
    view = read_masks(workspace.run, workspace.table)
    return view if member is None else view.of_member(check_place("member", member, view.members))


def masks(workspace: Workspace, *, order: str = SIMILARITY, member: int | None = None) -> go.Figure:
    """Heatmaps of the aggregate and of each step, with rows in the order of a column or facet."""
    view = _view(workspace, member)
    if order not in (labels := order_labels(view)):
        raise TabNetLensError(f"order={order!r} is unknown. Choose from {quote_some(labels, 12)}.")
    return mask_heatmaps(view, order)


def steps(workspace: Workspace, *, member: int | None = None) -> go.Figure:
    """Each step's mean mask."""
    view = _view(workspace, member)
    return summaries.steps_chart(view, view.top_columns(COLUMNS_DRAWN))


def clusters(workspace: Workspace) -> go.Figure:
    """The mean mask of each cluster of rows."""
    view = _view(workspace)
    return summaries.clusters_chart(view, view.top_columns(COLUMNS_DRAWN))


def members(workspace: Workspace) -> go.Figure:
    """Each member's mean mask."""
    view = _view(workspace)
    return summaries.members_chart(view, view.top_columns(COLUMNS_DRAWN))


def faithfulness(workspace: Workspace) -> go.Figure:
    """How far predictions move as the most attended columns are replaced, beside the controls."""
    run = workspace.run
    return faithfulness_chart(faithfulness_job(run).result, run.spec.task == "classification")


PLOTS = {
    "masks": Plot(masks, after=(collect_masks,)),
    "mask_steps": Plot(steps, after=(collect_masks,)),
    "mask_clusters": Plot(clusters, after=(collect_masks,)),
    "mask_members": Plot(members, after=(collect_masks,)),
    "faithfulness": Plot(faithfulness, after=(check_faithfulness,)),
}
