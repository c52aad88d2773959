"""Charts of the rankings, their agreement and the verdicts. `narrow` is a phone's layout."""

from collections.abc import Sequence
from dataclasses import astuple
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display import theme
from tabnet_core.display.drawing import grid
from tabnet_core.display.labels import axis_labels, label_width, plain, shorten
from tabnet_core.display.theme import BLUE, GREEN, GREY, ORANGE, faded, height_for, styled
from tabnet_core.features.rankings.compute import scores as agreement
from tabnet_core.features.rankings.compute.findings import Findings
from tabnet_core.features.rankings.compute.needed import Needs
from tabnet_core.features.rankings.compute.retraining import Proof
from tabnet_core.features.rankings.methods import CONSENSUS, RANDOM, all_methods, label_of

MOST_COLUMNS = 25

_MOST_BARS = 12
_CONSENSUS_COLOUR, _OWN_COLOUR = "#1f8a9e", "#8c6d46"
_FACET_GAP = 0.025  # of the width
_ON_TOP = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}


class Facet(NamedTuple):
    title: str
    traces: list[Any]
    x_axis: dict[str, Any]


def ranking_colour(key: str) -> str:
    if key in all_methods() or key == RANDOM:
        return theme.colour_of(key)
    return _CONSENSUS_COLOUR if key == CONSENSUS else _OWN_COLOUR


def chart_label(key: str, width: int = 24, *, short: bool = False) -> str:
    return plain(shorten(label_of(key, short=short), width))


def with_names(figure: go.Figure, names: list[str], narrow: bool, **layout: Any) -> go.Figure:
    """Style a figure whose traces stand at y = 0, 1, 2… for these names, the first on top."""
    figure.update_xaxes(title_font_size=12).update_yaxes(
        tickvals=np.arange(len(names)),
        ticktext=axis_labels(names, label_width(narrow)),
        range=[len(names) - 0.4, -0.6],
        zeroline=False,
        fixedrange=True,
    )
    return styled(figure, **{"height": height_for(len(names)), **layout})


def _in_facets(facets: list[Facet], names: list[str], narrow: bool, most_across: int) -> go.Figure:
    """Along the same names, in as many lines as it takes."""
    down = ceil(len(facets) / most_across)
    across = ceil(len(facets) / down)
    between = 92 if "title_text" in facets[0].x_axis else 64
    height = down * (22 * len(names) + between)
    places = grid(len(facets), across, (_FACET_GAP, between / max(height - between, 1)))
    look = {"showgrid": True, "tickangle": 0, "title_standoff": 4, "tickfont_size": 11}
    traces, titles, axes = [], [], {}
    for own, (facet, (x, y)) in enumerate(zip(facets, places, strict=True), start=1):
        names_axis = {"showticklabels": not x[0], "showgrid": False}
        axes[f"xaxis{own}"] = {"domain": x, "anchor": f"y{own}", **look, **facet.x_axis}
        axes[f"yaxis{own}"] = {"domain": y, "anchor": f"x{own}", **names_axis}
        traces += [trace.update(xaxis=f"x{own}", yaxis=f"y{own}") for trace in facet.traces]
        titles.append({"text": facet.title, "x": x[0], "y": y[1], "showarrow": False, **_ON_TOP})
    figure = go.Figure(traces, {"annotations": titles, **axes}).update_annotations(font_size=13)
    return with_names(figure, names, narrow, height=max(height, 120), margin_t=28)


def shares_chart(findings: Findings, keys: list[str], names: list[str], narrow: bool) -> go.Figure:
    """These rankings' importances side by side, on one scale."""
    shares, low, high = (frame.loc[names, keys] for frame in findings.shares)
    axis = {"range": [0, 1.04 * high.max(axis=None) or 1], "tickformat": ".0%", "nticks": 3}
    facets = []
    for key in keys:
        colour = ranking_colour(key) if key in (*findings.counted, *findings.own) else GREY
        ranks, why = findings.ranks[0].loc[names, key], findings.unranked.loc[names, key]
        seen = zip(names, shares[key], low[key], high[key], ranks, why, strict=True)
        hovers = [
            f"{name}: {unranked or f'{share:.1%}, rank {rank}'}"
            + f"; from {least:.1%} to {most:.1%}" * (least < most)
            for name, share, least, most, rank, unranked in seen
        ]
        words = {"text": why, "textposition": "outside", "textfont": {"color": GREY, "size": 10}}
        bars = _bars(shares[key], faded(colour, 0.45), hovers, **words, constraintext="none")
        bars.error_x = _whiskers(shares[key], low[key], high[key].where(why == "", 0), colour)
        facets.append(Facet(chart_label(key, 12, short=True), [bars], axis))
    return _in_facets(facets, names, narrow, 3 if narrow else 8)


def scores_chart(scores: pd.DataFrame, narrow: bool = False) -> go.Figure:
    """`scores` is the columns to show, in order, by methods."""
    facets = [
        Facet(chart_label(key), [_bars(scores[key], ranking_colour(key))], _score_axis(key))
        for key in scores.columns
    ]
    return _in_facets(facets, list(scores.index), narrow, 1 if narrow else 5)


