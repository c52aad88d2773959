"""A column's effect over its rows, a pair's curves, and many effects on one scale."""

import math
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.cells import BLANK, FEWEST_ROWS, as_date
from tabnet_core.display import theme
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import GREY, category_colour, colour_of, faded, height_for, styled
from tabnet_core.features.effects.compute.curves import Curve, Pair
from tabnet_core.features.effects.compute.stages import Response
from tabnet_core.words import counted

Trace = dict[str, Any]

_RATIOS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10)
_ROWS_COLOUR = faded(GREY, 0.45)
_ZERO = {"zeroline": True, "zerolinecolor": faded(GREY, 0.8), "zerolinewidth": 1}
_ROWS_AXIS = {"title": "Rows", "showgrid": False, "showticklabels": False, "zeroline": False}
_UNLISTED = {"showlegend": False, "hoverinfo": "skip"}
_MOST_BARS, _LEGIBLE_LABEL = 6, 9
_PLOT, _TITLE, _TICKS = 104, 26, 44  # the heights of a panel's parts, in pixels
_AXIS = {"tickfont": {"size": 11}, "fixedrange": True, "nticks": 5}
_ABOVE = {"x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom", "showarrow": False}


@dataclass(frozen=True, eq=False)
class _Series:
    """In the chart's units. NaN hides a point."""

    name: str
    colour: str
    values: np.ndarray
    margin: np.ndarray | None  # None for the true target, which is drawn as marks
    hovers: list[str]

    def trace(self, points: np.ndarray, **more: Any) -> Trace:
        hovers = [self.hovers[point] for point in points]
        look: Trace = {"name": self.name, "legendgroup": self.name, "hovertext": hovers}
        if self.margin is None:
            mark = {"color": self.colour, "symbol": "diamond-open", "size": 9}
            look |= {"mode": "markers", "marker": mark}
        return {"type": "scatter", "hoverinfo": "text+name"} | look | more


def _series(response: Response, name: str, colour: str, curve: Curve | None = None) -> _Series:
    """Of the response's own curve, or of another over the same points."""
    drawn, scale = curve or response.curve, response.target.scale
    values, margin = drawn.effect[:, response.output], drawn.margin[:, response.output]
    hovers = [
        f"{plain(shorten(label, 60))}<br>{plain(response.size_text(value, signed=True))}"
        f" from the average · {counted(rows, 'row')}"
        for label, value, rows in zip(drawn.labels, values, drawn.rows, strict=True)
    ]
    return _Series(plain(shorten(name, 40)), colour, scale * values, scale * margin, hovers)


def effect_chart(response: Response, *, xgboost: bool, actual: bool, narrow: bool) -> go.Figure:
    target = response.target
    series = [] if response.is_unused else [_series(response, "TabNet", colour_of("tabnet"))]
    if xgboost:
        series.append(_series(response, "XGBoost", colour_of("xgboost"), response.effect.rival))
    if actual or response.is_unused:
        hovers = [
            f"{plain(shorten(label, 60))}<br>{plain(target.format(mean))}"
            for label, mean in zip(response.curve.labels, response.actual, strict=True)
        ]
        values = target.scale * response.actual_effect
        series.append(_Series("Actual, in the table", GREY, values, None, hovers))
    return _chart(response, series, response.curve.rows, narrow)


def pair_chart(pair: Pair, response: Response, *, narrow: bool) -> go.Figure:
    series = []
    for index, (band, curve) in enumerate(zip(pair.bands, pair.curves, strict=True)):
        drawn = _series(response, band, category_colour(index), curve)
        shown = np.where(curve.rows >= FEWEST_ROWS, drawn.values, np.nan)
        series.append(replace(drawn, values=shown))
    figure = _chart(response, series, np.sum([each.rows for each in pair.curves], axis=0), narrow)
    return figure.update_layout(legend_title_text=plain(shorten(pair.other, 30)))


def words_chart(words: pd.DataFrame, *, narrow: bool) -> go.Figure:
    bars = go.Bar(
        x=words["push"],
        y=axis_labels(words["word"], 16 if narrow else 28),
        orientation="h",
        marker_color=[theme.POSITIVE if push > 0 else theme.NEGATIVE for push in words["push"]],
        hovertext=[counted(rows, "training row") for rows in words["rows"]],
        hoverinfo="y+text",
    )
    return styled(
        go.Figure(bars),
        height=height_for(len(words), per_row=20),
        xaxis={"title": "Push on the text's score", **_ZERO},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
    )


