"""Many effects as small charts on one scale, so that their sizes compare."""

import math
import textwrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import GREY, category_colour, colour_of, faded, styled
from tabnet_core.features.effects.charts import traces
from tabnet_core.features.effects.view import View

_MOST_BARS, _LEGIBLE_LABEL = 6, 9
_PLOT, _TITLE, _TICKS = 104, 26, 44  # the heights of a panel's parts, in pixels
_AXIS = {"tickfont": {"size": 11}, "fixedrange": True, "nticks": 5}
_ABOVE = {"x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom", "showarrow": False}


def gallery_chart(views: list[View], across: int = 3, *, narrow: bool = False) -> go.Figure:
    across = min(across, len(views))
    down, room = math.ceil(len(views) / across), (48 if narrow else 128) // across  # characters
    is_mixed = views[0].outputs.sought is None  # Each column may then follow another class.
    data: list[traces.Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, view in enumerate(views):
        number = str(index + 1 if index else "")
        colour = category_colour(view.output) if is_mixed else colour_of("tabnet")
        series, draw = traces.series_of(view, "", colour), _line if view.curve.is_line else _bars
        drawn, xaxis = draw(view, series, room)
        data += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in drawn]
        layout[f"xaxis{number}"] = _AXIS | xaxis | {"zeroline": False, "tickangle": 0, "nticks": 4}
        layout[f"yaxis{number}"] = _AXIS | {
            "matches": "y" if index else None,
            "showticklabels": index % across == 0,
            "zerolinecolor": faded(GREY, 0.8),
        }
        note = f"→ {shorten(view.outputs.classes[view.output], 10)}" if is_mixed else ""
        note += " (uneven)" if view.curve.is_line and view.curve.is_bunched else ""
        name = shorten(view.curve.title, max(room - len(note), 10))
        title = f"<b>{plain(name)}</b> {plain(note)}"
        panel = {"xref": f"x{number} domain", "yref": f"y{number} domain"}
        layout["annotations"].append(_ABOVE | panel | {"text": title})
    height = _TITLE + _PLOT + _TICKS
    grid = {"rows": down, "columns": across, "xgap": 0.12, "ygap": 1 - _PLOT / height}
    return styled(
        go.Figure(data, layout),
        height=down * height,
        grid=grid | {"pattern": "independent"},
        showlegend=False,
        margin={"t": _TITLE, "b": _TICKS},
    )


def _line(view: View, series: traces.Series, room: int) -> tuple[list[traces.Trace], dict]:
    curve, (band, line) = view.curve, traces.line_traces(view.curve, series)
    xaxis = traces.line_axis(view, every=2)
    if curve.kind == "date":  # Only two dates fit side by side.
        first, last = np.nanmin(curve.places), np.nanmax(curve.places)
        xaxis["tickvals"] = traces.on_axis(curve, first + (last - first) * np.array([0.25, 0.75]))
        xaxis["tickformat"] = "%Y-%m-%d" if last - first > 2 else "%H:%M"
    return [band, line | {"mode": "lines"}], xaxis


def _bars(view: View, series: traces.Series, room: int) -> tuple[list[traces.Trace], dict]:
    """Of the levels that weigh most, with a large effect on many rows: as many as can be named."""
    curve = view.curve
    needed = 1 + min(max(map(len, curve.labels)), _LEGIBLE_LABEL)
    weights = np.abs(view.values) * np.sqrt(curve.rows)
    kept = np.argsort(-weights, kind="stable")[: np.clip(room // needed, 2, _MOST_BARS)]
    points = np.array([point for point in curve.order(view.values) if point in kept])
    labels = [_two_lines(curve.labels[point], room // len(points) - 1) for point in points]
    places = list(range(len(points)))
    bars = traces.bar_trace(series, points, places, upright=True)
    return [bars], {"tickvals": places, "ticktext": labels}


def _two_lines(text: str, width: int) -> str:
    first, *rest = textwrap.wrap(text.replace("_", " "), width, break_long_words=False) or [""]
    second = " ".join(rest).replace("- ", "-")
    return f"{plain(shorten(first, width))}<br>{plain(shorten(second, width))}"
