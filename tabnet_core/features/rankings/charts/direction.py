"""Signed SHAP values: of all columns by row or as means, and of one against its own values."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display import theme
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import GREY, faded, height_for, styled
from tabnet_core.features.rankings.charts.common import with_names
from tabnet_core.features.rankings.direction import ShapView
from tabnet_core.measures.cells import BLANK
from tabnet_core.words import counted

_SWARM_COLUMNS, _SWARM_ROWS, _SWARM_BINS = 15, 500, 60
_MEAN_COLUMNS, _MOST_LEVELS, _MOST_COLOURS = 10, 20, 7
_LOW, _HIGH, _LEVEL = "Low values", "High values", "A common level"
_MARKERS = {
    _LOW: {"color": theme.NEGATIVE, "symbol": "triangle-down"},
    _HIGH: {"color": theme.POSITIVE, "symbol": "triangle-up"},
    _LEVEL: {"color": faded(GREY, 0.8), "symbol": "diamond"},
}


def beeswarm(view: ShapView, narrow: bool = False) -> go.Figure:
    names, step = view.order[:_SWARM_COLUMNS], -(-len(view.values) // _SWARM_ROWS)
    values = view.values[names][::step]
    width = np.ptp(values.to_numpy()) / _SWARM_BINS or 1
    dots = pd.concat(
        _dots(view, name)[::step].assign(y=place + _swarm_offsets(values[name], width))
        for place, name in enumerate(names)
    )
    grey, ordered = dots[dots["height"].isna()], dots.dropna(subset="height")
    figure = go.Figure()
    for part, marker, label in (
        (grey, _MARKERS[_LEVEL], "Category or blank"),
        (ordered, _coloured(ordered["height"], "Value"), ""),
    ):
        figure.add_scatter(x=part["effect"], y=part["y"], **_style(part, marker, label, "x"))
    if narrow:
        below = {
            "orientation": "h",
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "title": None,
        }
        figure.data[1].marker.colorbar.update(below)
    return _around_zero(figure, "Effect" if narrow else f"Effect on the {view.unit}", names, narrow)


def direction_chart(view: ShapView) -> go.Figure:
    """Means over many rows, for a report that may show no row."""
    names = [name for name in view.order[:_MEAN_COLUMNS] if view.values[name].any()]
    points = pd.DataFrame(
        [(place, *end) for place, name in enumerate(names) for end in _ends(view, name)],
        columns=["place", "kind", "effect", "text", "side"],
    )
    figure = go.Figure()
    for place, effects in points.groupby("place")["effect"]:
        ends = {"x0": effects.min(), "x1": effects.max(), "y0": place, "y1": place}
        figure.add_shape(type="line", line={"color": GREY, "width": 1}, layer="below", **ends)
    for kind, part in points.groupby("kind", sort=False):
        figure.add_scatter(
            x=part["effect"],
            y=part["place"],
            name=kind,
            mode="markers+text",
            marker={"size": 11, **_MARKERS[kind]},
            text=part["text"],
            textposition=list(part["side"]),
            hovertemplate="%{x:+.3g}<extra></extra>",
        )
    reach = 1.6 * max(points["effect"].abs(), default=0) or 1  # room for levels' names
    figure.update_xaxes(range=[-reach, reach]).update_yaxes(showgrid=False)
    return _around_zero(figure, f"Mean effect on the {view.unit}", names, narrow=False)


def dependence_plot(view: ShapView, name: str, colour_by: str | None = None) -> go.Figure:
    """A column's effect against its value. Another column as colour shows an interaction."""
    dots, figure = _dots(view, name), go.Figure()
    if name in view.categories:
        levels = _commonest(view.texts(name), _MOST_LEVELS)
        order = list(dots["effect"].groupby(levels).mean().sort_values().index)
        x = levels.map(order.index) + np.random.default_rng(0).uniform(-0.25, 0.25, len(levels))
        figure.update_xaxes(tickvals=np.arange(len(order)), ticktext=axis_labels(order, 20))
    else:
        x = view.cells[name].mask(blank := view.codes[name].isna())
        if blank.any():
            mean, label = dots["effect"][blank].mean(), counted(blank.sum(), "blank row")
            figure.add_hline(mean, line_dash="dot", line_color=GREY, annotation_text=label)
    for label, rows, marker in _colour_groups(view, colour_by):
        part = dots[rows]
        figure.add_scatter(x=x[rows], y=part["effect"], **_style(part, marker, label, "y"))
    figure.update_xaxes(title=plain(shorten(name, 44)), zeroline=False)
    figure.update_yaxes(title=plain(f"Effect on the {view.unit}"), zerolinecolor=GREY)
    return styled(figure, height=400)


