"""Scores and costs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import duration
from tabnet_core.display.theme import GREY, colour_of, faded, height_for, styled
from tabnet_core.features.comparison.charts.parts import (
    GUIDE,
    metric_title,
    model_line,
    panels,
    whiskers,
)
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, FoldResult, Scoreboard
from tabnet_core.features.comparison.verdict import inline, limits_as_text
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS


def overview_chart(board: Scoreboard, metric: str, *, narrow: bool = False) -> go.Figure:
    """Score with its 95% interval, training time and prediction time, one row a model."""
    names = _trained(board)
    titles = [metric_title(METRICS[metric]), "Training time", "Time to predict 1,000 rows"]
    titles = [METRICS[metric].label, "Training"] if narrow else titles
    widths = [4, 3, 3][: len(titles)]
    figure = panels(titles, shared_yaxes=True, column_widths=widths, horizontal_spacing=0.04)
    for name in names:
        score = board.scores[metric][name]
        figure.add_scatter(
            x=[score.estimate],
            y=[LABELS[name]],
            mode="markers+text",
            marker={"color": colour_of(name), "size": 10},
            error_x=whiskers([score], colour_of(name)),
            text=[METRICS[metric].format(score.estimate)],
            textposition="top center",
            cliponaxis=False,
            hovertemplate="{} (95% interval {} to {})".format(*limits_as_text(score)),
            name=LABELS[name],
        )
    for column, field in ((2, "fit_seconds"), (3, "predict_seconds"))[: len(titles) - 1]:
        seconds = [getattr(board.costs[name], field) for name in names]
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
        figure.update_xaxes(
            visible=False, range=[0, (2.2 if narrow else 1.3) * max(seconds)], col=column
        )
    _mark_baseline(figure, board, metric)
    _tick_equal_scores(figure, [board.scores[metric][name] for name in names])
    figure.update_yaxes(range=[len(names) - 0.5, -0.75], showgrid=False, type="category")
    return styled(figure, height=height_for(len(names), per_row=40, around=90), showlegend=False)


def _mark_baseline(figure: go.Figure, board: Scoreboard, metric: str) -> None:
    """It is drawn only where it is near: far off, it would squeeze the other scores together."""
    baseline = board.scores[metric]["baseline"].estimate
    is_near = any(board.gain(metric, name, "baseline").side <= 0 for name in _trained(board))
    title = f"Trivial baseline: {METRICS[metric].format(baseline)}"
    if is_near and not np.isnan(baseline):
        figure.add_vline(baseline, line=GUIDE | {"width": 2}, row=1, col=1)
        title += " (dotted)"
    figure.update_xaxes(
        showgrid=True, zeroline=False, title={"text": title, "font_size": 12, "standoff": 6}, col=1
    )


def _tick_equal_scores(figure: go.Figure, scores: list[Interval]) -> None:
    """Around a single value Plotly's ticks span ±1, which would show an AUC of 2."""
    ends = {end for score in scores for end in (score.low, score.high)}
    if len(ends) == 1 and np.isfinite(value := ends.pop()):
        figure.update_xaxes(tickvals=[value], col=1)


def _trained(board: Scoreboard) -> list[str]:
    return [name for name in board.models if name in board.costs and name != "baseline"]


