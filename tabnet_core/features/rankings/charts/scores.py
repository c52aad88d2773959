"""Raw scores: one panel a method, each on its own axis."""

from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabnet_core.display.theme import colour_of, styled
from tabnet_core.features.rankings.charts.common import hover_names, name_axis
from tabnet_core.features.rankings.registry import all_methods

_MOST_ACROSS = 5


def scores_chart(scores: pd.DataFrame) -> go.Figure:
    """`scores` is the columns to show, in order, by methods."""
    methods = [all_methods()[key] for key in scores.columns]
    names = list(scores.index)
    down = ceil(len(methods) / _MOST_ACROSS)
    across = ceil(len(methods) / down)
    height = down * (110 + 19 * max(len(names), 3))
    figure = make_subplots(
        down,
        across,
        shared_yaxes=True,
        subplot_titles=[method.label for method in methods],
        horizontal_spacing=0.03,
        vertical_spacing=100 / height if down > 1 else 0,
    )
    for index, method in enumerate(methods):
        row, col = index // across + 1, index % across + 1
        bars = go.Bar(
            x=scores[method.key],
            y=np.arange(len(names)),
            orientation="h",
            marker_color=colour_of(method.key),
            name=method.label,
            hovertext=hover_names(names),
            hovertemplate="%{hovertext}: %{x:.4g}",
        )
        figure.add_trace(bars, row, col)
        title = {"text": method.unit, "font_size": 11, "standoff": 4}
        figure.update_xaxes(title=title, nticks=4, tickangle=0, showgrid=True, row=row, col=col)
    figure.update_yaxes(**name_axis(names), showgrid=False)
    figure.update_annotations(font_size=13)
    return styled(figure, height=height, showlegend=False, bargap=0.25)
