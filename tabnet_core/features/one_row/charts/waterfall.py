"""A prediction as a running total."""

from typing import Any

import numpy as np

from tabnet_core.display.theme import GREY, NEGATIVE, POSITIVE, faded
from tabnet_core.features.one_row.charts.panels import bars, padded_range
from tabnet_core.features.one_row.explanation import Explained


def running_total(
    row: Explained, levels: np.ndarray, labels: list[str], ends: list[tuple[str, float]]
) -> list[dict[str, Any]]:
    """A waterfall: a dot at the first level, a bar to each next one, and a dot for each end."""
    changes = np.diff(levels)
    dots = [(labels[0], levels[0]), *ends]
    path = [*labels, *(label for label, _ in ends[:1])]
    return [
        {
            "type": "scatter",
            "x": np.append(levels, levels[-1])[: len(path)],
            "y": path,
            "mode": "lines",
            "line": {"shape": "vh", "color": faded(GREY, 0.6), "width": 1},
            "hoverinfo": "skip",
        },
        bars(
            labels[1:],
            changes,
            base=levels[:-1],
            text=[row.change(change) for change in changes],
            width=0.55,
            marker={"color": [POSITIVE if change > 0 else NEGATIVE for change in changes]},
        ),
        {
            "type": "scatter",
            "x": [level for _, level in dots],
            "y": [label for label, _ in dots],
            "text": [f"<b>{row.amount(level)}</b>" for _, level in dots],
            "mode": "markers+text",
            "textposition": [
                "middle left" if level > np.mean([levels.min(), levels.max()]) else "middle right"
                for _, level in dots
            ],
            "marker": {"color": GREY, "size": 9, "symbol": "diamond"},
            "cliponaxis": False,
            "hovertemplate": "%{y}: %{text}<extra></extra>",
        },
    ]


def total_axis(row: Explained, levels: np.ndarray, narrow: bool) -> dict[str, Any]:
    axis = {
        "range": padded_range(levels, 0.4 if narrow else 0.2, both_sides=True),
        "zeroline": False,
        "tickangle": 0,
    }
    if not row.facts.classes:
        return axis | {"nticks": 4 if narrow else 6}
    # Our own ticks, or the room left for text would show chances below 0 and above 1.
    across = 2 if narrow else 4
    step = next((s for s in (0.01, 0.02, 0.05, 0.1, 0.25) if np.ptp(levels) <= across * s), 0.5)
    return axis | {"tickvals": np.linspace(0, 1, round(1 / step) + 1), "tickformat": ".0%"}