def difference_chart(
    boards: Mapping[str, Scoreboard], metric: str, folds: Sequence[FoldResult] = ()
) -> go.Figure:
    """The paired difference on each basis, by its label. Single folds show on the last row."""
    figure, sign = go.Figure(), METRICS[metric].sign
    by_fold = [sign * (f.scores["tabnet"][metric] - f.scores["xgboost"][metric]) for f in folds]
    reach = [abs(value) for value in by_fold]
    for label, board in boards.items():
        gain, colour = board.gain(metric), colour_of(board.winner(metric) or "")
        reach += [abs(gain.estimate), abs(gain.low), abs(gain.high)]
        figure.add_scatter(
            x=[gain.estimate],
            y=[label],
            mode="markers",
            marker={"color": colour, "size": 12},
            error_x=whiskers([gain], colour) | {"thickness": 3},
            hovertemplate="{} ({} to {})<extra></extra>".format(*limits_as_text(gain)),
        )
    if folds:
        figure.add_scatter(
            x=by_fold,
            y=[list(boards)[-1]] * len(folds),
            mode="markers",
            marker={"symbol": "line-ns", "size": 14, "line": {"color": GREY, "width": 1.5}},
            hovertemplate="One fold: %{x:.3~g}<extra></extra>",
        )
    figure.add_vline(0, line=GUIDE | {"dash": "solid"})
    for name, x, text in (
        ("xgboost", 0, "← XGBoost is better"),
        ("tabnet", 1, "TabNet is better →"),
    ):
        figure.add_annotation(
            text=text, font_color=colour_of(name), showarrow=False,
            x=x, xref="paper", y=1, yref="paper", yanchor="bottom",
        )  # fmt: skip
    edge = 1.15 * (np.nanmax([*reach, 0]) or 0.01)
    figure.update_xaxes(range=[-edge, edge], title=f"Difference in {inline(METRICS[metric].label)}")
    figure.update_yaxes(range=[len(boards) - 0.5, -0.5], showgrid=False, type="category")
    return styled(figure, height=110 + 36 * len(boards), showlegend=False)


def score_against_time_chart(board: Scoreboard, metric: str) -> go.Figure:
    figure = go.Figure()
    for name in _trained(board):
        score = board.scores[metric][name]
        figure.add_trace(
            model_line(
                name,
                [board.costs[name].fit_seconds],
                [score.estimate],
                mode="markers",
                marker_size=12,
                error_y=whiskers([score], faded(colour_of(name), 0.6)),
                hovertemplate="%{y:.4~g} in %{x:.2~g} s",
            )
        )
    figure.update_xaxes(type="log", title="Training time, seconds", dtick="D2", tickformat="~g")
    return styled(figure, yaxis_title=metric_title(METRICS[metric]))


def validation_chart(histories: pd.DataFrame, is_classification: bool) -> go.Figure:
    """The loss that each model stopped on, by the clock; a dot marks its lowest point."""
    figure = go.Figure()
    for name, history in histories.dropna().groupby("model", sort=False):
        best = history["valid_loss"].argmin()
        figure.add_trace(
            model_line(
                name,
                history["seconds"],
                history["valid_loss"],
                mode="lines+markers",
                marker={
                    "size": 10 * (np.arange(len(history)) == best),
                    "opacity": 1,
                    "line_width": 0,
                },
                hovertemplate="%{y:.4~g} after %{x:.2~g} s",
            )
        )
    loss = "log loss" if is_classification else "RMSE"
    return styled(figure, xaxis_title="Seconds of training", yaxis_title=f"Validation {loss}")


def score_table(board: Scoreboard) -> pd.DataFrame:
    """Every metric of every model, as text."""
    summary = board.summary().rename(index=LABELS).rename_axis("Model")
    return pd.DataFrame(
        {METRICS[key].label: summary[key].map(METRICS[key].format) for key in summary}
    )


def cost_table(board: Scoreboard) -> pd.DataFrame:
    costs = {LABELS[name]: board.costs[name] for name in board.models if name in board.costs}
    return pd.DataFrame(
        [
            {
                "Training": short_time(cost.fit_seconds),
                "Predicting 1,000 rows": short_time(cost.predict_seconds),
                "Size": _size(cost.size_bytes),
                "Device": cost.device.upper(),
                "Threads": str(cost.threads),
            }
            for cost in costs.values()
        ],
        index=pd.Index(costs, name="Model"),
    )


def short_time(seconds: float) -> str:
    return "under 0.1 ms" if seconds < 1e-4 else duration(seconds)


def _size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.{int(size < 10 * scale)}f} {unit}"
    return f"{size:.0f} bytes"
