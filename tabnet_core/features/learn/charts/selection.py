"""The sparsemax lesson: the scores with their thresholds, and the three masks they give."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREEN, GREY, PINK, faded
from tabnet_core.features.learn.charts.look import Panels, column_ticks, grid, number, share, spans
from tabnet_core.features.learn.selection import Selection

TOP_SCORE = 3.0
_HOVER = "%{y:.4f}<extra></extra>"
_COLOURS = {"softmax": PINK, "entmax": GREEN, "sparsemax": BLUE}


def selection_sentence(selection: Selection) -> str:
    kept = {name: int((mask > 0).sum()) for name, mask in selection.masks.items()}
    return (
        f"Sparsemax keeps {kept['sparsemax']} of the {len(selection.scores)} columns, entmax "
        f"keeps {kept['entmax']} and softmax keeps {kept['softmax']}."
    )


def selection_figure(selection: Selection, narrow: bool = False) -> go.Figure:
    panels, masks = Panels(), selection.masks
    places = [(across, (0.0, 1.0)) for across in [(0, 0.31), *spans(3, 0.025, (0.34, 1))]]
    first, *others = [((0, 1), (0.66, 1)), *grid(3, 1, (0, 0.08), (0, 0.57))] if narrow else places
    # Entmax's threshold lies up to 2 below the best score.
    lowest = min(0.0, selection.thresholds["entmax"] - 0.3)
    y = {"range": [lowest, TOP_SCORE + 0.1], "showgrid": True, "dtick": 1}
    count = len(selection.scores)
    panels.open(first, "Scores", x=column_axis(count, spare=2), y=y)
    draw_cut_scores(panels, selection.scores, selection.thresholds["sparsemax"])
    for name, threshold in selection.thresholds.items():
        draw_threshold(panels, count, threshold, _COLOURS[name], f"{name}<br> ")
    for place, (name, mask) in zip(others, masks.items(), strict=True):
        y = {"range": [0, 1.1], "showgrid": True, "showticklabels": False, "dtick": 0.25}
        panels.open(place, name.capitalize(), x=column_axis(count), y=y)
        draw_bars(panels, mask, _COLOURS[name])
    return panels.figure(760 if narrow else 370)


def column_axis(count: int, spare: float = 0) -> dict[str, Any]:
    """`spare` leaves room on the right for a threshold's label, in bars."""
    return {"range": [-0.6, count - 0.4 + spare], **column_ticks(count)}


def draw_bars(panels: Panels, heights: np.ndarray, colour: str) -> None:
    words = {"text": list(map(share, heights)), "textposition": "outside", "constraintext": "none"}
    panels.add("bar", y=heights, marker={"color": colour}, hovertemplate=_HOVER, **words)


def draw_cut_scores(panels: Panels, scores: np.ndarray, threshold: float) -> None:
    """Grey bars, coloured above the threshold: the coloured lengths are sparsemax's mask."""
    panels.add("bar", y=scores, marker={"color": faded(GREY, 0.45)}, hovertemplate=_HOVER)
    panels.add("bar", y=np.maximum(scores - threshold, 0), base=threshold, marker={"color": BLUE})


def draw_threshold(panels: Panels, count: int, height: float, colour: str, name: str) -> None:
    words = {"text": ["", f" {name}{number(height)}"], "textposition": "middle right"}
    line = {"color": colour, "dash": "dash", "width": 2}
    ends = {"x": [-0.6, count - 0.4], "y": [height, height]}
    panels.add("scatter", mode="lines+text", line=line, **ends, **words)
