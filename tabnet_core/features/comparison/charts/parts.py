"""Pieces that the comparison's charts share."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabnet_core.display.theme import GREY, colour_of
from tabnet_core.features.comparison.scoreboard import LABELS
from tabnet_core.features.comparison.verdict import amount
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import Metric

GUIDE = {"color": GREY, "width": 1, "dash": "dot"}


def add_model(figure: go.Figure, name: str, x: Any, y: Any, mode: str, **more: Any) -> None:
    """A trace in the model's colour. Its first one stands for it in the legend."""
    is_first = all(trace.legendgroup != name for trace in figure.data)
    look = {"name": LABELS[name], "legendgroup": name, "line_color": colour_of(name)}
    figure.add_scatter(x=x, y=y, mode=mode, **look | {"showlegend": is_first} | more)


def guide(x: Sequence[float], y: Sequence[float]) -> go.Scatter:
    """A dotted line to read the others against."""
    return go.Scatter(x=x, y=y, mode="lines", line=GUIDE, showlegend=False, hoverinfo="skip")


def whisker(interval: Interval, colour: str) -> dict[str, Any]:
    above, below = interval.high - interval.estimate, interval.estimate - interval.low
    return {"array": [above], "arrayminus": [below], "color": colour, "thickness": 2, "width": 0}


def gain_dot(gain: Interval, label: str) -> go.Scatter:
    """TabNet's lead with its interval, in the colour of the model that is clearly ahead."""
    colour = colour_of({1: "tabnet", -1: "xgboost"}.get(gain.side, ""))
    return go.Scatter(
        x=[gain.estimate],
        y=[label],
        mode="markers",
        marker={"color": colour, "size": 10},
        error_x=whisker(gain, colour),
        hovertemplate=f"{amount(gain)}<extra></extra>",
        showlegend=False,
    )


def panels(titles: Sequence[str] = ("TabNet", "XGBoost"), **options: Any) -> go.Figure:
    """Charts side by side on one vertical axis, with titles in the size of ordinary text."""
    options |= {"shared_yaxes": True, "horizontal_spacing": 0.05}
    figure = make_subplots(cols=len(titles), subplot_titles=titles, **options)
    return figure.update_annotations(font_size=14, yshift=4)


def metric_title(metric: Metric) -> str:
    return f"{metric.label} ({'higher' if metric.higher_is_better else 'lower'} is better)"
