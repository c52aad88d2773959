"""SAN's attention, row by row."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.problem import Problem
from tabnet_core.display.labels import plain
from tabnet_core.display.theme import GREY, PINK, faded, height_for, styled
from tabnet_core.features.rankings.charts.common import hover_names, name_axis
from tabnet_core.features.rankings.method import Ranking

_MOST_NAMED_CLASSES = 12


def attention_heatmap(problem: Problem, ranking: Ranking, names: list[str]) -> go.Figure:
    """These columns down, and a sample of rows across, sorted by their target."""
    rows, attention = ranking.details["rows"], ranking.details["attention"]
    shown = attention[:, [problem.names.index(name) for name in names]]
    order = np.lexsort((shown[:, 0], problem.y[rows]))
    figure = go.Figure(
        go.Heatmap(
            z=shown[order].T,
            zmin=0,
            colorscale=[faded(PINK, 0.03), faded(PINK, 0.75), faded("#b8337e", 1)],
            colorbar={"thickness": 10, "tickformat": ".0%"},
            customdata=np.tile(problem.source_rows[rows[order]], (len(names), 1)),
            text=[[name] * len(rows) for name in hover_names(names)],
            hovertemplate="Row %{customdata}, %{text}: %{z:.1%}<extra></extra>",
        )
    )
    targets = problem.y[rows[order]]
    figure.update_xaxes(
        title=f"{len(rows):,} training rows, sorted by target", showticklabels=False
    )
    if 0 < len(problem.classes) <= _MOST_NAMED_CLASSES:
        found, starts, counts = np.unique(targets, return_index=True, return_counts=True)
        labels = [plain(problem.classes[code]) for code in found]
        figure.update_xaxes(
            tickvals=starts + (counts - 1) / 2, ticktext=labels, showticklabels=True
        )
        for start in starts[1:]:
            figure.add_vline(start - 0.5, line={"color": GREY, "width": 1.5})
    figure.update_yaxes(**name_axis(names), showgrid=False)
    return styled(figure, height=height_for(len(names), per_row=22), margin_t=8)
