"""How far the prediction moves as more of a row's columns are replaced."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREY, ORANGE, colour_of, faded, styled
from tabnet_core.features.masks.faithfulness import (
    CHOICES,
    LEAST,
    MOST,
    RANDOM,
    SHAP,
    Faithfulness,
)

_LINES = {
    MOST: {"color": BLUE, "width": 3.5},
    SHAP: {"color": colour_of("shap_tabnet"), "width": 2, "dash": "dash"},
    RANDOM: {"color": GREY, "width": 2, "dash": "dot"},
    LEAST: {"color": ORANGE, "width": 2},
}


def faithfulness_chart(result: Faithfulness, is_classification: bool) -> go.Figure:
    scale = 100 if is_classification else 1
    means, margins = scale * result.moves.mean(axis=2), scale * result.margins
    lines = [
        go.Scatter(
            x=[0, *result.counts],
            y=[0, *mean],
            error_y={
                "array": np.append(0, margin),
                "color": faded(str(_LINES[choice]["color"]), 0.45),
                "width": 0,
            },
            name=choice,
            mode="lines+markers",
            line=_LINES[choice],
            hovertemplate="%{y:.3~g}",
        )
        for choice, mean, margin in zip(CHOICES, means, margins, strict=True)
    ]
    moved = "Change in probability (points)" if is_classification else "Change in the prediction"
    return styled(
        go.Figure(lines),
        height=380,
        hovermode="x unified",
        xaxis={"title": "Columns replaced in each row", "tickvals": [0, *result.counts]},
        yaxis={"title": moved, "rangemode": "tozero"},
    )