def _chart(response: Response, series: list[_Series], rows: np.ndarray, narrow: bool) -> go.Figure:
    curve, target, unit = response.curve, response.target, response.effect.unit
    what = "Points" if target.classes else plain(shorten(target.name, 18))
    title = "Rate ratio to the average" if target.exposure else f"{what} from the average"
    axis = {"title": title, **_effect_axis(response)}
    layout: dict[str, Any]
    if curve.is_line:
        data = [trace for one in series for trace in _line_traces(curve, one)]
        if curve.labels[-1] == BLANK:
            drawn = [s for s in series if s.margin is not None and np.isfinite(s.values[-1])]
            data += [_blank_trace(curve, one, is_named=one is drawn[0]) for one in drawn]
        data.append(_density(curve, rows))
        name = plain(shorten(curve.title, 32) + (f" ({unit})" if unit else ""))
        name += ", uneven scale" * bool(curve.is_bunched)
        layout = {
            "height": 380,
            "xaxis": {"title": name, "anchor": "y2", **_line_axis(curve)},
            "yaxis": {**axis, "domain": [0.2, 1]},
            "yaxis2": {**_ROWS_AXIS, "domain": [0, 0.16]},
        }
    else:
        points = curve.order(series[0].values)
        labels = axis_labels([curve.labels[point] for point in points], 14 if narrow else 28)
        data = [_bar_trace(one, points, labels) for one in series]
        counts = {"x": rows[points], "y": labels, "xaxis": "x2", "marker": {"color": _ROWS_COLOUR}}
        data.append({"type": "bar", "orientation": "h", **counts, **_UNLISTED, "hoverinfo": "x"})
        layout = {
            "height": max(240, height_for(len(points), per_row=max(24, 11 * len(series) + 8))),
            "xaxis": {**axis, "domain": [0, 0.82], "showgrid": True},
            "xaxis2": {**_ROWS_AXIS, "domain": [0.86, 1]},
            "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
        }
    return styled(go.Figure(data), showlegend=len(series) > 1 or response.is_unused, **layout)


def gallery_chart(responses: list[Response], across: int, *, narrow: bool) -> go.Figure:
    """A curve without a steady direction is grey."""
    across = min(across, len(responses))
    down, room = math.ceil(len(responses) / across), (48 if narrow else 128) // across  # characters
    data: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, response in enumerate(responses):
        curve, number = response.curve, str(index + 1 if index else "")
        series = _series(response, "", colour_of("tabnet") if response.legs else GREY)
        drawn, xaxis = _small_line(curve, series) if curve.is_line else _few(curve, series, room)
        data += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in drawn]
        shared = {"matches": "y" if index else None, "showticklabels": index % across == 0}
        layout[f"xaxis{number}"] = _AXIS | xaxis | {"zeroline": False, "tickangle": 0, "nticks": 4}
        layout[f"yaxis{number}"] = _AXIS | _effect_axis(response, every=2) | shared
        note = "(uneven)" if curve.is_line and curve.is_bunched else ""
        title = f"<b>{plain(shorten(curve.title, max(room - len(note), 10)))}</b> {note}"
        panel = {"xref": f"x{number} domain", "yref": f"y{number} domain"}
        layout["annotations"].append(_ABOVE | panel | {"text": title})
    height = _TITLE + _PLOT + _TICKS
    grid = {"rows": down, "columns": across, "xgap": 0.12, "ygap": 1 - _PLOT / height}
    layout |= {"grid": grid | {"pattern": "independent"}, "showlegend": False}
    return styled(go.Figure(data, layout), height=down * height, margin={"t": _TITLE, "b": _TICKS})


def _small_line(curve: Curve, series: _Series) -> tuple[list[Trace], dict[str, Any]]:
    (band, line), xaxis = _line_traces(curve, series), _line_axis(curve, every=2)
    if curve.kind == "date":  # Only two dates fit side by side.
        first, last = np.nanmin(curve.places), np.nanmax(curve.places)
        xaxis["tickvals"] = _on_axis(curve, first + (last - first) * np.array([0.25, 0.75]))
        xaxis["tickformat"] = "%Y-%m-%d" if last - first > 2 else "%H:%M"
    return [band, line | {"mode": "lines"}], xaxis


