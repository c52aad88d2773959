"""How far the prediction moves as more of a row's columns are replaced."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREEN, GREY, ORANGE, PINK, colour_of, faded, styled
from tabnet_core.features.masks.faithfulness import Choice, Faithfulness, margin_of

_LINES = {
    Choice.MOST: {"color": BLUE, "width": 3.5},
    Choice.OTHER_ROW: {"color": PINK, "width": 2},
    Choice.RANKING: {"color": GREEN, "width": 2, "dash": "dashdot"},
    Choice.SHAP: {"color": colour_of("shap_tabnet"), "width": 2, "dash": "dash"},
    Choice.RANDOM: {"color": GREY, "width": 2, "dash": "dot"},
    Choice.LEAST: {"color": ORANGE, "width": 2, "dash": "dot"},
}


def faithfulness_chart(result: Faithfulness, is_classification: bool) -> go.Figure:
    scale = 100 if is_classification else 1
    means, margins = scale * result.moves.mean(axis=2), scale * margin_of(result.moves)
    lines = [
        go.Scatter(
            x=[0, *result.counts],
            y=[0, *mean],
            error_y={
                "array": np.append(0, margin),
                "color": faded(str(_LINES[choice]["color"]), 0.45),
                "width": 0,
            },
            name=choice.value,
            legendrank=list(_LINES).index(choice),
            mode="lines+markers",
            line=_LINES[choice],
            hovertemplate="%{y:.3~g}",
        )
        for choice, mean, margin in zip(result.choices, means, margins, strict=True)
    ]
    moved = "Change in probability (points)" if is_classification else "Change in the prediction"
    last = int(result.counts[-1])
    figure = styled(
        go.Figure(lines),
        height=420,
        hovermode="x unified",
        xaxis={"title": "Columns replaced in each row", "dtick": 1 if last <= 12 else 4},
        yaxis={"title": moved, "rangemode": "tozero"},
    )
    if result.has_controls:
        figure.add_vline(result.used, line={"color": faded(GREY, 0.6), "width": 1})
    return figure
