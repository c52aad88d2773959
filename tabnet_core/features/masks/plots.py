"""The page's charts, for a notebook. A `member` counts from 0, as in `explain`."""

from dataclasses import replace

import plotly.graph_objects as go

from tabnet_core.display.feature import Plot
from tabnet_core.display.views import position_of
from tabnet_core.features.masks import stages
from tabnet_core.features.masks.charts import summaries
from tabnet_core.features.masks.charts.faithfulness import faithfulness_chart
from tabnet_core.features.masks.charts.heatmaps import mask_heatmaps
from tabnet_core.features.masks.ordering import order_labels
from tabnet_core.features.masks.view import SIMILARITY, MaskView
from tabnet_core.runs.context import Workspace


def _view(workspace: Workspace, member: int | None = None) -> MaskView:
    view = stages.read_masks(workspace.run, workspace.table)
    if member is None:
        return view
    return replace(view, chosen_member=position_of("member", member, list(range(view.members))))


def masks(workspace: Workspace, *, order: str = SIMILARITY, member: int | None = None) -> go.Figure:
    """Heatmaps of the aggregate and of each step, with rows in the order of a column or facet."""
    view = _view(workspace, member)
    position_of("order", order, order_labels(view))
    return mask_heatmaps(view, order)


def steps(workspace: Workspace, *, member: int | None = None) -> go.Figure:
    """Each step's mean mask."""
    return summaries.steps_chart(_view(workspace, member))


def clusters(workspace: Workspace) -> go.Figure:
    """The mean mask of each cluster of rows."""
    return summaries.clusters_chart(_view(workspace))


def members(workspace: Workspace) -> go.Figure:
    """Each member's mean mask."""
    return summaries.members_chart(_view(workspace))


def faithfulness(workspace: Workspace) -> go.Figure:
    """How far predictions move as the most attended columns are replaced, beside the controls."""
    run = workspace.run
    return faithfulness_chart(
        stages.faithfulness_job(run).result, run.spec.task == "classification"
    )


PLOTS = {
    "masks": Plot(masks, after=(stages.collect_masks,)),
    "mask_steps": Plot(steps, after=(stages.collect_masks,)),
    "mask_clusters": Plot(clusters, after=(stages.collect_masks,)),
    "mask_members": Plot(members, after=(stages.collect_masks,)),
    "faithfulness": Plot(faithfulness, after=(stages.check_faithfulness,)),
}