def stability_chart(
    findings: Findings, key: str, names: list[str], narrow: bool = False
) -> go.Figure:
    """The consensus rank, the method's rank, and the method's scores, for these columns."""
    scores, floor = [findings.scores], []
    if findings.noise:
        scores = findings.repeat_scores
        floor = [_bars(findings.noise.floor.loc[names, key], faded(GREY, 0.35))]
    dots = go.Scatter(
        x=np.concatenate([frame.loc[names, key] for frame in scores]),
        y=np.tile(np.arange(len(names)), len(scores)),
        mode="markers",
        marker={"color": ranking_colour(key), "size": 7, "opacity": 0.7},
        hovertext=list(map(plain, names)) * len(scores),
        hovertemplate="%{hovertext}: %{x:.4g}<extra></extra>",
        showlegend=False,
    )
    axis = _rank_axis(findings.ranks[2].loc[names, [CONSENSUS, key]].to_numpy().max())
    facets = [
        Facet("Consensus rank", [_ranks(findings, CONSENSUS, names)], axis),
        Facet(f"Rank by {chart_label(key)}", [_ranks(findings, key, names)], axis),
        Facet("Scores" + ", and the best decoy's" * len(floor), [*floor, dots], _score_axis(key)),
    ]
    return _in_facets(facets, names, narrow, 1 if narrow else 3)


def needed_chart(needs: Needs, narrow: bool = False) -> go.Figure:
    shown = needs.needed[:_MOST_BARS]
    labels = [need.label for need in shown]
    loss, low, high = np.transpose([astuple(need.loss) for need in shown])
    bars = _bars(pd.Series(loss, labels), faded(GREEN, 0.55), width=min(0.62, 0.2 * len(shown)))
    figure = go.Figure(bars.update(error_x=_whiskers(loss, low, high, GREY)))
    title = f"{needs.metric.label} lost without it (95% interval)"
    figure.update_xaxes(title=title, showgrid=True, nticks=5, tickangle=0)
    twins = {row: need.columns for row, need in enumerate(shown) if need.is_twins}
    height = height_for(len(shown), per_row=36 if twins else 24, around=88)
    with_names(figure, labels, narrow, height=height, margin_t=28, yaxis_showgrid=False)
    ticks = list(figure.layout.yaxis.ticktext)
    # On two lines, since shortening one line would run the names together.
    for row, columns in twins.items():
        first, second, *more = (plain(shorten(name, label_width(narrow))) for name in columns)
        ticks[row] = f"{first}<br>or {f'one of {len(more) + 1} twins' if more else second}"
    return figure.update_yaxes(ticktext=ticks)


def _score_axis(key: str) -> dict[str, object]:
    unit = all_methods()[key].unit if key in all_methods() else "your score"
    return {"title_text": unit, "nticks": 4, "rangemode": "tozero"}


def _rank_axis(worst: int) -> dict[str, object]:
    step = 1 if worst <= 8 else 5 if worst <= 30 else 10
    ticks = {"range": [0.3, worst + 0.7], "tickvals": [1, *range(step, worst + 1, step)]}
    # Among many ranks, those near the top would be squeezed into a corner of a linear axis.
    scale = {"type": "log", "dtick": 1} if worst > 60 else ticks
    return {"title_text": "1 is the most important", **scale}


def _bars(values: pd.Series, colour: str, hovers: Sequence[str] = (), **options: object) -> go.Bar:
    hovers = hovers or [f"{name}: {value:.4g}" for name, value in values.items()]
    return go.Bar(
        x=values,
        orientation="h",
        marker_color=colour,
        hovertext=list(map(plain, hovers)),
        hovertemplate="%{hovertext}<extra></extra>",
        showlegend=False,
        **options,
    )


def _whiskers(value: Any, low: Any, high: Any, colour: str, thickness: float = 1.5) -> dict:
    lengths = {"array": high - value, "arrayminus": value - low}
    return lengths | {"color": colour, "width": 0, "thickness": thickness}


def _ranks(findings: Findings, key: str, names: list[str]) -> go.Scatter:
    """A dot at each column's rank, on a bar from its best to its worst."""
    rank, best, worst = (frame.loc[names, key] for frame in findings.ranks)
    spread = ", from %{customdata[0]} to %{customdata[1]}" if findings.repeat_scores else ""
    return go.Scatter(
        x=rank,
        y=np.arange(len(names)),
        mode="markers",
        marker={"color": ranking_colour(key), "size": 10},
        error_x=_whiskers(rank, best, worst, faded(ranking_colour(key), 0.45), thickness=5),
        customdata=np.column_stack([best, worst]),
        hovertext=list(map(plain, names)),
        hovertemplate=f"%{{hovertext}}: rank %{{x}}{spread}<extra></extra>",
        showlegend=False,
    )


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

    labels_on_top = _stacked([chart_label(left), chart_label(right)])
    heads = {"tickvals": [0, 1], "ticktext": labels_on_top, "side": "top"}
    return styled(
        figure,
        height=_pair_height(len(findings.scores)),
        showlegend=False,
        xaxis={**heads, "range": [-0.05, 1.05], "zeroline": False, "fixedrange": True},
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
