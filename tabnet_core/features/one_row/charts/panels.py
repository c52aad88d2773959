"""Panels side by side that share one axis of `column = value` labels."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, shorten
from tabnet_core.display.margins import fixed_margins
from tabnet_core.display.mask_scale import category_axis
from tabnet_core.display.theme import height_for, styled
from tabnet_core.features.one_row.explanation import Explained

_GUTTER = 0.035


def cell_labels(row: Explained, columns: np.ndarray, edited: Collection[str]) -> list[str]:
    """Edited cells are bold."""
    cells = [f"{shorten(row.names[c], 22)} = {shorten(row.value(c), 16)}" for c in columns]
    return [
        f"<b>{label}</b>" if row.names[column] in edited else label
        for column, label in zip(columns, axis_labels(cells, 41), strict=True)
    ]


def on_panel(place: int) -> dict[str, str]:
    return {"xaxis": f"x{place + 1}"}


def bars(place: int, labels: Sequence[str], lengths: Any, **more: Any) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "y": labels,
        "x": lengths,
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "hovertemplate": "%{y}: %{text}<extra></extra>",
        **on_panel(place),
        **more,
    }


def padded_range(values: np.ndarray, room: float, *, both_sides: bool = False) -> list[float]:
    """Spans the values with `room`, a share of the span, for text at the bars' ends."""
    low, high = float(values.min()), float(values.max())
    margin = (high - low or 1.0) * room
    return [low - margin if both_sides or low < 0 else low, high + margin]


def side_by_side(
    traces: list[dict[str, Any]],
    labels: Sequence[str],
    panels: Sequence[tuple[str, float, dict[str, Any]]],
    **layout: Any,
) -> go.Figure:
    """Each panel is a title, a relative width and the settings of its x axis."""
    widths = np.array([width for _, width, _ in panels], dtype=float)
    edges = np.append(0, widths.cumsum()) / widths.sum() * (1 + _GUTTER)
    titles = []
    for place, (title, _, axis) in enumerate(panels):
        left, right = edges[place], min(1, edges[place + 1] - _GUTTER)
        layout[f"xaxis{place + 1}"] = {"domain": [left, right], "fixedrange": True, **axis}
        at = {"x": (left + right) / 2, "y": 1, "xref": "paper", "yref": "paper", "yshift": 4}
        anchors = {"xanchor": "center", "yanchor": "bottom"}
        titles.append({"text": title, "showarrow": False, **at, **anchors})
    layout |= {
        "annotations": titles + layout.get("annotations", []),
        "yaxis": category_axis(len(labels), down=True) | {"categoryarray": labels},
        "barmode": "overlay",
        "showlegend": False,
    }
    height = height_for(len(labels), per_row=25 if len(labels) > 6 else 34, around=84)
    return styled(
        go.Figure(traces, layout),
        height=height,
        margin=fixed_margins(labels, top=44, right=16, bottom=28),
    )
