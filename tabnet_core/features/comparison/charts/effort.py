"""What more labels, or more tuning, would buy."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.theme import colour_of, faded, styled
from tabnet_core.features.comparison.charts.parts import metric_title, model_line
from tabnet_core.features.comparison.scoreboard import RIVALS
from tabnet_core.features.comparison.trials import Trial
from tabnet_core.measures.metrics import Metric


def learning_curve_chart(scores: pd.DataFrame, metric: Metric) -> go.Figure:
    """The mean over draws at each size, in a band from the worst draw to the best."""
    figure = go.Figure()
    for name, own in scores.groupby("model", sort=False):
        by_size = own.groupby("labels")[metric.key].agg(["mean", "min", "max"])
        sizes = by_size.index.to_numpy()
        figure.add_scatter(
            x=[*sizes, *sizes[::-1]],
            y=[*by_size["max"], *by_size["min"].iloc[::-1]],
            mode="none",
            fill="toself",
            fillcolor=faded(colour_of(name), 0.12),
            legendgroup=name,
            showlegend=False,
            hoverinfo="skip",
        )
        hover = "%{y:.4~g} with %{x:,} rows"
        figure.add_trace(
            model_line(name, sizes, by_size["mean"], mode="lines+markers", hovertemplate=hover)
        )
    figure.update_xaxes(
        type="log", title="Labelled rows", tickvals=np.unique(scores["labels"]), tickformat=","
    )
    return styled(figure, height=400, yaxis_title=metric_title(metric))


def tuning_chart(trials: Sequence[Trial], metric: Metric, budget: float) -> go.Figure:
    """Each trial's validation score, and the best so far, by each model's own clock."""
    figure = go.Figure()
    for name in RIVALS:
        seconds, scores = np.array([(t.seconds, t.score) for t in trials if t.model == name]).T
        best = metric.sign * np.fmax.accumulate(metric.sign * scores)
        figure.add_trace(model_line(name, seconds, best, line={"shape": "hv"}, hoverinfo="skip"))
        figure.add_trace(
            model_line(
                name, seconds, scores, mode="markers", marker={"size": 7, "opacity": 0.6},
                showlegend=False, hovertemplate="%{y:.4~g} after %{x:.0f} s",
            )
        )  # fmt: skip
    figure.update_xaxes(title="Seconds of search", range=[-0.02 * budget, 1.02 * budget])
    return styled(figure, yaxis_title=f"Validation {metric_title(metric)}")
