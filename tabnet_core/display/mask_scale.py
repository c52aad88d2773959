"""How charts show a mask: its colour scale, and its shares as text."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabnet_core.display.labels import plain
from tabnet_core.display.theme import BLUE, faded

# Colour rises fastest near zero: most of a mask lies there, and "a little" must differ from "none".
MASK_COLOURS = [
    [0.0, faded(BLUE, 0.04)],
    [0.1, faded(BLUE, 0.24)],
    [0.3, faded(BLUE, 0.55)],
    [0.6, faded(BLUE, 0.85)],
    [1.0, faded("#2f6bff", 1)],
]


def mask_scale(values: np.ndarray) -> dict[str, Any]:
    """A colour axis from zero. It stops short of the highest 2%, which would wash out the rest."""
    high = float(np.quantile(values, 0.98)) or float(values.max()) or 1.0
    unit = 0.1 if high > 0.2 else 0.02
    top = min(1.0, math.ceil(high / unit) * unit)
    ticks = [0, top / 2, top]
    texts = ["0", f"{top / 2:.0%}", f"{top:.0%}{'+' if values.max() > top + 1e-6 else ''}"]
    bar = {"title": {"text": "Mask"}, "thickness": 10, "x": 1, "tickvals": ticks, "ticktext": texts}
    return {"colorscale": MASK_COLOURS, "cmin": 0, "cmax": top, "colorbar": bar}


def share_text(share: float) -> str:
    """Empty for exactly zero, so that a column that was dropped differs from one barely kept."""
    if share == 0:
        return ""
    return "<1%" if share < 0.005 else f"{share:.0%}"


def share_cells(
    shares: np.ndarray, across: Sequence[object], down: Sequence[object], **axes: str
) -> list[dict[str, Any]]:
    """A heatmap of `shares` (down, across) with each one printed on it."""
    cells = {
        "type": "heatmap",
        "x": across,
        "y": down,
        "z": shares,
        # Pale enough to carry text in either theme.
        "colorscale": [[0, faded(BLUE, 0.04)], [0.25, faded(BLUE, 0.28)], [1, faded(BLUE, 0.6)]],
        "zmin": 0,
        "zmax": float(shares.max()),
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": "%{y}<br>%{x}<br><b>%{z:.1%}</b><extra></extra>",
    }
    # A trace of its own, because a heatmap's text does not follow the theme.
    texts = {
        "type": "scatter",
        "mode": "text",
        "x": [x for _ in down for x in across],
        "y": [y for y in down for _ in across],
        "text": [plain(share_text(share)) for share in shares.ravel()],
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [cells | axes, texts | axes]


def category_axis(count: int, *, down: bool = False) -> dict[str, Any]:
    """An axis with one labelled place for each of `count` things, and no room to spare."""
    ends = [-0.5, count - 0.5]
    look = {"dtick": 1, "ticks": "", "showgrid": False, "tickangle": 0, "fixedrange": True}
    return {"type": "category", "range": ends[::-1] if down else ends, **look}
