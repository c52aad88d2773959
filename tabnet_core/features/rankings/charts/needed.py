"""What is lost without each needed column."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain
from tabnet_core.display.theme import GREEN, GREY, faded, height_for
from tabnet_core.features.rankings.charts.common import with_names
from tabnet_core.features.rankings.needed.result import Needs
from tabnet_core.features.rankings.needed.sentences import label_of_need, loss_text

MOST_BARS = 15


def needed_chart(needs: Needs, narrow: bool = False) -> go.Figure:
    shown = needs.needed[:MOST_BARS]
    labels = [label_of_need(need) for need in shown]
    loss, low, high = np.array([list(vars(need.loss).values()) for need in shown]).T
    bars = go.Bar(
        x=loss,
        orientation="h",
        width=min(0.62, 0.2 * len(shown)),
        marker_color=faded(GREEN, 0.45),
        error_x={"array": high - loss, "arrayminus": loss - low, "color": GREY, "width": 3},
        hovertext=[plain(f"{label_of_need(need)}: {loss_text(need)}") for need in shown],
        hovertemplate="%{hovertext}<extra></extra>",
    )
    title = f"{needs.metric.label} lost without it (95% interval)"
    figure = go.Figure(bars).update_xaxes(title=title, showgrid=True, nticks=6, tickangle=0)
    height = height_for(len(shown), around=64)
    return with_names(figure, labels, narrow, height=height, margin_t=4, yaxis_showgrid=False)
