"""Many effects as small charts on one scale, so that their sizes compare."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import GREY, category_colour, colour_of, faded, styled
from tabnet_core.features.effects.charts import traces
from tabnet_core.features.effects.view import View

_MOST_BARS = 6
_PLOT, _TITLE, _TICKS = 104, 26, 44  # the heights of a panel's parts, in pixels
_GAP = 0.05


def gallery_chart(views: list[View], across: int = 3) -> go.Figure:
    across = min(across, len(views))
    height = math.ceil(len(views) / across) * (_TITLE + _PLOT + _TICKS)
    width = (1 - _GAP * (across - 1)) / across
    is_mixed = len({view.output for view in views}) > 1 or views[0].outputs.sought is None
    data: list[traces.Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, view in enumerate(views):
        line, place = divmod(index, across)
        left, top = place * (width + _GAP), 1 - (line * (_TITLE + _PLOT + _TICKS) + _TITLE) / height
        number, title = str(index + 1 if index else ""), shorten(view.curve.title, 26)
        colour = category_colour(view.output) if is_mixed else colour_of("tabnet")
        drawn, xaxis = _panel(view, colour, {"xaxis": f"x{number}", "yaxis": f"y{number}"})
        data += drawn
        layout[f"xaxis{number}"] = xaxis | {
            "domain": [left, min(left + width, 1)],
            "anchor": f"y{number}",
            "tickfont": {"size": 11},
            "zeroline": False,
            "fixedrange": True,
            "automargin": False,
        }
        layout[f"yaxis{number}"] = {
            "domain": [top - _PLOT / height, top],
            "anchor": f"x{number}",
            "matches": "y" if index else None,
            "showticklabels": place == 0,
            "tickfont": {"size": 11},
            "zerolinecolor": faded(GREY, 0.8),
            "nticks": 4,
            "fixedrange": True,
        }
        text = f"<b>{plain(title)}</b>"
        if is_mixed:
            text += f" → {plain(shorten(view.outputs.classes[view.output], 12))}"
        layout["annotations"].append(_title(text, left, top))
    figure = go.Figure(data, layout)
    return styled(figure, height=height + 8, showlegend=False, margin={"t": 0})


def _panel(view: View, colour: str, axes: dict[str, str]) -> tuple[list[traces.Trace], dict]:
    curve, series = view.curve, traces.series_of(view, "", colour)
    if traces.is_line(curve):
        band, line = traces.line_traces(curve, series, **axes)
        histogram = view.effect.histogram
        kind = "log" if histogram and histogram.is_logarithmic else "-"
        ticks = traces.cycle_ticks(curve, 2)
        if curve.kind == "date":  # Only two dates fit side by side.
            first, last = np.nanmin(curve.places), np.nanmax(curve.places)
            dates = traces.on_axis(curve, first + (last - first) * np.array([0.2, 0.8]))
            ticks = {"tickvals": dates, "tickformat": "%Y-%m-%d" if last - first > 2 else "%H:%M"}
        return [band, line | {"mode": "lines"}], {
            "type": kind,
            "nticks": 4,
            "tickangle": 0,
            **ticks,
        }
    # The levels that weigh most: a large effect on many rows.
    weights = np.abs(view.values) * np.sqrt(curve.rows)
    kept = np.argsort(-weights, kind="stable")[:_MOST_BARS]
    points = np.array([point for point in curve.order(view.values) if point in kept])
    bars = traces.bar_trace(curve, series, points, 12, upright=True, **axes)
    is_short = sum(len(curve.labels[point]) for point in points) < 20
    return [bars], {"type": "category", "tickangle": 0 if is_short else 28, "dtick": 1}


def _title(text: str, x: float, y: float) -> dict[str, Any]:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left"}
    return {"text": text, "showarrow": False, "yanchor": "bottom", **place}
