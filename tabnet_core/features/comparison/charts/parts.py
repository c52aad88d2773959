"""Pieces that the comparison's charts share."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabnet_core.display.theme import GREY, colour_of
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import Metric

GUIDE = {"color": GREY, "width": 1, "dash": "dot"}


def model_line(name: str, x: Any, y: Any, *, mode: str = "lines", **more: Any) -> go.Scatter:
    line = {"color": colour_of(name), "width": 2, **more.pop("line", {})}
    return go.Scatter(x=x, y=y, name=LABELS[name], mode=mode, line=line, legendgroup=name, **more)


def guide(x: Sequence[float], y: Sequence[float], **more: Any) -> go.Scatter:
    """A dotted line to read the others against."""
    return go.Scatter(
        x=x, y=y, mode="lines", line=GUIDE, showlegend=False, hoverinfo="skip", **more
    )


def whiskers(intervals: Sequence[Interval], colour: str) -> dict[str, Any]:
    return {
        "array": [interval.high - interval.estimate for interval in intervals],
        "arrayminus": [interval.estimate - interval.low for interval in intervals],
        "color": colour,
        "thickness": 2,
        "width": 0,
    }


def panels(titles: Sequence[str], **options: Any) -> go.Figure:
    """Charts side by side, with titles in the size of ordinary text."""
    figure = make_subplots(cols=len(titles), subplot_titles=titles, **options)
    return figure.update_annotations(font_size=14, yshift=4)


def rival_panels(**options: Any) -> go.Figure:
    return panels([LABELS[name] for name in RIVALS], horizontal_spacing=0.06, **options)


def metric_title(metric: Metric) -> str:
    return f"{metric.label} ({'higher' if metric.higher_is_better else 'lower'} is better)"
