"""Rank ranges, and one method's scores against its noise floor."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabnet_core.display.theme import GREY, faded, height_for, styled
from tabnet_core.features.rankings.charts.common import (
    VERDICT_COLOURS,
    VERDICT_LABELS,
    hover_names,
    name_axis,
    ranking_colour,
)
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.noise_floor import NoiseFloor
from tabnet_core.features.rankings.registry import all_methods

# Beyond this, the ranks near the top would be squeezed into a corner of a linear axis.
_LOG_AXIS_FROM = 60


def stability_chart(findings: Findings, key: str, names: list[str]) -> go.Figure:
    """The consensus rank, the method's rank, and the method's scores, for these columns."""
    method, noise = all_methods()[key], findings.noise
    third = "Scores in the repeats" if noise else "Score"
    titles = ["Consensus rank", f"Rank by {method.label}", third]
    figure = make_subplots(
        1,
        3,
        shared_yaxes=True,
        subplot_titles=titles,
        column_widths=[3, 3, 4],
        horizontal_spacing=0.04,
    )
    if findings.verdicts is None:
        figure.add_trace(_ranks(findings, CONSENSUS, names, names), 1, 1)
    else:
        for verdict, label in VERDICT_LABELS.items():
            trace = _ranks(
                findings, CONSENSUS, names, [n for n in names if findings.verdicts[n] == verdict]
            )
            colour = VERDICT_COLOURS[verdict]
            trace.update(name=label, showlegend=True, marker_color=colour)
            figure.add_trace(trace.update(error_x_color=faded(colour, 0.45)), 1, 1)
    figure.add_trace(_ranks(findings, key, names, names), 1, 2)
    if noise:
        figure.add_trace(_floor(noise, key, names), 1, 3)
    figure.add_trace(_scores(findings, key, names), 1, 3)

    worst = findings.rank_range[1].loc[names, [CONSENSUS, key]].max(axis=None)
    for col in (1, 2):
        figure.update_xaxes(title="1 is the most important", **_rank_axis(worst), col=col)
    figure.update_xaxes(title=method.unit, rangemode="tozero", col=3)
    figure.update_xaxes(showgrid=True, title_font_size=12)
    figure.update_yaxes(**name_axis(names))
    figure.update_annotations(font_size=13)
    height = height_for(len(names), around=150)
    legend = {"y": 1, "yref": "container", "yanchor": "top"}
    return styled(figure, height=height, legend=legend, margin_t=60)


def _rank_axis(worst: int) -> dict[str, object]:
    if worst > _LOG_AXIS_FROM:
        return {"type": "log", "dtick": 1}
    step = 1 if worst <= 8 else 5
    return {"range": [0.3, worst + 0.7], "tickvals": [1, *range(step, worst + 1, step)]}


def _ranks(findings: Findings, key: str, axis: list[str], names: list[str]) -> go.Scatter:
    rank = findings.all_ranks.loc[names, key]
    best, worst = (frame.loc[names, key] for frame in findings.rank_range)
    colour = ranking_colour(key)
    spread = ", from %{customdata[0]} to %{customdata[1]}" if findings.finished_repeats else ""
    return go.Scatter(
        x=rank,
        y=[axis.index(name) for name in names],
        mode="markers",
        marker={"color": colour, "size": 10},
        error_x={
            "array": worst - rank,
            "arrayminus": rank - best,
            "width": 0,
            "thickness": 5,
            "color": faded(colour, 0.45),
        },
        customdata=np.column_stack([best, worst]),
        hovertext=hover_names(names),
        hovertemplate=f"%{{hovertext}}: rank %{{x}}{spread}<extra></extra>",
        showlegend=False,
    )


def _floor(noise: NoiseFloor, key: str, names: list[str]) -> go.Bar:
    return go.Bar(
        x=noise.floor.loc[names, key],
        y=np.arange(len(names)),
        orientation="h",
        width=0.8,
        marker_color=faded(GREY, 0.35),
        name="Reached by decoys",
        hovertemplate="Best decoy of this kind: %{x:.4g}<extra></extra>",
    )


def _scores(findings: Findings, key: str, names: list[str]) -> go.Scatter:
    frames = findings.repeat_scores if findings.noise else [findings.scores]
    return go.Scatter(
        x=np.concatenate([frame.loc[names, key] for frame in frames]),
        y=np.tile(np.arange(len(names)), len(frames)),
        mode="markers",
        marker={"color": ranking_colour(key), "size": 7, "opacity": 0.7},
        hovertext=hover_names(names) * len(frames),
        hovertemplate="%{hovertext}: %{x:.4g}<extra></extra>",
        showlegend=False,
    )
