"""Training curves, and whether ranges and probabilities hold."""

from itertools import product

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.intervals import COVERAGE
from tabnet_core.display.theme import GREY, colour_of, styled
from tabnet_core.measures.calibration import ProbabilityCheck, RangeCheck

_DOTTED = {"color": GREY, "dash": "dot", "width": 1}


def loss_curves(history: pd.DataFrame, title: str = "Loss") -> go.Figure:
    return _over_epochs(history, ["train_loss", "valid_loss"], f"{title} (lower is better)")


def metric_curve(history: pd.DataFrame) -> go.Figure:
    name = history["metric_name"].iloc[-1]
    title = f"{name[0].upper()}{name[1:]} (higher is better)"
    figure = _over_epochs(history, ["valid_metric"], title)
    # Around a single value Plotly's ticks span ±1, which would show an AUC of 2.
    values = history["valid_metric"].dropna().round(4).unique().tolist()
    return figure.update_yaxes(tickvals=values if len(values) == 1 else None)


def trials_note(history: pd.DataFrame) -> str:
    note = "Faint lines are short fits that try which columns to close. The last fit is kept."
    return note if history["trial"].any() else ""


def calibration_chart(check: RangeCheck | ProbabilityCheck) -> go.Figure:
    """Bars show what chance allows, so a point whose bar misses the dotted line is off."""
    bands = check.bands
    if isinstance(check, RangeCheck):
        x, y, titles = bands["predicted"], bands["held"], ("Prediction", "Rows in their range")
        promised, across = [COVERAGE, COVERAGE], [x.min(), x.max()]
    else:
        said = f"Probability of the {'rarer' if check.is_binary else 'predicted'} class"
        x, y, titles = bands["said"], bands["seen"], (said, "How often it was so")
        promised = across = [0, 1]
    low, high = bands["low"], bands["high"]
    figure = go.Figure()
    figure.add_scatter(x=across, y=promised, mode="lines", line=_DOTTED, name="As promised")
    figure.add_scatter(
        x=x,
        y=y,
        name="Test rows",
        mode="markers",
        marker={"color": colour_of("tabnet"), "size": 8},
        error_y={"array": high - y, "arrayminus": y - low, "width": 0, "thickness": 1.5},
        customdata=bands["rows"],
        hovertemplate="%{y:.0%} of %{customdata:,}<extra></extra>",
    )
    figure.update_xaxes(title=titles[0], tickformat="" if isinstance(check, RangeCheck) else ".0%")
    return styled(figure, height=280, yaxis={"title": titles[1], "tickformat": ".0%"})


def _over_epochs(history: pd.DataFrame, columns: list[str], title: str) -> go.Figure:
    """One line for each column and fit. Fits that only tried which columns to close are faint."""
    figure, fits = go.Figure(), history.groupby(history["trial"], sort=False)
    for column, (trial, fit) in product(columns, fits):
        is_training = column == "train_loss"
        figure.add_scatter(
            x=fit["epoch"].tolist(),
            y=fit[column].tolist(),
            name="Training" if is_training else "Validation",
            legendgroup=column,
            showlegend=fit.index[-1] == history.index[-1],
            opacity=0.35 if trial else 1,
            mode="lines+markers" if len(history) <= 30 else "lines",
            line={"color": GREY if is_training else colour_of("tabnet"), "width": 2.5},
            marker={"size": 5},
            hovertemplate="%{y:.4f}",
        )
    losses = history[history["trial"] == 0].set_index("epoch")["valid_loss"].dropna()
    if len(losses) > 1:
        figure.add_vline(int(losses.idxmin()), line=_DOTTED, name="Best epoch", showlegend=True)
    figure.update_xaxes(title="Epoch", dtick=1 if len(history) <= 10 else None)
    return styled(figure, height=300, showlegend=True, hovermode="x unified", yaxis_title=title)
