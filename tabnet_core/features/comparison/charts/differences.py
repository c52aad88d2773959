"""Where two models, or two runs, differ."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain
from tabnet_core.display.theme import colour_of, height_for, styled
from tabnet_core.features.comparison.charts.parts import (
    GUIDE,
    metric_title,
    model_line,
    panels,
    whiskers,
)
from tabnet_core.features.comparison.scoreboard import RIVALS
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import Metric

MOST_FEATURES = 15

_RIVAL_TITLES = {"tabnet": "TabNet (masks)", "shap_xgboost": "XGBoost (SHAP)"}
RIVAL_COLOURS = {title: colour_of(key) for key, title in _RIVAL_TITLES.items()}


def slices_chart(slices: pd.DataFrame, metric: Metric, *, narrow: bool = False) -> go.Figure:
    """Both scores on each slice, beside their paired difference."""
    names = axis_labels(slices["slice"], width=12 if narrow else 28)
    labels = [f"{name} ({rows:,})" for name, rows in zip(names, slices["rows"], strict=True)]
    titles = [metric_title(metric), "TabNet's lead, with its 95% interval"]
    figure = panels([metric.label, "TabNet's lead"] if narrow else titles, shared_yaxes=True)
    for name, symbol in zip(RIVALS, ("circle", "diamond"), strict=True):
        marker = {"size": 10, "symbol": symbol, "opacity": 0.85}
        hover = "%{y}: %{x:.4~g}"
        figure.add_trace(
            model_line(
                name, slices[name], labels, mode="markers", marker=marker, hovertemplate=hover
            )
        )
    for label, limits in zip(labels, slices[["gain", "low", "high"]].to_numpy(), strict=True):
        gain = Interval(*limits)
        colour = colour_of({1: "tabnet", -1: "xgboost"}.get(gain.side, ""))
        figure.add_scatter(
            x=[gain.estimate], y=[label], mode="markers", marker={"color": colour, "size": 9},
            error_x=whiskers([gain], colour), hovertemplate="%{y}: %{x:.3~g}<extra></extra>",
            showlegend=False, row=1, col=2,
        )  # fmt: skip
    figure.add_vline(0, line=GUIDE, row=1, col=2)
    figure.update_yaxes(type="category", range=[len(labels) - 0.5, -0.5])
    legend = {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom"}
    return styled(figure, height=height_for(len(labels), per_row=30, around=120), legend=legend)


def shares_of(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column of importances as shares of its total, with the most important features first."""
    shares = (scores / scores.sum().where(scores.sum() > 0)).fillna(0)
    return shares.loc[shares.sum(axis=1).sort_values(ascending=False, kind="stable").index]


def rival_shares(scores: pd.DataFrame) -> pd.DataFrame | None:
    """From the rankings' scores, once both models have theirs."""
    if not set(_RIVAL_TITLES) <= set(scores):
        return None
    return shares_of(scores[list(_RIVAL_TITLES)].rename(columns=_RIVAL_TITLES))


def shares_chart(
    shares: pd.DataFrame, colours: Mapping[str, str], *, narrow: bool = False
) -> go.Figure:
    """Features × whatever ranks them; the columns' names are the legend."""
    top = shares.head(MOST_FEATURES)
    labels = axis_labels(top.index, width=16 if narrow else 28)
    figure = go.Figure(
        [
            go.Bar(
                x=top[name],
                y=labels,
                name=plain(name),
                orientation="h",
                marker_color=colours[name],
                hovertemplate="%{y}: %{x:.1%}",
            )
            for name in top
        ]
    )
    figure.update_xaxes(tickformat=".0%", title="Share of all importance")
    figure.update_yaxes(type="category", autorange="reversed")
    return styled(figure, height=height_for(len(top), per_row=14 * top.shape[1]), bargap=0.25)


def shares_sentence(shares: pd.DataFrame) -> str:
    """For TabNet's shares in the first column and XGBoost's in the second."""
    ours, theirs = shares.iloc[:, 0], shares.iloc[:, 1]
    first = (
        f"Both rely most on {ours.idxmax()}."
        if ours.idxmax() == theirs.idxmax()
        else f"TabNet relies most on {ours.idxmax()}, and XGBoost on {theirs.idxmax()}."
    )
    widest = (ours - theirs).abs().idxmax()
    return (
        f"{first} They differ most on {widest}: {ours[widest]:.0%} of TabNet's importance and "
        f"{theirs[widest]:.0%} of XGBoost's."
    )


def rank_moves_sentence(shares: pd.DataFrame) -> str:
    """For this run's shares in the first column and the other's in the second."""
    ranks = shares.rank(ascending=False, method="min").astype(int)
    now, before = ranks.iloc[:, 0], ranks.iloc[:, 1]
    # Among the columns that neither run cares for, ranks move freely and mean nothing.
    moves = (now - before).abs()[shares.index[:MOST_FEATURES]]
    if not moves.any():
        return "The leading columns have the same ranks in both runs."
    mover = moves.idxmax()
    agreement = now.corr(before)
    overall = "" if pd.isna(agreement) else f"The two rankings correlate {agreement:.2f}. "
    return (
        f"{overall}Of the leading columns, {mover} moved most: rank {now[mover]} in this run, "
        f"{before[mover]} in the other."
    )
