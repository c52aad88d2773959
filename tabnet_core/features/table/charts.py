"""The chart of the target."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.cells import cell_text, round_grid
from tabnet_core.data.columns import name_and_unit
from tabnet_core.data.summaries import histogram
from tabnet_core.data.target import Task, is_labelled
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import BLUE, GREY, styled
from tabnet_core.words import percent

_MOST_CLASSES = 12
_FEWEST_BINS, _MOST_BINS = 10, 40


def target_chart(target: pd.Series, task: Task, unit: str, has_tails: bool = True) -> go.Figure:
    """Rows in each class, or a histogram. Without tails, its ends show no one row's value."""
    target = target[is_labelled(target)]
    if task == "regression" and target.dtype.kind in "iuf" and len(target):
        values = target.to_numpy(float)
        if not has_tails:
            values = values.clip(*round_grid(values, _FEWEST_BINS)[[0, -1]])
        return _histogram(values, name_and_unit(str(target.name), unit))
    return _class_bars(target)


def _class_bars(target: pd.Series) -> go.Figure:
    counts = target.value_counts()
    shown = counts if len(counts) <= _MOST_CLASSES + 1 else counts.iloc[:_MOST_CLASSES]
    names, heights, colours = list(map(cell_text, shown.index)), list(shown), [BLUE] * len(shown)
    if others := len(counts) - len(shown):
        names.append(f"{others:,} others")
        heights.append(len(target) - sum(heights))
        colours.append(GREY)
    bars = go.Bar(
        x=heights,
        y=axis_labels(names, 20),
        orientation="h",
        marker_color=colours,
        text=[f"{height:,} · {percent(height / len(target))}" for height in heights],
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{y}: %{x:,} rows<extra></extra>",
    )
    return styled(
        go.Figure(bars),
        height=max(110, 20 + 26 * len(names)),
        margin={"t": 4, "r": 90},  # room for the longest bar's label
        xaxis={"visible": False, "range": [0, max(heights, default=1)]},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
    )


def _histogram(values: np.ndarray, name: str) -> go.Figure:
    distinct, counts = np.unique(values, return_counts=True)
    bins = int(np.clip(len(values) // 5, _FEWEST_BINS, _MOST_BINS))
    counts, width = histogram(distinct, counts, bins)
    starts = distinct[0] + width * np.arange(len(counts))
    is_whole = width.is_integer() and bool((distinct % 1 == 0).all())
    ends = starts + width - is_whole
    bars = go.Bar(
        x=(starts + ends) / 2,
        y=counts,
        marker_color=BLUE,
        customdata=np.column_stack([starts, ends]),
        hovertemplate="%{customdata[0]:,.6~g} to %{customdata[1]:,.6~g}: %{y:,}<extra></extra>",
    )
    return styled(
        go.Figure(bars),
        height=220,
        margin={"t": 4},
        bargap=0.06,
        xaxis={"nticks": 6},
        xaxis_title=plain(shorten(name, 40)),
        yaxis_title="Rows",
    )
