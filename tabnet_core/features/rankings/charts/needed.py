"""What is lost without each needed column."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import GREEN, GREY, faded, height_for
from tabnet_core.features.rankings.charts.common import name_width, with_names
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
    twins = {row: need.columns for row, need in enumerate(shown) if need.is_twins}
    height = height_for(len(shown), per_row=36 if twins else 24, around=64)
    with_names(figure, labels, narrow, height=height, margin_t=4, yaxis_showgrid=False)
    ticks = list(figure.layout.yaxis.ticktext)
    for row, columns in twins.items():
        ticks[row] = _twins_tick(columns, name_width(narrow))
    return figure.update_yaxes(ticktext=ticks)


def _twins_tick(columns: list[str], width: int) -> str:
    """On two lines, since shortening one line would run the names together."""
    first, second, *more = (plain(shorten(name, width)) for name in columns)
    return f"{first}<br>or {f'one of {len(more) + 1} twins' if more else second}"
