"""TabNet's score beside its rivals' and that of guessing."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import Metric
from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import colour_of, styled
from tabnet_core.features.comparison import label_of
from tabnet_core.words import percent


def score_in_words(metric: Metric, score: float) -> str:
    return percent(score, 1) if metric.key == "accuracy" else metric.format(score)


def quality_chart(scores: Mapping[str, Interval], metric: Metric) -> go.Figure:
    names = [
        "Guessing" if name == "baseline" else plain(shorten(label_of(name))) for name in scores
    ]
    estimate, low, high = np.array([list(vars(score).values()) for score in scores.values()]).T
    has_intervals = bool(np.isfinite(low[0]))
    bars = go.Bar(
        x=estimate,
        y=[
            f"{n}  <b>{score_in_words(metric, e)}</b>" for n, e in zip(names, estimate, strict=True)
        ],
        orientation="h",
        marker_color=[colour_of(name) for name in scores],
        error_x={
            "array": high - estimate,
            "arrayminus": estimate - low,
            "visible": has_intervals,
            "color": "#6b7689",
            "thickness": 1.5,
        },
        hovertemplate="%{x:.4~g}<extra></extra>",
    )
    title = metric.label + (", with 95% intervals" if has_intervals else "")
    axis: dict = {"title": {"text": title, "font_size": 12}}
    if metric.higher_is_better:
        # Drift can give guessing an R² so low that it would squeeze the others.
        axis["range"] = [1.1 * np.nanmin([0, *estimate[:-1]]), 1.02]
        axis["tickformat"] = ".0%" if metric.key == "accuracy" else ""
    yaxis = {"autorange": "reversed", "type": "category"}
    height, margin = 60 + 25 * max(len(names), 3), {"t": 4, "b": 4}
    return styled(go.Figure(bars), height=height, margin=margin, xaxis=axis, yaxis=yaxis)
