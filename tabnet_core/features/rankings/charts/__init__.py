"""Plotly figures of rankings. `narrow` asks for the layout of a phone."""

from tabnet_core.features.rankings.charts.agreement import (
    agreement_heatmap,
    fuji_chart,
    slope_chart,
)
from tabnet_core.features.rankings.charts.common import MOST_COLUMNS
from tabnet_core.features.rankings.charts.direction import (
    beeswarm,
    dependence_plot,
    direction_chart,
)
from tabnet_core.features.rankings.charts.needed import MOST_BARS, needed_chart
from tabnet_core.features.rankings.charts.retraining import retraining_chart
from tabnet_core.features.rankings.charts.san import attention_heatmap
from tabnet_core.features.rankings.charts.scores import scores_chart, stability_chart

__all__ = [
    "MOST_BARS", "MOST_COLUMNS", "agreement_heatmap", "attention_heatmap", "beeswarm",
    "dependence_plot", "direction_chart", "fuji_chart", "needed_chart", "retraining_chart",
    "scores_chart", "slope_chart", "stability_chart",
]  # fmt: skip
