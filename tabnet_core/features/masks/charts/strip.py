"""The strip above a heatmap, which shows the value that its rows are ordered by."""

from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import CATEGORICAL, LOW_TO_HIGH
from tabnet_core.measures.cells import cell_text, is_ordered

_CHARACTER_PIXELS = 7


def strip_trace(values: pd.Series, width: int) -> dict[str, Any]:
    """A heatmap of one line, labelled with the name of `values`."""
    title = plain(shorten(values.name, width))
    trace = {
        "y": [f"<b>{title}</b>"],
        "text": [[plain(shorten(cell_text(value, 4), 60)) for value in values.tolist()]],
        "showscale": False,
        "hovertemplate": f"Row %{{x}}<br>{title}: <b>%{{text}}</b><extra></extra>",
    }
    if is_ordered(values):
        # By rank, so that one far-off value does not leave all the others one colour.
        ranks = values.rank().to_numpy(dtype=np.float32, na_value=np.nan)
        return trace | {"z": ranks[None], "colorscale": LOW_TO_HIGH}
    codes = values.cat.codes.to_numpy() % len(CATEGORICAL)
    return trace | {
        "z": codes[None],
        "colorscale": CATEGORICAL,
        "zmin": 0,
        "zmax": len(CATEGORICAL) - 1,
    }


def strip_ticks(values: pd.Series, pixels: float) -> dict[str, Any]:
    """The labels that fit along a strip of this width. They stand in for a legend."""
    labels = _marks(values, pixels) if is_ordered(values) else _blocks(values, pixels)
    # Plotly would take a whole number for the name of a row, not for a place along the strip.
    places = [place + 0.01 for place in labels]
    return {"tickvals": places, "ticktext": [plain(text) for text in labels.values()]}


def _marks(values: pd.Series, pixels: float) -> dict[float, str]:
    texts = [cell_text(value, 3) for value in values.tolist()]
    room = max(76, (max(map(len, texts)) + 3) * _CHARACTER_PIXELS)
    count = max(1, int(pixels / room))
    places = ((np.arange(count) + 0.5) * len(texts) / count).astype(int)
    return {int(place): texts[place] for place in places}


def _blocks(values: pd.Series, pixels: float) -> dict[float, str]:
    labels = {}
    for level, places in values.groupby(values).indices.items():
        room = int(pixels * len(places) / len(values) / _CHARACTER_PIXELS)
        if room >= 6 or shorten(level, max(room, 1)) == level:
            labels[float(places.mean())] = shorten(level, max(room, 6))
    return labels
