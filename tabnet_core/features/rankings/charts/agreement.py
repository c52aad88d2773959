"""How far methods agree: all pairs at once, and any two in detail."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain
from tabnet_core.display.theme import BLUE, GREY, ORANGE, faded, height_for, styled
from tabnet_core.features.rankings.agreement import fuji_curve, list_sizes, shuffled_fuji_curve
from tabnet_core.features.rankings.charts.common import ranking_colour
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.registry import label_of

_SLOPE_TOP = 15
# Pale enough at both ends for the theme's own text colour.
_ALIKE, _OPPOSED, _NEITHER = faded(BLUE, 0.7), faded(ORANGE, 0.7), faded(GREY, 0.04)


def agreement_heatmap(matrix: pd.DataFrame, *, signed: bool) -> go.Figure:
    labels = [label_of(key) for key in matrix.columns]
    values = matrix.mask(np.eye(len(matrix), dtype=bool)).to_numpy()
    scale = [_OPPOSED, _NEITHER, _ALIKE] if signed else [_NEITHER, _ALIKE]
    cells = go.Heatmap(
        z=values,
        x=labels,
        y=labels,
        zmin=-1 if signed else 0,
        zmax=1,
        colorscale=scale,
        xgap=2,
        ygap=2,
        colorbar={"thickness": 10},
        hoverongaps=False,
        hovertemplate="%{y} and %{x}: %{z:.2f}<extra></extra>",
    )
    # As a trace of its own the text takes the theme's colour; a heatmap's own text does not.
    down, across = np.nonzero(np.isfinite(values))
    text = go.Scatter(
        x=np.take(labels, across),
        y=np.take(labels, down),
        text=[f"{value:.2f}" for value in values[down, across]],
        mode="text",
        hoverinfo="skip",
    )
    edges = [-0.5, len(labels) - 0.5]
    figure = go.Figure([cells, text])
    stacked = [label.replace(" ", "<br>", 1) for label in labels]
    figure.update_xaxes(side="top", tickvals=labels, ticktext=stacked, tickangle=0, range=edges)
    figure.update_yaxes(range=edges[::-1], showgrid=False)
    return styled(figure, height=height_for(len(labels), per_row=34, around=60), showlegend=False)


def fuji_chart(scores: pd.DataFrame, first: str, second: str) -> go.Figure:
    """`first` against every other method, with `second` and its value by chance picked out."""
    sizes, own = list_sizes(len(scores)), scores[first].to_numpy()
    figure = go.Figure()

    def add(name: str, curve: np.ndarray, **style: object) -> None:
        hover = "k = %{x}: %{y:.2f}"
        figure.add_scatter(x=sizes, y=curve, name=name, mode="lines", hovertemplate=hover, **style)

    for key in scores.columns.drop([first, second]):
        line = {"color": faded(ranking_colour(key), 0.35), "width": 1}
        add(label_of(key), fuji_curve(own, scores[key].to_numpy()), line=line, showlegend=False)
    other = scores[second].to_numpy()
    add(
        label_of(second), fuji_curve(own, other), line={"color": ranking_colour(second), "width": 3}
    )
    chance = {"color": GREY, "width": 2, "dash": "dash"}
    add("The same scores, shuffled", shuffled_fuji_curve(own, other), line=chance)
    figure.update_xaxes(title="k, the number of top columns", **count_axis(len(scores)))
    figure.update_yaxes(title=f"FUJI with {label_of(first)}", range=[0, 1.03])
    return styled(figure, height=_pair_height(len(scores)))


def count_axis(largest: int) -> dict[str, object]:
    """Whole numbers from 1, on a log scale when there are many."""
    if largest <= 16:
        return {"dtick": 1}
    return {"type": "log", "tickvals": np.outer(10 ** np.arange(5), [1, 2, 5]).ravel()}


def slope_chart(findings: Findings, left: str, right: str) -> go.Figure:
    """Lines from rank to rank, for the columns near the top of either method."""
    top = dict.fromkeys([*findings.order(left)[:_SLOPE_TOP], *findings.order(right)[:_SLOPE_TOP]])
    ranks = findings.all_ranks.loc[list(top)]
    # Evenly spaced places, since ties and far-off ranks would pile the labels up.
    places = ranks.rank(method="first")
    labels = pd.Series(axis_labels(top, 16), index=list(top))
    figure = go.Figure()
    for name in top:
        before, after = ranks.loc[name, left], ranks.loc[name, right]
        moved = abs(before - after) >= max(3, min(before, after) / 2)
        colour = ranking_colour(left if before < after else right) if moved else faded(GREY, 0.6)
        figure.add_scatter(
            x=[0, 1],
            y=[places.loc[name, left], places.loc[name, right]],
            mode="lines+markers",
            line={"color": colour, "width": 2.5 if moved else 1.2},
            hovertemplate=f"{plain(name)}: rank {before} → {after}<extra></extra>",
        )
    figure.add_scatter(x=[1], y=[1], yaxis="y2", opacity=0, hoverinfo="skip")

    def axis(key: str, pattern: str) -> dict[str, object]:
        text = [pattern.format(name=labels[name], rank=ranks.loc[name, key]) for name in top]
        limits = {"range": [len(top) + 0.5, 0.5], "showgrid": False, "fixedrange": True}
        return {"tickvals": places[key], "ticktext": text, "automargin": True, **limits}

    heads = {"tickvals": [0, 1], "ticktext": [label_of(left), label_of(right)], "side": "top"}
    return styled(
        figure,
        height=_pair_height(len(findings.ranks)),
        showlegend=False,
        xaxis={**heads, "range": [-0.05, 1.05], "zeroline": False, "fixedrange": True},
        yaxis=axis(left, "{name}  {rank}"),
        yaxis2={**axis(right, "{rank}  {name}"), "overlaying": "y", "side": "right"},
    )


def _pair_height(columns: int) -> int:
    return max(320, height_for(min(columns, 2 * _SLOPE_TOP), per_row=17))
