"""What is lost without each needed column."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain
from tabnet_core.display.theme import GREEN, GREY, faded, height_for, styled
from tabnet_core.features.rankings.charts.common import name_axis
from tabnet_core.features.rankings.needed.result import Needs
from tabnet_core.features.rankings.needed.sentences import label_of_need, loss_text

MOST_BARS = 15


def needed_chart(needs: Needs, label_width: int = 30) -> go.Figure:
    shown = needs.needed[:MOST_BARS]
    labels = [label_of_need(need) for need in shown]
    loss, low, high = np.array([list(vars(need.loss).values()) for need in shown]).T
    bars = go.Bar(
        x=loss,
        y=np.arange(len(shown)),
        orientation="h",
        width=min(0.62, 0.2 * len(shown)),
        marker_color=faded(GREEN, 0.45),
        error_x={"array": high - loss, "arrayminus": loss - low, "color": GREY, "width": 3},
        hovertext=[f"{plain(label_of_need(need))}: {loss_text(need)}" for need in shown],
        hovertemplate="%{hovertext}<extra></extra>",
    )
    figure = go.Figure(bars)
    title = f"{needs.metric.label} lost without it, with a 95% interval"
    figure.update_xaxes(title={"text": title, "font_size": 12}, showgrid=True, nticks=6)
    figure.update_yaxes(**name_axis(labels, label_width), showgrid=False)
    return styled(figure, height=height_for(len(shown), around=64), margin_t=4)
