"""The sparsemax lesson: the scores with their thresholds, and the three masks they give."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREEN, GREY, PINK, faded
from tabnet_core.features.learn.charts.look import (
    TEXT_SIZE,
    Panels,
    Span,
    grid,
    number,
    share,
    spans,
)
from tabnet_core.features.learn.selection import Selection

HIGHEST_SCORE = 3.0
_COLOURS = {"softmax": PINK, "entmax": GREEN, "sparsemax": BLUE}


def column_names(count: int) -> list[str]:
    return [f"x{position + 1}" for position in range(count)]


def selection_sentence(selection: Selection) -> str:
    kept = {name: int((mask > 0).sum()) for name, mask in selection.masks.items()}
    return (
        f"Sparsemax keeps {kept['sparsemax']} of the {len(selection.scores)} columns, entmax "
        f"keeps {kept['entmax']} and softmax keeps {kept['softmax']}."
    )


def selection_figure(selection: Selection, narrow: bool = False) -> go.Figure:
    panels, masks = Panels(), selection.masks
    beside: list[tuple[Span, Span]] = [
        (across, (0, 1)) for across in [(0, 0.31), *spans(3, 0.025, (0.34, 1))]
    ]
    first, *others = [((0, 1), (0.66, 1)), *grid(3, 1, (0, 0.08), (0, 0.57))] if narrow else beside
    # Entmax's threshold lies up to 2 below the best score.
    lowest = min(0.0, selection.thresholds["entmax"] - 0.3)
    y = {"range": [lowest, HIGHEST_SCORE + 0.1], "showgrid": True, "dtick": 1}
    count = len(selection.scores)
    panels.open(*first, title="<b>Scores</b>", x=column_axis(count, spare=2), y=y)
    draw_cut_scores(panels, selection.scores, selection.thresholds["sparsemax"])
    for name, threshold in selection.thresholds.items():
        draw_threshold(panels, count, threshold, _COLOURS[name], f"{name}<br> ")
    for place, (name, mask) in zip(others, masks.items(), strict=True):
        y = {"range": [0, 1.1], "showgrid": True, "showticklabels": False, "dtick": 0.25}
        panels.open(*place, title=f"<b>{name.capitalize()}</b>", x=column_axis(count), y=y)
        draw_bars(panels, mask, [share(entry) for entry in mask], _COLOURS[name])
    return panels.figure(760 if narrow else 370, barmode="overlay")


def column_axis(count: int, spare: float = 0) -> dict[str, Any]:
    """`spare` leaves room on the right for a threshold's label, in bars."""
    ticks = {"tickvals": list(range(count)), "ticktext": column_names(count), "tickangle": 0}
    return {"range": [-0.6, count - 0.4 + spare], **ticks}


def draw_bars(panels: Panels, heights: np.ndarray, labels: list[str], colour: str) -> None:
    panels.add(
        "bar",
        y=heights,
        text=labels,
        textposition="outside",
        textfont={"size": TEXT_SIZE - 1},
        constraintext="none",
        cliponaxis=False,
        marker={"color": colour},
        hovertemplate="%{y:.4f}<extra></extra>",
    )


def draw_cut_scores(panels: Panels, scores: np.ndarray, threshold: float) -> None:
    """Grey bars, coloured above the threshold: the coloured lengths are sparsemax's mask."""
    hover = "%{y:.4f}<extra></extra>"
    panels.add("bar", y=scores, marker={"color": faded(GREY, 0.45)}, hovertemplate=hover)
    above = np.maximum(scores - threshold, 0)
    panels.add("bar", y=above, base=threshold, marker={"color": BLUE}, hoverinfo="skip")


def draw_threshold(panels: Panels, count: int, height: float, colour: str, name: str) -> None:
    panels.add(
        "scatter",
        x=[-0.6, count - 0.4],
        y=[height, height],
        mode="lines+text",
        text=["", f" {name}{number(height)}"],
        textposition="middle right",
        textfont={"size": TEXT_SIZE - 1},
        line={"color": colour, "dash": "dash", "width": 2},
        cliponaxis=False,
        hoverinfo="skip",
    )
