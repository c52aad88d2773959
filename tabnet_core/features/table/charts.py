"""The table before any model: its verdict in a sentence, and its target."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.review import Review
from tabnet_core.data.summaries import histogram
from tabnet_core.data.target import Task, is_labelled
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import BLUE, GREY, styled
from tabnet_core.words import counted

_MOST_CLASSES = 12
_BINS = 40


def table_headline(review: Review, name: str) -> str:
    rows, columns = review.table.shape
    size = f"{shorten(name, 50)} has {counted(rows, 'row')} and {counted(columns, 'column')}"
    if review.found("error"):
        return f"{size}, but cannot be analysed yet."
    if warnings := review.found("warning"):
        return f"{size}, with {counted(len(warnings), 'thing')} to check first."
    return f"{size}, and is ready to analyse."


def target_chart(target: pd.Series, task: Task) -> go.Figure:
    """Rows in each class, or a histogram. Only counts go into the figure, never rows."""
    target = target[is_labelled(target)]
    if task == "regression" and target.dtype.kind in "iuf" and len(target):
        return _histogram(target.to_numpy(float), str(target.name))
    return _class_bars(target)


def _class_bars(target: pd.Series) -> go.Figure:
    counts = target.value_counts()
    shown, rest = counts.iloc[:_MOST_CLASSES], counts.iloc[_MOST_CLASSES:]
    names = [int(n) if isinstance(n, float) and n.is_integer() else n for n in shown.index]
    heights, colours = shown.tolist(), [BLUE] * len(shown)
    if len(rest):
        names, heights = [*names, f"{len(rest):,} others"], [*heights, int(rest.sum())]
        colours.append(GREY)
    bars = go.Bar(
        x=heights,
        y=axis_labels(names, 20),
        orientation="h",
        marker_color=colours,
        text=[f"{height:,} · {100 * height / len(target):.2g}%" for height in heights],
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{y}: %{x:,} rows<extra></extra>",
    )
    return styled(
        go.Figure(bars),
        height=max(110, 20 + 26 * len(names)),
        margin={"t": 4},
        xaxis={"visible": False, "range": [0, 1.45 * max(heights, default=1)]},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
    )


def _histogram(values: np.ndarray, name: str) -> go.Figure:
    distinct, counts = np.unique(values, return_counts=True)
    counts, width = histogram(distinct, counts, _BINS)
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
