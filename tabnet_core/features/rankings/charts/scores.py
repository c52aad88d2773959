"""Charts along an axis of column names: importances, their stability, and the verdicts."""

from collections.abc import Sequence
from dataclasses import astuple
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    colour_of,
    faded,
    height_for,
    styled,
)
from tabnet_core.features.rankings.compute.findings import Findings
from tabnet_core.features.rankings.compute.needed import Needs
from tabnet_core.features.rankings.compute.verdicts import GROUPS, Verdicts
from tabnet_core.features.rankings.methods import CONSENSUS, RANDOM, all_methods, label_of

MOST_COLUMNS = 25
VERDICT_COLOURS = dict(zip((*GROUPS, None), (GREEN, BLUE, ORANGE, GREY, BLUE), strict=True))

_MOST_BARS = 12
_CONSENSUS_COLOUR, _OWN_COLOUR = "#1f8a9e", "#8c6d46"
_FACET_GAP = 0.025  # of the width


class Facet(NamedTuple):
    title: str
    traces: list[Any]
    x_axis: dict[str, Any]


def ranking_colour(key: str) -> str:
    if key in all_methods() or key == RANDOM:
        return colour_of(key)
    return _CONSENSUS_COLOUR if key == CONSENSUS else _OWN_COLOUR


def chart_label(key: str, width: int = 24, *, short: bool = False) -> str:
    return plain(shorten(label_of(key, short=short), width))


def with_names(figure: go.Figure, names: list[str], narrow: bool, **layout: Any) -> go.Figure:
    """Style a figure whose traces stand at y = 0, 1, 2… for these names, the first on top."""
    figure.update_xaxes(title_font_size=12).update_yaxes(
        tickvals=np.arange(len(names)),
        ticktext=axis_labels(names, _name_width(narrow)),
        range=[len(names) - 0.4, -0.6],
        zeroline=False,
        fixedrange=True,
    )
    return styled(figure, **{"height": height_for(len(names)), **layout})


def _name_width(narrow: bool) -> int:
    return 16 if narrow else 26


def _in_facets(facets: list[Facet], names: list[str], narrow: bool, most_across: int) -> go.Figure:
    """Along the same names, in as many lines as it takes."""
    down = ceil(len(facets) / most_across)
    across = ceil(len(facets) / down)
    between = 92 if "title_text" in facets[0].x_axis else 64
    height = down * (22 * len(names) + between)
    gap, traces, titles, axes = between / max(height - between, 1), [], [], {}
    for index, facet in enumerate(facets):
        (line, place), own = divmod(index, across), index + 1 if index else ""
        left, top = place * (1 + _FACET_GAP) / across, 1 - line * (1 + gap) / down
        right, bottom = left + (1 + _FACET_GAP) / across - _FACET_GAP, top - (1 + gap) / down + gap
        shared = {"showgrid": True, "tickangle": 0, "title_standoff": 4, "tickfont_size": 11}
        axes[f"xaxis{own}"] = (
            {"domain": [left, min(right, 1)], "anchor": f"y{own}"} | shared | facet.x_axis
        )
        axes[f"yaxis{own}"] = {
            "domain": [max(bottom, 0), top],
            "anchor": f"x{own}",
            "showticklabels": not place,
            "showgrid": False,
        }
        traces += [trace.update(xaxis=f"x{own}", yaxis=f"y{own}") for trace in facet.traces]
        where = {
            "x": left,
            "y": top,
            "xref": "paper",
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "bottom",
        }
        titles.append({"text": facet.title, "showarrow": False, "font_size": 13, **where})
    figure = go.Figure(traces, {"annotations": titles, **axes})
    return with_names(figure, names, narrow, height=max(height, 120), margin_t=28)


def shares_chart(findings: Findings, names: list[str], narrow: bool = False) -> go.Figure:
    """The leading methods' and the user's own importances, on one scale."""
    keys = [*findings.leading, *findings.own]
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
        bars = _bars(shares[key], faded(colour, 0.75), hovers, **words, constraintext="none")
        if (low[key] < high[key]).any():
            bars.error_x = _whiskers(shares[key], low[key], high[key].where(why == "", 0), GREY)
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
        Facet(
            "Scores, and the best decoy's" if floor else "Score", [*floor, dots], _score_axis(key)
        ),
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
        first, second, *more = (plain(shorten(name, _name_width(narrow))) for name in columns)
        ticks[row] = f"{first}<br>or {f'one of {len(more) + 1} twins' if more else second}"
    return figure.update_yaxes(ticktext=ticks)


def association_chart(verdicts: Verdicts, narrow: bool = False) -> go.Figure:
    """The strongest associations, coloured by the column's verdict."""
    table = verdicts.table().dropna(subset="association")
    table = table.loc[table["association"].abs().nlargest(_MOST_BARS).index]
    table["place"], figure = np.arange(len(table)), go.Figure()
    for group, colour in VERDICT_COLOURS.items():
        if len(part := table[table["group"].fillna("") == (group or "")]):
            size, low, high = (part[f"association{end}"] for end in ("", "_low", "_high"))
            figure.add_scatter(
                x=size,
                y=part["place"],
                name=group or "",
                showlegend=bool(group),
                mode="markers",
                marker={"color": colour, "size": 8},
                error_x=_whiskers(size, low, high, colour),
                hovertext=[plain(f"{name}: {way}") for name, way in part["direction"].items()],
                hovertemplate="%{hovertext} (%{x:.2f})<extra></extra>",
            )
    figure.update_xaxes(title="Own rank correlation (95% interval)", zerolinecolor=GREY)
    figure.update_xaxes(zeroline=True, rangemode="tozero")
    height = height_for(len(table), per_row=20, around=88)
    return with_names(figure, list(table.index), narrow, height=height, margin_t=28)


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
