"""What the charts of rankings share: method colours, and an axis of column names."""

from typing import Any

import numpy as np

from tabnet_core.display.labels import axis_labels, plain
from tabnet_core.display.theme import GREEN, GREY, ORANGE, colour_of
from tabnet_core.features.rankings.findings import CONSENSUS
from tabnet_core.features.rankings.noise_floor import MATTERS, NOISE, UNCLEAR

VERDICT_LABELS = {MATTERS: "Matters", UNCLEAR: "Unclear", NOISE: "Like noise"}
VERDICT_COLOURS = {MATTERS: GREEN, UNCLEAR: ORANGE, NOISE: GREY}

_CONSENSUS_COLOUR = "#1f8a9e"


def ranking_colour(key: str) -> str:
    return _CONSENSUS_COLOUR if key == CONSENSUS else colour_of(key)


def name_axis(names: list[str], width: int = 24) -> dict[str, Any]:
    """A y axis with the first name on top. Traces give positions 0, 1, 2… so they can be offset."""
    return {
        "tickvals": np.arange(len(names)),
        "ticktext": axis_labels(names, width),
        "range": [len(names) - 0.4, -0.6],
        "zeroline": False,
        "fixedrange": True,
    }


def hover_names(names: list[str]) -> list[str]:
    return [plain(name) for name in names]
