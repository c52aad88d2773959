"""Each model's predictions of a number, and their errors."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import styled
from tabnet_core.features.comparison.charts.parts import add_model, guide, panels
from tabnet_core.features.comparison.view import View
from tabnet_core.measures.metrics import plain_number, row_losses

MOST_POINTS = 2000


def predictions_chart(view: View) -> go.Figure:
    points = {name: (view.y, own[:, 0]) for name, own in view.outputs.items()}
    ends = [view.y.min(), view.y.max()]
    return _scatter(view, points, guide(ends, ends), "Actual", "Predicted")


def residuals_chart(view: View) -> go.Figure:
    points = {name: (own[:, 0], view.y - own[:, 0]) for name, own in view.outputs.items()}
    predicted = np.concatenate(list(view.outputs.values()))
    level = guide([predicted.min(), predicted.max()], [0, 0])
    return _scatter(view, points, level, "Predicted", "Actual − predicted")


def errors_sentence(view: View) -> str:
    ours, theirs = (
        [plain_number(error) for error in np.quantile(row_losses(view.y, own), [0.5, 0.9])]
        for own in view.outputs.values()
    )
    return (
        f"Half of TabNet's predictions are within {ours[0]} of the truth, and nine in ten within "
        f"{ours[1]}. For XGBoost those figures are {theirs[0]} and {theirs[1]}."
    )


def _scatter(view: View, points: dict, line: go.Scatter, across: str, down: str) -> go.Figure:
    """`points` holds each model's x and y."""
    figure, shown = panels(), np.random.default_rng(0).permutation(len(view.y))[:MOST_POINTS]
    look = {
        "marker": {"size": 8, "opacity": 0.8} if len(shown) < 300 else {"size": 4, "opacity": 0.4},
        "customdata": view.problem.source_rows[view.problem.split.test[shown]],
        "hovertemplate": "Row %{customdata}: %{x:,.5~r}, %{y:,.5~r}",
    }
    for column, (name, (x, y)) in enumerate(points.items(), start=1):
        add_model(figure, name, x[shown], y[shown], "markers", row=1, col=column, **look)
        figure.add_trace(line, row=1, col=column)
    title = f"{across} {plain(shorten(view.run.spec.target))}"
    figure.update_xaxes(title=title, matches="x", zeroline=False).update_yaxes(zeroline=False)
    return styled(figure, height=360, showlegend=False, yaxis_title=down)