def _dots(view: ShapView, name: str) -> pd.DataFrame:
    texts = [plain(f"{name} = {cell}") for cell in view.texts(name)]
    return pd.DataFrame({"effect": view.values[name], "height": view.heights(name), "text": texts})


def _style(dots: pd.DataFrame, marker: dict, label: str, effect_axis: str) -> dict[str, object]:
    return {
        "mode": "markers",
        "marker": {"size": 5.5, "opacity": 0.85, **marker},
        "name": plain(shorten(label)),
        "showlegend": bool(label),
        "hovertext": dots["text"],
        "hovertemplate": f"%{{hovertext}}<br>SHAP %{{{effect_axis}:+.3g}}<extra></extra>",
    }


def _around_zero(figure: go.Figure, title: str, names: list[str], narrow: bool) -> go.Figure:
    figure.add_vline(0, line={"color": GREY, "width": 1}).update_xaxes(title=plain(title))
    height = height_for(len(names), per_row=30)
    return with_names(figure, names, narrow, height=height, showlegend=True)


def _swarm_offsets(values: pd.Series, width: float) -> np.ndarray:
    """Dots that share a bin fan out above and below the line."""
    place = values.groupby((values / width).round()).cumcount().to_numpy()
    offsets = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return 0.38 * offsets / max(np.abs(offsets).max(), 6)


def _ends(view: ShapView, name: str) -> list[tuple[str, float, str, str]]:
    """A number's lowest and highest third, or a category's two most opposed levels."""
    if name not in view.categories:
        values, heights = view.values[name], view.heights(name)
        thirds = {_LOW: values[heights <= 1 / 3], _HIGH: values[heights >= 2 / 3]}
        return [(k, part.mean(), "", "top center") for k, part in thirds.items() if len(part) > 2]
    means = view.level_means(name)
    sides = {means.index[0]: "middle left", means.index[-1]: "middle right"} if len(means) else {}
    return [(_LEVEL, means[key], plain(shorten(key, 18)), side) for key, side in sides.items()]


def _coloured(heights: pd.Series, title: str) -> dict[str, object]:
    bar = {"thickness": 10, "tickvals": [0, 1], "ticktext": ["Low", "High"]}
    scale = {"color": heights, "colorscale": theme.LOW_TO_HIGH, "cmin": 0, "cmax": 1}
    return scale | {"colorbar": bar | {"title": {"text": plain(shorten(title)), "side": "right"}}}


def _colour_groups(view: ShapView, name: str | None) -> list[tuple[str, pd.Series, dict]]:
    if name is None:
        return [("", pd.Series(True, view.values.index), {"color": theme.BLUE})]
    if name in view.categories:
        levels = _commonest(view.texts(name), _MOST_COLOURS)
        found = zip(levels.value_counts().index, theme.CATEGORICAL, strict=False)
        return [(level, levels == level, {"color": colour}) for level, colour in found]
    known = (heights := view.heights(name)).notna()
    return [("", known, _coloured(heights[known], name)), (BLANK, ~known, {"color": GREY})]


def _commonest(levels: pd.Series, most: int) -> pd.Series:
    return levels.where(levels.isin(levels.value_counts().index[:most]), "(other)")
