"""What the charts of rankings share: colours, an axis of column names, and panels along it."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabnet_core.display.labels import axis_labels
from tabnet_core.display.theme import GREEN, GREY, ORANGE, colour_of, height_for, styled
from tabnet_core.features.rankings.findings import CONSENSUS
from tabnet_core.features.rankings.noise_floor import MATTERS, NOISE, UNCLEAR

MOST_COLUMNS = 25
VERDICT_COLOURS = {MATTERS: GREEN, UNCLEAR: ORANGE, NOISE: GREY}

_MOST_ACROSS, _BETWEEN_PANELS = 5, 100


class Panel(NamedTuple):
    title: str
    traces: list[Any]
    x_axis: dict[str, Any]


def ranking_colour(key: str) -> str:
    return "#1f8a9e" if key == CONSENSUS else colour_of(key)


def count_axis(largest: int) -> dict[str, object]:
    """Whole numbers from 1, on a log scale when there are many."""
    if largest <= 16:
        return {"tickvals": np.arange(1, largest + 1)}
    return {"type": "log", "tickvals": np.outer(10 ** np.arange(5), [1, 2, 5]).ravel()}


def name_width(narrow: bool) -> int:
    return 16 if narrow else 30


def with_names(figure: go.Figure, names: list[str], narrow: bool, **layout: Any) -> go.Figure:
    """Style a figure whose traces stand at y = 0, 1, 2… for these names, the first on top."""
    figure.update_xaxes(title_font_size=12).update_yaxes(
        tickvals=np.arange(len(names)),
        ticktext=axis_labels(names, name_width(narrow)),
        range=[len(names) - 0.4, -0.6],
        zeroline=False,
        fixedrange=True,
    )
    return styled(figure, **{"height": height_for(len(names)), **layout})


def in_panels(panels: list[Panel], names: list[str], narrow: bool) -> go.Figure:
    """Side by side along the same names, or on a phone one below the other."""
    down = len(panels) if narrow else ceil(len(panels) / _MOST_ACROSS)
    across = ceil(len(panels) / down)
    height = down * height_for(len(names), per_row=20, around=_BETWEEN_PANELS + 10)
    figure = make_subplots(
        down,
        across,
        shared_yaxes=True,
        subplot_titles=[panel.title for panel in panels],
        horizontal_spacing=0.035,
        vertical_spacing=_BETWEEN_PANELS / height,
    )
    for index, panel in enumerate(panels):
        figure.add_traces(panel.traces, index // across + 1, index % across + 1)
        figure.layout[f"xaxis{index + 1}"].update(
            panel.x_axis, showgrid=True, tickangle=0, title_standoff=4
        )
    figure.update_annotations(font_size=13).update_yaxes(showgrid=False)
    return with_names(figure, names, narrow, height=height)
