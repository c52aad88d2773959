"""Each model's predictions of a number, and their errors."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.problem import Problem
from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import colour_of, styled
from tabnet_core.features.comparison.charts.parts import guide, rival_panels
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.measures.metrics import plain_number, row_losses

MOST_POINTS = 2000


def predicted_against_actual_chart(
    problem: Problem, outputs: Mapping[str, np.ndarray], target: str
) -> go.Figure:
    y = problem.y[problem.split.test]
    points = {name: (y, outputs[name][:, 0]) for name in RIVALS}
    ends = [y.min(), y.max()]
    figure = _scatter(problem, points, guide(ends, ends))
    figure.update_xaxes(title=f"Actual {plain(shorten(target))}")
    return styled(figure, height=380, yaxis_title="Predicted")


def residuals_chart(problem: Problem, outputs: Mapping[str, np.ndarray], target: str) -> go.Figure:
    y = problem.y[problem.split.test]
    points = {name: (outputs[name][:, 0], y - outputs[name][:, 0]) for name in RIVALS}
    predicted = np.concatenate([outputs[name] for name in RIVALS])
    figure = _scatter(problem, points, guide([predicted.min(), predicted.max()], [0, 0]))
    figure.update_xaxes(title=f"Predicted {plain(shorten(target))}")
    return styled(figure, yaxis_title="Actual − predicted")


def errors_sentence(problem: Problem, outputs: Mapping[str, np.ndarray]) -> str:
    y = problem.y[problem.split.test]
    ours, theirs = (
        [plain_number(q) for q in np.quantile(row_losses(y, outputs[name]), [0.5, 0.9])]
        for name in RIVALS
    )
    return (
        f"Half of TabNet's predictions are within {ours[0]} of the truth, and nine in ten within "
        f"{ours[1]}. For XGBoost those figures are {theirs[0]} and {theirs[1]}."
    )


def _scatter(
    problem: Problem, points: Mapping[str, tuple[np.ndarray, np.ndarray]], line: go.Scatter
) -> go.Figure:
    test = problem.split.test
    shown = np.random.default_rng(0).permutation(len(test))[:MOST_POINTS]
    figure = rival_panels(shared_yaxes=True)
    for column, (name, (x, y)) in enumerate(points.items(), start=1):
        few = len(shown) < 300
        dots = go.Scatter(
            x=x[shown],
            y=y[shown],
            mode="markers",
            name=LABELS[name],
            marker={
                "color": colour_of(name),
                "size": 8 if few else 4,
                "opacity": 0.8 if few else 0.4,
            },
            customdata=problem.source_rows[test[shown]],
            hovertemplate="Row %{customdata}: %{x:,.5~r}, %{y:,.5~r}",
            showlegend=False,
        )
        figure.add_traces([dots, line], rows=1, cols=column)
    return figure.update_xaxes(matches="x", zeroline=False).update_yaxes(zeroline=False)
