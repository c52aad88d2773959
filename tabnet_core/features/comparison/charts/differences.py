"""Where two models, or two runs, differ."""

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, label_width
from tabnet_core.display.theme import colour_of, height_for, styled
from tabnet_core.features.comparison.charts.parts import (
    GUIDE,
    add_model,
    gain_dot,
    metric_title,
    panels,
)
from tabnet_core.features.comparison.importances import MOST_SHOWN
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import Metric


def slices_chart(slices: pd.DataFrame, metric: Metric, *, narrow: bool = False) -> go.Figure:
    """Both scores on each slice, beside their paired difference."""
    names = axis_labels(slices["slice"], label_width(narrow))
    joint = "<br>" if narrow else " "
    labels = [f"{name}{joint}({rows:,})" for name, rows in zip(names, slices["rows"], strict=True)]
    titles = [metric_title(metric), "TabNet's lead, with its 95% interval"]
    figure = panels([metric.label, "TabNet's lead"] if narrow else titles)
    for name, symbol in {"tabnet": "circle", "xgboost": "diamond"}.items():
        marker, hover = {"size": 10, "symbol": symbol, "opacity": 0.85}, "%{y}: %{x:.4~g}"
        add_model(figure, name, slices[name], labels, "markers", marker=marker, hovertemplate=hover)
    gains = [Interval(*limits) for limits in slices[["gain", "low", "high"]].to_numpy()]
    figure.add_traces(list(map(gain_dot, gains, labels)), rows=1, cols=2)
    figure.add_vline(0, line=GUIDE, row=1, col=2)
    figure.update_yaxes(type="category", range=[len(labels) - 0.5, -0.5])
    legend = {"y": 0, "yref": "container"}
    return styled(figure, height=height_for(len(labels), per_row=34, around=120), legend=legend)


def shares_chart(shares: pd.DataFrame, other: str = "xgboost", narrow: bool = False) -> go.Figure:
    """TabNet's shares, and in the colour of `other` those of the second column."""
    figure, top = go.Figure(), shares.head(MOST_SHOWN)
    labels = axis_labels(top.index, label_width(narrow))
    for title, model in zip(top, ("tabnet", other), strict=True):
        figure.add_bar(x=top[title], y=labels, name=title, marker_color=colour_of(model))
    figure.update_traces(orientation="h", hovertemplate="%{y}: %{x:.1%}")
    figure.update_xaxes(tickformat=".0%", title="Share of all importance")
    figure.update_yaxes(type="category", autorange="reversed")
    return styled(figure, height=height_for(len(top), per_row=28), bargap=0.25)
