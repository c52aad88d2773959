"""What more labels, or more tuning, would buy."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import colour_of, faded, styled
from tabnet_core.features.comparison.charts.parts import add_model, metric_title
from tabnet_core.features.comparison.scoreboard import RIVALS
from tabnet_core.features.comparison.stages import Tuning, trace_learning_curve
from tabnet_core.features.comparison.view import View
from tabnet_core.features.train import in_sentence
from tabnet_core.measures.metrics import METRICS
from tabnet_core.runs.job import Job


def learning_curve_chart(view: View) -> go.Figure:
    """The mean over draws at each size, in a band from the worst draw to the best."""
    figure, scores = go.Figure(), view.run.job(trace_learning_curve).result.scores
    for name, own in scores.groupby("model", sort=False):
        draws = own.groupby("labels")[view.metric.key]
        sizes, hover = list(draws.groups), "%{y:.4~g} with %{x:,} rows"
        add_model(figure, name, sizes, draws.mean(), "lines+markers", hovertemplate=hover)
        band = {"fill": "toself", "fillcolor": faded(colour_of(name), 0.12), "hoverinfo": "skip"}
        edges = [*draws.max(), *draws.min()[::-1]]
        add_model(figure, name, sizes + sizes[::-1], edges, "none", **band)
    ticks = np.unique(scores["labels"])
    figure.update_xaxes(type="log", title="Labelled rows", tickvals=ticks, tickformat=",")
    return styled(figure, height=400, yaxis_title=metric_title(view.metric))


def tuning_chart(job: Job[Tuning]) -> go.Figure:
    """Each trial's validation score, and the best so far, by each model's own clock."""
    figure, trials = go.Figure(), job.result.trials
    metric, budget = METRICS[job.parameters["metric"]], job.parameters["seconds"]
    dots = {"marker": {"size": 7, "opacity": 0.6}, "hovertemplate": "%{y:.4~g} after %{x:.0f} s"}
    for name in RIVALS:
        seconds, scores = np.array([(t.seconds, t.score) for t in trials if t.model == name]).T
        best = metric.sign * np.fmax.accumulate(metric.sign * scores)
        add_model(figure, name, seconds, best, "lines", line_shape="hv", hoverinfo="skip")
        add_model(figure, name, seconds, scores, "markers", **dots)
    figure.update_xaxes(title="Seconds of search", range=[-0.02 * budget, 1.02 * budget])
    return styled(figure, yaxis_title=f"Validation {in_sentence(metric)}")