def _few(curve: Curve, series: _Series, room: int) -> tuple[list[Trace], dict[str, Any]]:
    """Bars of the levels with a large effect on many rows: as many as can be named."""
    needed = 1 + min(max(map(len, curve.labels)), _LEGIBLE_LABEL)
    weights = np.abs(series.values) * np.sqrt(curve.rows)
    kept = np.argsort(-weights, kind="stable")[: np.clip(room // needed, 2, _MOST_BARS)]
    points = np.array([point for point in curve.order(series.values) if point in kept])
    labels = [_two_lines(curve.labels[point], room // len(points) - 1) for point in points]
    places = list(range(len(points)))
    bars = _bar_trace(series, points, places, upright=True)
    return [bars], {"tickvals": places, "ticktext": labels}


def _two_lines(text: str, width: int) -> str:
    first, *rest = textwrap.wrap(text.replace("_", " "), width, break_long_words=False) or [""]
    second = " ".join(rest).replace("- ", "-")
    return f"{plain(shorten(first, width))}<br>{plain(shorten(second, width))}"


def _effect_axis(response: Response, every: int = 1) -> dict[str, Any]:
    ratios = _RATIOS[::every]
    ticks = {"tickvals": np.log(ratios), "ticktext": [f"×{ratio:g}" for ratio in ratios]}
    return _ZERO | (ticks if response.target.exposure else {})


def _places(curve: Curve) -> np.ndarray:
    """Of a line's points, without the blank."""
    places = curve.places[~np.isnan(curve.places)]
    return np.arange(len(places)) if curve.is_bunched else places


def _on_axis(curve: Curve, places: np.ndarray) -> list:
    return [as_date(place) for place in places] if curve.kind == "date" else places.tolist()


def _line_axis(curve: Curve, every: int = 1) -> dict[str, Any]:
    """The x axis under a line. Cycles and bunched numbers get ticks at `every` usual point."""
    if curve.kind != "cycle" and not curve.is_bunched:
        return {"zeroline": False}
    places, texts = _places(curve), curve.labels
    if curve.part in ("weekday", "month"):
        texts = [label[:3] for label in texts]
    else:
        every *= math.ceil(len(places) / 6)
    return {"zeroline": False, "tickvals": places[::every], "ticktext": texts[::every]}


def _line_traces(curve: Curve, series: _Series) -> list[Trace]:
    points = np.flatnonzero(~np.isnan(curve.places) & ~np.isnan(series.values))
    x, y = _on_axis(curve, _places(curve)[points]), series.values[points]
    if series.margin is None:
        return [series.trace(points, x=x, y=y)]
    margin, line = series.margin[points], {"color": series.colour, "width": 2.5}
    around = {"x": x + x[::-1], "y": np.concatenate([y + margin, (y - margin)[::-1]])}
    fill = {"mode": "none", "fill": "toself", "fillcolor": faded(series.colour, 0.2)}
    return [
        series.trace(points[:0], **around, **fill, **_UNLISTED),
        series.trace(points, x=x, y=y, mode="lines+markers", line=line, marker={"size": 5}),
    ]


def _blank_trace(curve: Curve, series: _Series, is_named: bool) -> Trace:
    """A blank has no place on the axis, so its level runs across the chart."""
    last, line = np.array([-1, -1]), {"color": series.colour, "dash": "dot", "width": 1.5}
    place = {"x": _on_axis(curve, _places(curve)[[0, -1]]), "y": series.values[last]}
    label = {"mode": "lines+text", "text": ["", "blank" * is_named], "textposition": "top left"}
    return series.trace(last, line=line, showlegend=False, **place, **label)


def _density(curve: Curve, rows: np.ndarray) -> Trace:
    """A histogram with a bin around each point."""
    places = _places(curve)
    half = np.diff(places).min() / 2
    edges = np.r_[places[0] - half, (places[1:] + places[:-1]) / 2, places[-1] + half]
    # Points that lie very close would make a spike, which flattens the rest.
    heights = rows[: len(places)] / np.diff(edges).clip(min=np.ptp(edges) / 80)
    steps = {"x": _on_axis(curve, edges), "y": np.append(heights, heights[-1]), "yaxis": "y2"}
    fill = {"fill": "tozeroy", "fillcolor": _ROWS_COLOUR, "line": {"shape": "hv", "width": 0}}
    return {"type": "scatter", "mode": "lines", **steps, **fill, **_UNLISTED}


def _bar_trace(series: _Series, points: np.ndarray, places: list, upright: bool = False) -> Trace:
    across, along = ("x", "y") if upright else ("y", "x")
    trace = series.trace(points) | {across: places, along: series.values[points]}
    if series.margin is None:
        return trace
    whiskers = {"array": series.margin[points], "color": series.colour, "thickness": 1.5}
    return trace | {
        "type": "bar",
        "orientation": "v" if upright else "h",
        "marker": {"color": faded(series.colour, 0.5)},
        f"error_{along}": whiskers | {"width": 3},
    }
