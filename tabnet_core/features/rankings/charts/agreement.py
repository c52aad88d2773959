"""How far rankings agree, all pairs at once or any two in detail, and how they do in retraining."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain
from tabnet_core.display.theme import BLUE, GREY, ORANGE, faded, height_for, styled
from tabnet_core.features.rankings.charts.scores import chart_label, ranking_colour
from tabnet_core.features.rankings.compute import scores as agreement
from tabnet_core.features.rankings.compute.findings import Findings
from tabnet_core.features.rankings.compute.retraining import Proof
from tabnet_core.features.rankings.methods import RANDOM

_BESIDE = {"orientation": "v", "x": 1.02, "y": 1, "title": "Ranking · average score"}
_BELOW = {"x": -0.1, "y": -0.2, "font_size": 10}
_SLOPE_TOP = 15
# Pale enough at both ends for the theme's own text colour.
_ALIKE, _OPPOSED, _NEITHER = faded(BLUE, 0.5), faded(ORANGE, 0.5), faded(GREY, 0.04)


def agreement_heatmap(
    scores: pd.DataFrame, measure: str = "spearman", k: int | None = None, narrow: bool = False
) -> go.Figure:
    values = agreement.agreement_matrix(scores, measure, k).mask(np.eye(scores.shape[1]) > 0)
    labels, signed = list(map(chart_label, scores)), measure == "spearman"
    cells = go.Heatmap(
        z=values,
        x=labels,
        y=labels,
        zmin=-1 if signed else 0,
        zmax=1,
        colorscale=[_OPPOSED, _NEITHER, _ALIKE] if signed else [_NEITHER, _ALIKE],
        showscale=False,
        xgap=2,
        ygap=2,
        hoverongaps=False,
        hovertemplate="%{y} and %{x}: %{z:.2f}<extra></extra>",
    )
    # As a trace of its own the text takes the theme's colour; a heatmap's own text does not.
    down, across = np.nonzero(values.notna())
    texts = [f"{value:z.2f}" for value in values.to_numpy()[down, across]]
    numbers = go.Scatter(
        x=np.take(labels, across),
        y=np.take(labels, down),
        text=[text.replace("0.", ".") for text in texts] if narrow else texts,
        textfont_size=10 if narrow else 12,
        mode="text",
        hoverinfo="skip",
    )
    heads = {"ticktext": labels if narrow else _stacked(labels), "tickangle": -90 if narrow else 0}
    edges = [-0.5, len(labels) - 0.5]
    return styled(
        go.Figure([cells, numbers]),
        height=height_for(len(labels), per_row=34, around=60),
        showlegend=False,
        xaxis={"side": "top", "tickvals": labels, "range": edges, **heads},
        yaxis={"range": edges[::-1], "showgrid": False, "tickfont_size": 10 if narrow else 12},
    )


def fuji_chart(scores: pd.DataFrame, first: str, second: str) -> go.Figure:
    """`first` against every other method, with `second` and its value when shuffled picked out."""
    own, figure = scores[first].to_numpy(), go.Figure()
    for key in scores.columns.drop(first):
        figure.add_scatter(
            y=agreement.fuji_curve(own, scores[key].to_numpy()),
            name=chart_label(key),
            line={"color": ranking_colour(key), "width": 3 if key == second else 1},
            opacity=1 if key == second else 0.35,
            showlegend=key == second,
        )
    shuffled = agreement.shuffled_fuji_curve(own, scores[second].to_numpy())
    figure.add_scatter(y=shuffled, name="Shuffled", line={"color": GREY, "dash": "dash"})
    sizes = agreement.list_sizes(len(scores))
    figure.update_traces(x=sizes, mode="lines", hovertemplate="k = %{x}: %{y:.2f}")
    figure.update_xaxes(title="k, the number of top columns", **_count_axis(len(scores)))
    figure.update_yaxes(title=f"FUJI with {chart_label(first)}", range=[0, 1.03])
    return styled(figure, height=_pair_height(len(scores)))


def slope_chart(findings: Findings, left: str, right: str) -> go.Figure:
    """Lines from rank to rank, for the columns near the top of either method."""
    top = dict.fromkeys([*findings.order(left)[:_SLOPE_TOP], *findings.order(right)[:_SLOPE_TOP]])
    ranks = findings.ranks[0].loc[list(top)]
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

    heads = {"tickvals": [0, 1], "ticktext": _stacked([chart_label(left), chart_label(right)])}
    return styled(
        figure,
        height=_pair_height(len(findings.scores)),
        showlegend=False,
        xaxis={
            **heads,
            "side": "top",
            "range": [-0.05, 1.05],
            "zeroline": False,
            "fixedrange": True,
        },
        yaxis=axis(left, "{name}  {rank}"),
        yaxis2={**axis(right, "{rank}  {name}"), "overlaying": "y", "side": "right"},
    )


def retraining_chart(proof: Proof, narrow: bool = False) -> go.Figure:
    """The legend lists the rankings from best to worst."""
    figure = go.Figure()
    winner = proof.leaders[0] if len(proof.curves) > 1 and proof.learned else None
    for key, mean in proof.mean_scores.items():
        is_strong, name = key in (winner, RANDOM), chart_label(str(key))
        figure.add_scatter(
            x=proof.sizes,
            y=proof.curves[str(key)],
            name=f"{name} · {proof.metric.format(mean)}",
            mode="lines+markers",
            marker_size=7 if key == winner else 4,
            line_color=faded(ranking_colour(str(key)), 1 if is_strong else 0.7),
            line_width=3.5 if key == winner else 1.5,
            line_dash="dash" if key == RANDOM else "solid",
            zorder=int(is_strong),
            hovertemplate=f"{name}, top %{{x}}: %{{y:.4g}}<extra></extra>",
        )
    label = {"text": "All columns", "x": 0, "xanchor": "left"}
    figure.add_hline(proof.with_all, line={"color": GREY, "dash": "dot"}, annotation=label)
    figure.update_xaxes(title="k, the number of top columns kept", **_count_axis(proof.sizes[-1]))
    figure.update_yaxes(title=f"{proof.metric.label} on the test rows")
    legend = {"yanchor": "top", **(_BELOW if narrow else _BESIDE)}
    return styled(figure, height=600 if narrow else 440, legend=legend, margin_t=16)


def _count_axis(largest: int) -> dict[str, object]:
    """Whole numbers from 1, on a log scale when there are many."""
    if largest <= 16:
        return {"tickvals": np.arange(1, largest + 1)}
    return {"type": "log", "tickvals": np.outer(10 ** np.arange(5), [1, 2, 5]).ravel()}


def _stacked(labels: list[str]) -> list[str]:
    return [label.replace(" ", "<br>", 1) for label in labels]


def _pair_height(columns: int) -> int:
    return max(320, height_for(min(columns, 2 * _SLOPE_TOP), per_row=17))
