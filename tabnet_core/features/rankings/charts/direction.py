"""Inside the models, row by row: signed SHAP values, and SAN's attention."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.cells import BLANK
from tabnet_core.display import theme
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import GREY, PINK, faded, height_for, styled
from tabnet_core.features.rankings.charts.scores import MOST_COLUMNS, with_names
from tabnet_core.features.rankings.compute.direction import SignedShap
from tabnet_core.features.rankings.compute.findings import Findings
from tabnet_core.words import counted

_SWARM_COLUMNS, _SWARM_ROWS, _SWARM_BINS = 15, 500, 60
_MEAN_COLUMNS, _MOST_LEVELS, _MOST_COLOURS = 10, 20, 7
_MOST_NAMED_CLASSES = 12
_LOW, _HIGH, _LEVEL = "Low values", "High values", "A common level"
_MARKERS = {
    _LOW: {"color": theme.NEGATIVE, "symbol": "triangle-down"},
    _HIGH: {"color": theme.POSITIVE, "symbol": "triangle-up"},
    _LEVEL: {"color": faded(GREY, 0.8), "symbol": "diamond"},
}


def beeswarm(shap: SignedShap, narrow: bool = False) -> go.Figure:
    names, step = shap.order[:_SWARM_COLUMNS], -(-len(shap.values) // _SWARM_ROWS)
    values = shap.values[names][::step]
    width = np.ptp(values.to_numpy()) / _SWARM_BINS or 1
    dots = pd.concat(
        _dots(shap, name)[::step].assign(y=place + _swarm_offsets(values[name], width))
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
    return _around_zero(figure, "Effect" if narrow else f"Effect on the {shap.unit}", names, narrow)


def direction_chart(shap: SignedShap, narrow: bool = False) -> go.Figure:
    """Means over many rows, for a report that may show no row."""
    names = [name for name in shap.order[:_MEAN_COLUMNS] if shap.values[name].any()]
    points = pd.DataFrame(
        [(place, *end) for place, name in enumerate(names) for end in _ends(shap, name)],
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
    return _around_zero(figure, f"Mean effect on the {shap.unit}", names, narrow)


def dependence_plot(shap: SignedShap, name: str, colour_by: str | None = None) -> go.Figure:
    """A column's effect against its value. Another column as colour shows an interaction."""
    dots, figure = _dots(shap, name), go.Figure()
    if not shap.encoder[name].is_ordered:
        levels = _commonest(shap.texts(name), _MOST_LEVELS)
        order = list(dots["effect"].groupby(levels).mean().sort_values().index)
        x = levels.map(order.index) + np.random.default_rng(0).uniform(-0.25, 0.25, len(levels))
        figure.update_xaxes(tickvals=np.arange(len(order)), ticktext=axis_labels(order, 20))
    else:
        x = shap.cells[name].mask(blank := shap.codes[name].isna())
        if blank.any():
            mean, label = dots["effect"][blank].mean(), counted(blank.sum(), "blank row")
            figure.add_hline(mean, line_dash="dot", line_color=GREY, annotation_text=label)
    for label, rows, marker in _colour_groups(shap, colour_by):
        part = dots[rows]
        figure.add_scatter(x=x[rows], y=part["effect"], **_style(part, marker, label, "y"))
    figure.update_xaxes(title=plain(shorten(name, 44)), zeroline=False)
    figure.update_yaxes(title=plain(f"Effect on the {shap.unit}"), zerolinecolor=GREY)
    return styled(figure, height=400)


def _dots(shap: SignedShap, name: str) -> pd.DataFrame:
    texts = [plain(f"{name} = {cell}") for cell in shap.texts(name)]
    return pd.DataFrame({"effect": shap.values[name], "height": shap.heights(name), "text": texts})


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


def _ends(shap: SignedShap, name: str) -> list[tuple[str, float, str, str]]:
    """A number's lowest and highest third, or a category's two most opposed levels."""
    if shap.encoder[name].is_ordered:
        values, heights = shap.values[name], shap.heights(name)
        thirds = {_LOW: values[heights <= 1 / 3], _HIGH: values[heights >= 2 / 3]}
        return [(k, part.mean(), "", "top center") for k, part in thirds.items() if len(part) > 2]
    means = shap.level_means(name)
    sides = {means.index[0]: "middle left", means.index[-1]: "middle right"} if len(means) else {}
    return [(_LEVEL, means[key], plain(shorten(key, 18)), side) for key, side in sides.items()]


def _coloured(heights: pd.Series, title: str) -> dict[str, object]:
    bar = {"thickness": 10, "tickvals": [0, 1], "ticktext": ["Low", "High"]}
    scale = {"color": heights, "colorscale": theme.LOW_TO_HIGH, "cmin": 0, "cmax": 1}
    return scale | {"colorbar": bar | {"title": {"text": plain(shorten(title)), "side": "right"}}}


def _colour_groups(shap: SignedShap, name: str | None) -> list[tuple[str, pd.Series, dict]]:
    if name is None:
        return [("", pd.Series(True, shap.values.index), {"color": theme.BLUE})]
    if not shap.encoder[name].is_ordered:
        levels = _commonest(shap.texts(name), _MOST_COLOURS)
        found = zip(levels.value_counts().index, theme.CATEGORICAL, strict=False)
        return [(level, levels == level, {"color": colour}) for level, colour in found]
    known = (heights := shap.heights(name)).notna()
    return [("", known, _coloured(heights[known], name)), (BLANK, ~known, {"color": GREY})]


def _commonest(levels: pd.Series, most: int) -> pd.Series:
    return levels.where(levels.isin(levels.value_counts().index[:most]), "(other)")


def attention_heatmap(findings: Findings, narrow: bool = False) -> go.Figure:
    """SAN's top columns down, and a sample of rows across, sorted by their target."""
    problem, details = findings.problem, findings.first.rankings["san"].details
    names = findings.order("san")[:MOST_COLUMNS]
    attention = details["attention"][:, [problem.names.index(name) for name in names]]
    order = np.lexsort((attention[:, 0], problem.y[details["rows"]]))
    rows = details["rows"][order]
    cells = go.Heatmap(
        z=attention[order].T,
        zmin=0,
        colorscale=[faded(PINK, 0.03), faded(PINK, 0.75), "#b8337e"],
        colorbar={"thickness": 10, "tickformat": ".0%"},
        customdata=np.tile(problem.source_rows[rows], (len(names), 1)),
        text=[[plain(name)] * len(rows) for name in names],
        hovertemplate="Row %{customdata}, %{text}: %{z:.1%}<extra></extra>",
    )
    figure = go.Figure(cells).update_xaxes(title=f"{len(rows):,} rows, by target", tickvals=[])
    if 0 < len(problem.classes) <= _MOST_NAMED_CLASSES:
        found, starts, counts = np.unique(problem.y[rows], return_index=True, return_counts=True)
        labels = axis_labels([problem.target.labels[code] for code in found], 10 if narrow else 24)
        figure.update_xaxes(tickvals=starts + (counts - 1) / 2, ticktext=labels)
        for start in starts[1:]:
            figure.add_vline(start - 0.5, line={"color": GREY, "width": 1.5})
    return with_names(figure, names, narrow, margin_t=8, yaxis_showgrid=False)
