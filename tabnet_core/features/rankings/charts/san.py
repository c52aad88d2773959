"""SAN's attention, row by row."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain
from tabnet_core.display.theme import GREY, PINK, faded
from tabnet_core.features.rankings.charts.common import MOST_COLUMNS, with_names
from tabnet_core.features.rankings.findings import Findings

_MOST_NAMED_CLASSES = 12


def attention_heatmap(findings: Findings, narrow: bool = False) -> go.Figure:
    """SAN's top columns down, and a sample of rows across, sorted by their target."""
    problem, details = findings.problem, findings.first.rankings["san"].details
    names = findings.order("san")[:MOST_COLUMNS]
    attention = details["attention"][:, [problem.names.index(name) for name in names]]
    order = np.lexsort((attention[:, 0], problem.y[details["rows"]]))
    rows = details["rows"][order]
    cells = go.Heatmap(
        z=attention[order].T,
        zmin=0,
        colorscale=[faded(PINK, 0.03), faded(PINK, 0.75), "#b8337e"],
        colorbar={"thickness": 10, "tickformat": ".0%"},
        customdata=np.tile(problem.source_rows[rows], (len(names), 1)),
        text=[[plain(name)] * len(rows) for name in names],
        hovertemplate="Row %{customdata}, %{text}: %{z:.1%}<extra></extra>",
    )
    figure = go.Figure(cells).update_xaxes(title=f"{len(rows):,} rows, by target", tickvals=[])
    if 0 < len(problem.classes) <= _MOST_NAMED_CLASSES:
        found, starts, counts = np.unique(problem.y[rows], return_index=True, return_counts=True)
        labels = axis_labels([problem.classes[code] for code in found], 10 if narrow else 24)
        figure.update_xaxes(tickvals=starts + (counts - 1) / 2, ticktext=labels)
        for start in starts[1:]:
            figure.add_vline(start - 0.5, line={"color": GREY, "width": 1.5})
    return with_names(figure, names, narrow, margin_t=8, yaxis_showgrid=False)
