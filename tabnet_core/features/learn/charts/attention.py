"""For pictures of attention, with features down the side and rows along the bottom."""

from typing import Any

import numpy as np

from tabnet_core.display.theme import GREY, faded
from tabnet_core.features.learn.charts.look import column_ticks

# For both axes of a heatmap, whose cells are blank where attention is 0.
OUTLINE = {"showline": True, "mirror": True, "linecolor": faded(GREY, 0.45)}


def feature_axis(count: int, *, named: bool) -> dict[str, Any]:
    return {"range": [count - 0.5, -0.5], "showticklabels": named, **column_ticks(count)}


def percents(attention: np.ndarray) -> np.ndarray:
    """(rows, features) → (features, rows), one byte a cell, and 0 only for an exact zero."""
    rounded = np.maximum((attention * 100).round(), attention > 0)
    return np.ascontiguousarray(rounded.T, dtype=np.uint8)


def tints(colour: str) -> list[tuple[float, str]]:
    # Steep at first, so that a small share does not pass for none.
    stops = ((0, 0), (0.01, 0.16), (0.25, 0.58), (0.6, 0.95), (1, 1))
    return [(stop, faded(colour, opacity)) for stop, opacity in stops]
