"""A prediction as a running total."""

from typing import Any

import numpy as np

from tabnet_core.display.theme import GREY, NEGATIVE, POSITIVE, faded
from tabnet_core.features.one_row.charts.panels import bars, padded_range, texts_at
from tabnet_core.features.one_row.explanation import Explained


def running_total(
    row: Explained, levels: np.ndarray, labels: list[str], ends: dict[str, float]
) -> list[dict[str, Any]]:
    """A waterfall: a dot at the first level, a bar to each next one, and a dot for each end."""
    changes, dots = np.diff(levels), {labels[0]: levels[0], **ends}
    waterfall = bars(
        [*labels, next(iter(ends))],
        [0, *changes, 0],
        ["", *map(row.change, changes), ""],
        type="waterfall",
        base=levels[0],
        increasing={"marker": {"color": POSITIVE}},
        decreasing={"marker": {"color": NEGATIVE}},
        connector={"line": {"color": faded(GREY, 0.6), "width": 1}},
    )
    middle = (levels.min() + levels.max()) / 2
    marks = texts_at(
        list(dots),
        list(dots.values()),
        [f"<b>{row.amount(level)}</b>" for level in dots.values()],
        mode="markers+text",
        textposition=["middle left" if at > middle else "middle right" for at in dots.values()],
        marker={"color": GREY, "size": 9, "symbol": "diamond"},
    )
    return [waterfall, marks]


def total_axis(row: Explained, levels: np.ndarray, narrow: bool) -> dict[str, Any]:
    reach = padded_range(levels, 0.4 if narrow else 0.2, both_sides=True)
    axis = {"range": reach, "zeroline": False, "tickangle": 0, "showticklabels": True}
    if not row.facts.classes:
        return axis | {"nticks": 4 if narrow else 6}
    # Our own ticks, or the room left for text would show chances below 0 and above 1.
    across = 2 if narrow else 4
    step = next((s for s in (0.01, 0.02, 0.05, 0.1, 0.25) if np.ptp(levels) <= across * s), 0.5)
    return axis | {"tickvals": np.linspace(0, 1, round(1 / step) + 1), "tickformat": ".0%"}
