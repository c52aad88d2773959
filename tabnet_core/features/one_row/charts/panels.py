"""Panels side by side that share one axis of `column = value` labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, fixed_margins, plain, shorten
from tabnet_core.display.mask_scale import category_axis
from tabnet_core.display.theme import ORANGE, height_for, styled
from tabnet_core.features.one_row.explanation import Explained

_GUTTER = 0.035


@dataclass
class Panel:
    title: str
    width: float  # relative to the others
    axis: dict[str, Any]
    traces: list[dict[str, Any]]
    mark: tuple[float, str] | None = None  # an upright line, and its label


def cell_labels(row: Explained, columns: np.ndarray, narrow: bool) -> list[str]:
    """Edited cells are bold. On a phone, the value goes under the name."""
    widths, between = ((16, 14), "<br>= ") if narrow else ((22, 16), " = ")
    labels, names = [], [row.names[column] for column in columns]
    for name, short in zip(names, axis_labels(names, widths[0]), strict=True):
        label = short + between + plain(shorten(row.row.text(name, 5), widths[1]))
        labels.append(f"<b>{label}</b>" if name in row.row.edits else label)
    return labels


def bars(labels: Sequence[str], lengths: Any, texts: list[str], **more: Any) -> dict[str, Any]:
    shape = {"type": "bar", "orientation": "h", "y": labels, "x": lengths, "width": 0.6}
    words = {"text": texts, "textposition": "outside", "constraintext": "none", "cliponaxis": False}
    return shape | words | {"hovertemplate": "%{y}: %{text}<extra></extra>"} | more


def texts_at(labels: Sequence[str], places: Any, texts: list[str], **more: Any) -> dict[str, Any]:
    words = {"mode": "text", "text": texts, "textposition": "middle right", "cliponaxis": False}
    return {"type": "scatter", "x": places, "y": labels, "hoverinfo": "skip"} | words | more


def padded_range(values: np.ndarray, room: float, *, both_sides: bool = False) -> list[float]:
    """Spans the values with `room`, a share of the span, for text at the bars' ends."""
    low, high = float(values.min()), float(values.max())
    margin = (high - low or 1.0) * room
    return [low - margin if both_sides or low < 0 else low, high + margin]


def side_by_side(panels: Sequence[Panel], labels: Sequence[str]) -> go.Figure:
    widths = np.array([panel.width for panel in panels], dtype=float)
    edges = np.append(0, widths.cumsum()) / widths.sum() * (1 + _GUTTER)
    layout: dict[str, Any] = {"annotations": [], "shapes": [], "barmode": "overlay"}
    traces = []
    for place, panel in enumerate(panels):
        left, right, axis = edges[place], min(1, edges[place + 1] - _GUTTER), f"x{place + 1}"
        look = {"domain": [left, right], "fixedrange": True, "showticklabels": False}
        layout[f"xaxis{place + 1}"] = look | panel.axis
        traces += [trace | {"xaxis": axis} for trace in panel.traces]
        above = {"x": (left + right) / 2, "y": 1, "yanchor": "bottom", "yshift": 4}
        layout["annotations"].append(_note(panel.title, xref="paper", **above))
        if panel.mark:
            at, text = panel.mark
            line = {"color": ORANGE, "width": 2, "dash": "dot"}
            ends = {"x0": at, "x1": at, "xref": axis, "y0": 0, "y1": 1, "yref": "paper"}
            layout["shapes"].append({"type": "line", "line": line, **ends})
            below = {"x": at, "y": 0, "yanchor": "top", "font": {"color": ORANGE}}
            layout["annotations"].append(_note(text, xref=axis, **below))
    layout["yaxis"] = category_axis(len(labels), down=True) | {"categoryarray": labels}
    is_roomy = len(labels) <= 6 or any("<br>" in label for label in labels)
    return styled(
        go.Figure(traces, layout),
        height=height_for(len(labels), per_row=35 if is_roomy else 25, around=84),
        margin=fixed_margins(labels, top=44, right=16, bottom=28),
        showlegend=False,
    )


def _note(text: str, **place: Any) -> dict[str, Any]:
    return {"text": text, "showarrow": False, "yref": "paper", "xanchor": "center", **place}
