"""Each method's raw scores, and how its ranks and scores move over the repeats."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import plain
from tabnet_core.display.theme import GREY, faded
from tabnet_core.features.rankings.charts.common import (
    VERDICT_COLOURS,
    Panel,
    in_panels,
    ranking_colour,
)
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.noise_floor import VERDICT_LABELS
from tabnet_core.features.rankings.registry import all_methods, label_of

_SCORE_HOVER = "%{hovertext}: %{x:.4g}<extra></extra>"


def scores_chart(scores: pd.DataFrame, narrow: bool = False) -> go.Figure:
    """`scores` is the columns to show, in order, by methods."""
    panels = [
        Panel(label_of(key), [_bars(own, ranking_colour(key), showlegend=False)], _score_axis(key))
        for key, own in scores.items()
    ]
    return in_panels(panels, list(scores.index), narrow)


def stability_chart(
    findings: Findings, key: str, names: list[str], narrow: bool = False
) -> go.Figure:
    """The consensus rank, the method's rank, and the method's scores, for these columns."""
    places = pd.Series(range(len(names)), names)
    consensus = [_ranks(findings, CONSENSUS, places, ranking_colour(CONSENSUS))]
    scores, floor = [findings.scores], []
    if findings.noise:
        consensus = [
            _ranks(findings, CONSENSUS, own, VERDICT_COLOURS[verdict], verdict)
            for verdict, own in places.groupby(findings.verdicts, sort=False)
        ]
        scores = findings.repeat_scores
        floor = [_bars(findings.noise.floor.loc[names, key], faded(GREY, 0.35), name="Decoys")]
    dots = go.Scatter(
        x=np.concatenate([frame.loc[names, key] for frame in scores]),
        y=np.tile(places, len(scores)),
        mode="markers",
        marker={"color": ranking_colour(key), "size": 7, "opacity": 0.7},
        hovertext=list(map(plain, names)) * len(scores),
        hovertemplate=_SCORE_HOVER,
        showlegend=False,
    )
    axis = _rank_axis(findings.rank_range[1].loc[names, [CONSENSUS, key]].max(axis=None))
    panels = [
        Panel("Consensus rank", consensus, axis),
        Panel(
            f"Rank by {label_of(key)}", [_ranks(findings, key, places, ranking_colour(key))], axis
        ),
        Panel("Scores in the repeats" if floor else "Score", [*floor, dots], _score_axis(key)),
    ]
    legend = {"x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"}
    return in_panels(panels, names, narrow).update_layout(legend=legend, margin_t=60)


def _score_axis(key: str) -> dict[str, object]:
    return {"title_text": all_methods()[key].unit, "nticks": 4, "rangemode": "tozero"}


def _rank_axis(worst: int) -> dict[str, object]:
    step = 1 if worst <= 8 else 5 if worst <= 30 else 10
    ticks = {"range": [0.3, worst + 0.7], "tickvals": [1, *range(step, worst + 1, step)]}
    # Among many ranks, those near the top would be squeezed into a corner of a linear axis.
    scale = {"type": "log", "dtick": 1} if worst > 60 else ticks
    return {"title_text": "1 is the most important", **scale}


def _bars(scores: pd.Series, colour: str, **options: object) -> go.Bar:
    return go.Bar(
        x=scores,
        orientation="h",
        marker_color=colour,
        hovertext=scores.index.map(plain),
        hovertemplate=_SCORE_HOVER,
        **options,
    )


def _ranks(
    findings: Findings, key: str, places: pd.Series, colour: str, verdict: str = ""
) -> go.Scatter:
    """A dot at each column's rank, on a bar from its best to its worst."""
    frames = (findings.all_ranks, *findings.rank_range)
    rank, best, worst = (frame.loc[places.index, key] for frame in frames)
    spread = ", from %{customdata[0]} to %{customdata[1]}" if findings.finished_repeats else ""
    bar = {"width": 0, "thickness": 5, "color": faded(colour, 0.45)}
    return go.Scatter(
        x=rank,
        y=places,
        mode="markers",
        marker={"color": colour, "size": 10},
        error_x={"array": worst - rank, "arrayminus": rank - best, **bar},
        customdata=np.column_stack([best, worst]),
        hovertext=places.index.map(plain),
        hovertemplate=f"%{{hovertext}}: rank %{{x}}{spread}<extra></extra>",
        name=VERDICT_LABELS.get(verdict),
        showlegend=bool(verdict),
    )
