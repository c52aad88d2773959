"""Colours and layout for every chart.

A figure cannot know the viewer's theme, so nothing here depends on it: colours are mid-tones that
stand out from white and from near-black, and scales fade to transparent, not to white.
"""

from typing import Any

import plotly.graph_objects as go

# After Okabe and Ito's palette for colour-blind readers.
BLUE = "#3b76f0"
ORANGE = "#e08a00"
GREEN = "#00a078"
PINK = "#cc6fa6"
SKY = "#45aee6"
RED = "#d9541a"
OLIVE = "#a89f1d"
VIOLET = "#8a63d2"
GREY = "#8590a3"

# For classes, groups and anything else without a colour of its own.
CATEGORICAL = (BLUE, ORANGE, GREEN, PINK, SKY, RED, OLIVE, VIOLET)
POSITIVE, NEGATIVE = RED, BLUE
GOOD, BAD = GREEN, RED

# One colour a model or ranking method, on every page. Relatives share a hue.
_COLOURS = {
    "tabnet": BLUE,
    "tabnet_paper": SKY,
    "tabnet_pretrained": VIOLET,
    "shap_tabnet": SKY,
    "permutation": VIOLET,
    "xgboost": ORANGE,
    "shap_xgboost": ORANGE,
    "forest": GREEN,
    "random_forest": GREEN,
    "san": PINK,
    "san_correct": "#b04a86",
    "san_global": "#dd9cc0",
    "mutual_information": OLIVE,
    "relieff": RED,
    "linear": OLIVE,
    "catboost": RED,
    "lightgbm": "#8c6d46",
}


def colour_of(key: str) -> str:
    """The colour of a model or method; grey for baselines and random orders."""
    return _COLOURS.get(key, GREY)


def category_colour(position: int) -> str:
    return CATEGORICAL[position % len(CATEGORICAL)]


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


# Low to high values for markers, which must stay visible in the middle.
LOW_TO_HIGH = [[0.0, NEGATIVE], [0.5, "#a9a3ad"], [1.0, POSITIVE]]


_LOOK = {
    "margin": {"l": 8, "r": 8, "t": 36, "b": 8},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "colorway": CATEGORICAL,
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "title": None},
    "hoverlabel": {"namelength": -1},
}
_AXES = {"automargin": True, "minexponent": 6}  # or Plotly writes 0.0004 as 400µ


def styled(figure: go.Figure, *, height: int = 340, **layout: Any) -> go.Figure:
    """Give a figure the shared look; `layout` then overrides it."""
    axes = {name: _AXES for name in figure.layout if name.startswith(("xaxis", "yaxis"))}
    _assign(figure.layout, {"height": height, **_LOOK, **axes})
    return figure.update_layout(**layout)


def _assign(target: Any, values: dict[str, Any]) -> None:
    """In half the time of Plotly's `update`."""
    for name, value in values.items():
        if isinstance(value, dict):
            _assign(target[name], value)
        else:
            target[name] = value


def height_for(rows: int, *, per_row: int = 24, around: int = 100) -> int:
    """The height of a chart with one labelled row a feature."""
    return max(200, around + rows * per_row)


def category_axis(count: int, *, down: bool = False) -> dict[str, Any]:
    """An axis with one labelled place for each of `count` things, and no room to spare."""
    ends = [-0.5, count - 0.5]
    look = {"dtick": 1, "ticks": "", "showgrid": False, "tickangle": 0, "fixedrange": True}
    return {"type": "category", "range": ends[::-1] if down else ends, **look}
