"""Scores and costs."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, colour_of, faded, height_for, styled
from tabnet_core.features.comparison.charts.parts import (
    GUIDE,
    add_model,
    gain_dot,
    metric_title,
    panels,
    whisker,
)
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.features.comparison.tables import short_time
from tabnet_core.features.comparison.verdict import amount
from tabnet_core.features.comparison.view import View
from tabnet_core.features.train import in_sentence


def overview_chart(view: View, *, narrow: bool = False) -> go.Figure:
    """Score with its 95% interval, training time and prediction time, one row a model."""
    board, metric, names = view.board, view.metric, view.board.trained
    times = {"Training time": [board.costs[name].fit_seconds for name in names]}
    if not narrow:
        times["Time to predict 1,000 rows"] = [board.costs[n].predict_seconds for n in names]
    titles = [metric.label if narrow else metric_title(metric), *times]
    figure = panels(titles, column_widths=[4, 3, 3][: len(titles)])
    for name in names:
        score = board.scores[metric.key][name]
        add_model(
            figure,
            name,
            [score.estimate],
            [LABELS[name]],
            "markers+text",
            marker_size=10,
            error_x=whisker(score, colour_of(name)),
            text=[metric.format(score.estimate)],
            textposition="top center",
            cliponaxis=False,
            hovertemplate=amount(score),
        )
    for column, seconds in enumerate(times.values(), start=2):
        bars = go.Bar(
            x=seconds,
            y=[LABELS[name] for name in names],
            orientation="h",
            width=0.55,
            marker_color=[faded(colour_of(n), 1 if n in RIVALS else 0.5) for n in names],
            text=[short_time(value) for value in seconds],
            textposition="outside",
            hoverinfo="skip",
        )
        figure.add_trace(bars, row=1, col=column)
        reach = (2.2 if narrow else 1.3) * max(seconds)
        figure.update_xaxes(visible=False, range=[0, reach], col=column)
    _label_scores(figure, view)
    figure.update_yaxes(range=[len(names) - 0.5, -0.75], showgrid=False, type="category")
    return styled(figure, height=height_for(len(names), per_row=40, around=90), showlegend=False)


def _label_scores(figure: go.Figure, view: View) -> None:
    """The baseline is drawn only where it is near: far off, it would squeeze the others."""
    board, key, scores = view.board, view.metric.key, view.board.scores[view.metric.key]
    baseline = scores["baseline"].estimate
    title = f"Trivial baseline: {view.metric.format(baseline)}"
    is_near = any(board.gain(key, name, "baseline").side <= 0 for name in board.trained)
    if is_near and not np.isnan(baseline):
        figure.add_vline(baseline, line=GUIDE | {"width": 2}, row=1, col=1)
        title += " (dotted)"
    # Around a single value Plotly's ticks span ±1, which would show an AUC of 2.
    ends = {end for name in board.trained for end in (scores[name].low, scores[name].high)}
    ticks = list(ends) if len(ends) == 1 and not is_near else None
    words = {"text": title, "font_size": 12, "standoff": 6}
    figure.update_xaxes(showgrid=True, zeroline=False, title=words, tickvals=ticks, col=1)


def gap_chart(view: View) -> go.Figure:
    """The paired difference on each basis. Single folds show on the last row."""
    key = view.metric.key
    gains = {label: job.result.scoreboard.gain(key) for label, job in view.jobs.items()}
    figure = go.Figure([gain_dot(gain, label) for label, gain in gains.items()])
    *_, (last, job) = view.jobs.items()
    by_fold = [
        view.metric.sign * (fold.scores["tabnet"][key] - fold.scores["xgboost"][key])
        for fold in getattr(job.result, "folds", [])
    ]
    figure.add_scatter(
        x=by_fold,
        y=[last] * len(by_fold),
        mode="markers",
        marker={"symbol": "line-ns", "size": 14, "line": {"color": GREY, "width": 1.5}},
        hovertemplate="One fold: %{x:.3~g}<extra></extra>",
    )
    figure.add_vline(0, line=GUIDE | {"dash": "solid"})
    above = {"xref": "paper", "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    figure.add_annotation(text="← XGBoost better", font_color=colour_of("xgboost"), x=0, **above)
    figure.add_annotation(text="TabNet better →", font_color=colour_of("tabnet"), x=1, **above)
    drawn = [0, *by_fold, *(end for gain in gains.values() for end in vars(gain).values())]
    edge = 1.15 * (np.nanmax(np.abs(drawn)) or 0.01)
    figure.update_xaxes(range=[-edge, edge], title=f"Difference in {in_sentence(view.metric)}")
    figure.update_yaxes(range=[len(gains) - 0.5, -0.5], showgrid=False, type="category")
    return styled(figure, height=110 + 36 * len(gains), showlegend=False)


def score_against_time_chart(view: View) -> go.Figure:
    figure, board = go.Figure(), view.board
    look = {"marker_size": 12, "hovertemplate": "%{y:.4~g} in %{x:.2~g} s"}
    for name in board.trained:
        score, seconds = board.scores[view.metric.key][name], board.costs[name].fit_seconds
        interval = whisker(score, faded(colour_of(name), 0.6))
        add_model(figure, name, [seconds], [score.estimate], "markers", error_y=interval, **look)
    figure.update_xaxes(type="log", title="Training time, seconds", dtick="D2", tickformat="~g")
    return styled(figure, yaxis_title=metric_title(view.metric))


def validation_chart(view: View) -> go.Figure:
    """The loss that each model stopped on, by the clock; a dot marks its lowest point."""
    figure, hover = go.Figure(), "%{y:.4~g} after %{x:.2~g} s"
    for name, history in view.shared.histories.dropna().groupby("model", sort=False):
        seconds, losses = history["seconds"], history["valid_loss"]
        sizes = 10 * (np.arange(len(losses)) == losses.argmin())
        dot = {"size": sizes, "opacity": 1, "line": {"width": 0}}
        add_model(figure, name, seconds, losses, "lines+markers", marker=dot, hovertemplate=hover)
    loss = "log loss" if view.problem.is_classification else "RMSE"
    return styled(figure, xaxis_title="Seconds of training", yaxis_title=f"Validation {loss}")
