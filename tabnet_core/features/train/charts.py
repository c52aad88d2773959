"""Training curves, and whether ranges and probabilities hold."""

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, colour_of, styled
from tabnet_core.features.train.honesty import (
    COVERAGE,
    ProbabilityCheck,
    RangeCheck,
    share_interval,
)


def loss_curves(history: pd.DataFrame, title: str = "Loss") -> go.Figure:
    lines = [
        *_lines(history, "train_loss", "Training rows", GREY),
        *_lines(history, "valid_loss", "Validation rows", colour_of("tabnet")),
    ]
    return _over_epochs(lines, history, f"{title} (lower is better)")


def metric_curve(history: pd.DataFrame) -> go.Figure:
    lines = _lines(history, "valid_metric", "Validation rows", colour_of("tabnet"))
    name = history["metric_name"].iloc[-1]
    figure = _over_epochs(lines, history, f"{name[0].upper()}{name[1:]} (higher is better)")
    # Around a single value Plotly's ticks span ±1, which would show an AUC of 2.
    values = history["valid_metric"].dropna().round(4).unique().tolist()
    return figure.update_yaxes(tickvals=values if len(values) == 1 else None)


def honesty_chart(check: RangeCheck | ProbabilityCheck) -> go.Figure:
    """Bars show what chance allows, so a point whose bar misses the dotted line is off."""
    bands = check.bands
    if isinstance(check, RangeCheck):
        x, y, titles = bands["predicted"], bands["held"], ("Prediction", "Rows in their range")
        promised, across = [COVERAGE, COVERAGE], [x.min(), x.max()]
    else:
        said = "Probability" if check.is_binary else "Probability of the predicted class"
        x, y, titles = bands["said"], bands["seen"], (said, "How often it was so")
        promised = across = [0, 1]
    low, high = share_interval(y.to_numpy(), bands["rows"].to_numpy())
    dotted = {"color": GREY, "dash": "dot", "width": 1}
    traces = [
        go.Scatter(x=across, y=promised, mode="lines", line=dotted, name="As promised"),
        go.Scatter(
            x=x,
            y=y,
            name="Test rows",
            mode="markers",
            marker={"color": colour_of("tabnet"), "size": 8},
            error_y={"array": high - y, "arrayminus": y - low, "width": 0, "thickness": 1.5},
            customdata=bands["rows"],
            hovertemplate="%{y:.0%} of %{customdata:,} rows<extra></extra>",
        ),
    ]
    return styled(
        go.Figure(traces),
        height=280,
        xaxis={"title": titles[0], "tickformat": "" if isinstance(check, RangeCheck) else ".0%"},
        yaxis={"title": titles[1], "tickformat": ".0%"},
    )


def _lines(history: pd.DataFrame, column: str, name: str, colour: str) -> list[go.Scatter]:
    """One line a fit. Those that only tried which columns to close are faint."""
    return [
        go.Scatter(
            x=fit["epoch"].tolist(),
            y=fit[column].tolist(),
            name=name,
            legendgroup=name,
            showlegend=fit.index[-1] == history.index[-1],
            opacity=0.35 if trial else 1,
            mode="lines+markers" if len(history) <= 30 else "lines",
            line={"color": colour, "width": 2.5},
            marker={"size": 5},
            hovertemplate="%{y:.4f}",
        )
        for trial, fit in history.groupby(_trials(history), sort=False)
    ]


def _trials(history: pd.DataFrame) -> pd.Series:
    return history.get("trial", pd.Series(0, history.index))


def trials_note(history: pd.DataFrame) -> str:
    if not _trials(history).any():
        return ""
    return "Faint lines are short fits that try which columns to close. The last fit is kept."


def _over_epochs(lines: list[go.Scatter], history: pd.DataFrame, title: str) -> go.Figure:
    figure = go.Figure(lines)
    kept = history[_trials(history) == 0]
    if len(kept) > 1 and kept["valid_loss"].notna().any():
        best = int(kept["epoch"][kept["valid_loss"].idxmin()])
        figure.add_vline(best, line={"color": GREY, "dash": "dot", "width": 1})
        figure.add_annotation(
            x=best,
            y=0.5,
            yref="paper",
            xanchor="right",
            text="Best epoch",
            textangle=-90,
            showarrow=False,
        )
    return styled(
        figure,
        height=300,
        showlegend=True,
        hovermode="x unified",
        xaxis={"title": "Epoch", "dtick": 1 if len(history) <= 10 else None},
        yaxis={"title": title},
    )
