"""A small heatmap of attention, with features down the side and rows along the bottom."""

from typing import Any

import numpy as np

from tabnet_core.display.theme import GREY, faded
from tabnet_core.features.learn.charts.selection import column_names

# For both axes of a heatmap, whose cells are blank where attention is 0.
OUTLINE = {"showline": True, "mirror": True, "linecolor": faded(GREY, 0.45)}


def feature_axis(count: int, *, named: bool) -> dict[str, Any]:
    ticks = {"tickvals": list(range(count)), "ticktext": column_names(count)}
    return {"range": [count - 0.5, -0.5], "showticklabels": named, **ticks}


def percents(attention: np.ndarray) -> np.ndarray:
    """(rows, features) → (features, rows), one byte a cell, and 0 only for an exact zero."""
    rounded = np.maximum((attention * 100).round(), attention > 0)
    return np.ascontiguousarray(rounded.T, dtype=np.uint8)


def attention_colours(colour: str) -> list[tuple[float, str]]:
    # Steep at first, so that a small share does not pass for none.
    stops = ((0, 0), (0.01, 0.16), (0.25, 0.58), (0.6, 0.95), (1, 1))
    return [(stop, faded(colour, opacity)) for stop, opacity in stops]


def attention_cells(attention: np.ndarray, colour: str) -> dict[str, Any]:
    """The settings of a heatmap trace."""
    return {
        "z": percents(attention),
        "zmin": 0,
        "zmax": 100,
        "ygap": 2,
        "colorscale": attention_colours(colour),
        "showscale": False,
        "hovertemplate": "%{z}% of this row's attention<extra></extra>",
    }
