"""The strip above a heatmap, which shows the value that its rows are ordered by."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import CATEGORICAL, LOW_TO_HIGH
from tabnet_core.features.masks.ordering import Ordering
from tabnet_core.measures.cells import cell_text, is_ordered

_CHARACTER_PIXELS = 7


@dataclass(frozen=True, eq=False)
class Strip:
    values: pd.Series
    trace: dict[str, Any]  # a heatmap of one line, less its place

    def ticks(self, pixels: float) -> dict[str, Any]:
        """The labels that fit along a strip of this width. They stand in for a legend."""
        labels = self._marks(pixels) if is_ordered(self.values) else self._blocks(pixels)
        # Plotly would take a whole number for the name of a row, not for a place along the strip.
        places = [place + 0.01 for place in labels]
        return {"tickvals": places, "ticktext": [plain(text) for text in labels.values()]}

    def _marks(self, pixels: float) -> dict[float, str]:
        texts = [cell_text(value, 3) for value in self.values.tolist()]
        room = max(76, (max(map(len, texts)) + 3) * _CHARACTER_PIXELS)
        count = max(1, int(pixels / room))
        places = ((np.arange(count) + 0.5) * len(texts) / count).astype(int)
        return {int(place): texts[place] for place in places}

    def _blocks(self, pixels: float) -> dict[float, str]:
        codes = self.values.cat.codes.to_numpy()
        labels = {}
        for code, start, size in zip(
            *np.unique(codes, return_index=True, return_counts=True), strict=True
        ):
            level = self.values.cat.categories[code]
            room = int(pixels * size / len(codes) / _CHARACTER_PIXELS)
            if room >= min(len(level), 6):
                labels[float(start + (size - 1) / 2)] = shorten(level, max(room, 6))
        return labels


def strip_of(ordering: Ordering, width: int) -> Strip:
    values, title = ordering.values, plain(shorten(ordering.title, width))
    texts = [plain(shorten(cell_text(value, 4), 60)) for value in values.tolist()]
    trace = {
        "y": [f"<b>{title}</b>"],
        "text": [texts],
        "showscale": False,
        "hovertemplate": f"Row %{{x}}<br>{title}: <b>%{{text}}</b><extra></extra>",
    }
    return Strip(values, trace | (_shades(values) if is_ordered(values) else _colours(values)))


def _shades(values: pd.Series) -> dict[str, Any]:
    """By rank, so that one far-off value does not leave all the others one colour."""
    ranks = values.rank().to_numpy(dtype=np.float32, na_value=np.nan)
    return {"z": ranks[None], "colorscale": LOW_TO_HIGH}


def _colours(values: pd.Series) -> dict[str, Any]:
    last = len(CATEGORICAL) - 1
    return {
        "z": values.cat.codes.to_numpy()[None] % len(CATEGORICAL),
        "colorscale": [[place / last, colour] for place, colour in enumerate(CATEGORICAL)],
        "zmin": 0,
        "zmax": last,
    }
