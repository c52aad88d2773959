"""Plotly figures of rankings. `narrow` asks for the layout of a phone."""

from tabnet_core.features.rankings.charts.agreement import (
    agreement_heatmap,
    fuji_chart,
    retraining_chart,
    slope_chart,
)
from tabnet_core.features.rankings.charts.direction import (
    attention_heatmap,
    beeswarm,
    dependence_plot,
    direction_chart,
)
from tabnet_core.features.rankings.charts.scores import (
    MOST_COLUMNS,
    VERDICT_COLOURS,
    association_chart,
    needed_chart,
    scores_chart,
    shares_chart,
    stability_chart,
)

__all__ = [
    "MOST_COLUMNS", "VERDICT_COLOURS", "agreement_heatmap", "association_chart",
    "attention_heatmap", "beeswarm", "dependence_plot", "direction_chart", "fuji_chart",
    "needed_chart", "retraining_chart", "scores_chart", "shares_chart", "slope_chart",
    "stability_chart",
]  # fmt: skip
