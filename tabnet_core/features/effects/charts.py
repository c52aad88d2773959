"""A column's effect over its histogram, a pair's curves, and many effects on one scale."""

import math
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.cells import BLANK, FEWEST_ROWS, as_date
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import (
    GREY,
    NEGATIVE,
    POSITIVE,
    category_colour,
    colour_of,
    faded,
    height_for,
    styled,
)
from tabnet_core.features.effects.compute.curves import Curve, Pair
from tabnet_core.features.effects.compute.stages import Response
from tabnet_core.words import counted

Trace = dict[str, Any]

_RATIOS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10)
_RATIO_TICKS: dict[str, Any] = {
    "tickvals": np.log(_RATIOS),
    "ticktext": [f"×{r:g}" for r in _RATIOS],
}
_ROWS_COLOUR = faded(GREY, 0.45)
_ZERO = {"zeroline": True, "zerolinecolor": faded(GREY, 0.8), "zerolinewidth": 1}
_BARE = {"showgrid": False, "showticklabels": False, "zeroline": False, "fixedrange": True}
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


def effect_chart(
    response: Response, *, xgboost: bool, actual: bool, all_classes: bool, narrow: bool
) -> go.Figure:
    if all_classes:
        named = enumerate(response.outputs.classes)
        series = [
            _series_of(replace(response, output=i), name, category_colour(i)) for i, name in named
        ]
    else:
        series = [] if response.is_unused else [_series_of(response, "TabNet", colour_of("tabnet"))]
        if xgboost:
            series.append(
                _series_of(response, "XGBoost", colour_of("xgboost"), response.effect.rival)
            )
        if actual or response.is_unused:
            series.append(_observed(response))
    return _chart(response, series, response.curve.rows, narrow)


def pair_chart(pair: Pair, response: Response, *, narrow: bool = False) -> go.Figure:
    series = []
    for index, (band, curve) in enumerate(zip(pair.bands, pair.curves, strict=True)):
        drawn = _series_of(response, band, category_colour(index), curve)
        shown = np.where(curve.rows >= FEWEST_ROWS, drawn.values, np.nan)
        series.append(replace(drawn, values=shown))
    rows = np.sum([curve.rows for curve in pair.curves], axis=0)
    figure = _chart(response, series, rows, narrow)
    return figure.update_layout(legend_title_text=plain(shorten(pair.other, 30)))


def words_chart(words: pd.DataFrame, *, narrow: bool) -> go.Figure:
    bars = go.Bar(
        x=words["push"],
        y=axis_labels(words["word"], 16 if narrow else 28),
        orientation="h",
        marker_color=[POSITIVE if push > 0 else NEGATIVE for push in words["push"]],
        hovertext=[counted(rows, "training row") for rows in words["rows"]],
        hoverinfo="y+text",
    )
    return styled(
        go.Figure(bars),
        height=height_for(len(words), per_row=20),
        xaxis={"title": "Push on the text's score", **_ZERO},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
    )


def _observed(response: Response) -> _Series:
    hovers = [
        f"{plain(shorten(label, 60))}<br>{plain(response.level_text(mean))}"
        for label, mean in zip(response.curve.labels, response.actual, strict=True)
    ]
    return _Series(
        "Actual, in the table", GREY, response.scale * response.actual_effect, None, hovers
    )


def _chart(response: Response, series: list[_Series], rows: np.ndarray, narrow: bool) -> go.Figure:
    what = "Points" if response.outputs.classes else plain(shorten(response.outputs.target, 18))
    axis = {"title": f"{what} from the average", **_ZERO}
    if response.outputs.is_rate:
        axis |= {"title": "Rate ratio to the average", **_RATIO_TICKS}
    if response.curve.is_line:
        data, layout = _lines(response, series, axis, rows)
    else:
        data, layout = _bars(response.curve, series, axis, rows, 14 if narrow else 28)
    return styled(go.Figure(data), showlegend=len(series) > 1 or response.is_unused, **layout)


def _lines(
    response: Response, series: list[_Series], axis: dict[str, Any], rows: np.ndarray
) -> tuple[list[Trace], dict[str, Any]]:
    curve, histogram, unit = response.curve, response.effect.histogram, response.effect.unit
    has_blank = curve.labels[-1] == BLANK
    data = [trace for one in series for trace in _line_traces(curve, one)]
    has_rows = histogram is not None or curve.kind == "cycle"
    lowest, xaxis = "y2" if has_rows else "y", _line_axis(response)
    if curve.kind == "cycle" or (histogram and curve.is_bunched):
        placed = ~np.isnan(curve.places)
        x = _on_axis(curve, curve.places[placed])
        data.append(_rows_bar(rows[placed], x=x, y=rows[placed], yaxis="y2"))
    elif histogram:
        data.append(_filled(_on_axis(curve, histogram.edges), histogram.rows))
    name = plain(shorten(curve.title, 32) + (f" ({unit})" if unit else ""))
    if curve.is_bunched or xaxis.get("type") == "log":
        name += ", uneven scale" if curve.is_bunched else ", log scale"
    layout: dict[str, Any] = {
        "height": 380,
        "xaxis": {
            "title": name,
            "anchor": lowest,
            "domain": [0, 0.88 if has_blank else 1],
            "zeroline": False,
            **xaxis,
        },
        "yaxis": {**axis, "domain": [0.2 if has_rows else 0, 1]},
        "yaxis2": {"title": "Rows", "domain": [0, 0.16], "visible": has_rows, **_BARE},
    }
    if has_blank:
        data += [_blank_trace(one) | {"xaxis": "x2"} for one in series]
        if has_rows:
            data.append(_rows_bar(rows[-1:], x=["blank"], y=rows[-1:], xaxis="x2", yaxis="y2"))
        layout["xaxis2"] = {"domain": [0.92, 1], "anchor": lowest, "type": "category"}
    return data, layout


def _filled(edges: list, rows: np.ndarray) -> Trace:
    """An outline of steps, which unlike bars suits dates and logarithms too."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": edges,
        "y": np.append(rows, rows[-1]),
        "yaxis": "y2",
        "line": {"shape": "hv", "width": 0},
        "fill": "tozeroy",
        "fillcolor": _ROWS_COLOUR,
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _rows_bar(rows: np.ndarray, **place: Any) -> Trace:
    return {
        "type": "bar",
        "marker": {"color": _ROWS_COLOUR},
        "showlegend": False,
        "hovertext": [counted(count, "row") for count in rows],
        "hoverinfo": "text",
        **place,
    }


def _bars(
    curve: Curve, series: list[_Series], axis: dict[str, Any], rows: np.ndarray, width: int
) -> tuple[list[Trace], dict[str, Any]]:
    points = curve.order(series[0].values)
    labels = axis_labels([curve.labels[point] for point in points], width)
    data = [_bar_trace(one, points, labels) for one in series]
    data.append(_rows_bar(rows[points], x=rows[points], y=labels, xaxis="x2", orientation="h"))
    bars = sum(one.margin is not None for one in series)
    return data, {
        "height": max(240, height_for(len(points), per_row=max(24, 11 * bars + 8))),
        "xaxis": {**axis, "domain": [0, 0.82], "showgrid": True},
        "xaxis2": {"title": "Rows", "domain": [0.86, 1], **_BARE},
        "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
    }


def gallery_chart(responses: list[Response], across: int, *, narrow: bool) -> go.Figure:
    """A curve without a steady direction is grey."""
    across = min(across, len(responses))
    down, room = math.ceil(len(responses) / across), (48 if narrow else 128) // across  # characters
    data: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, response in enumerate(responses):
        number = str(index + 1 if index else "")
        colour = colour_of("tabnet") if response.legs else GREY
        series, draw = (
            _series_of(response, "", colour),
            _small_line if response.curve.is_line else _small_bars,
        )
        drawn, xaxis = draw(response, series, room)
        data += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in drawn]
        layout[f"xaxis{number}"] = _AXIS | xaxis | {"zeroline": False, "tickangle": 0, "nticks": 4}
        layout[f"yaxis{number}"] = _AXIS | {
            "matches": "y" if index else None,
            "showticklabels": index % across == 0,
            "zerolinecolor": faded(GREY, 0.8),
            **(
                {key: at[::3] for key, at in _RATIO_TICKS.items()}
                if response.outputs.is_rate
                else {}
            ),
        }
        note = "(uneven)" if response.curve.is_line and response.curve.is_bunched else ""
        name = shorten(response.curve.title, max(room - len(note), 10))
        title = f"<b>{plain(name)}</b> {plain(note)}"
        panel = {"xref": f"x{number} domain", "yref": f"y{number} domain"}
        layout["annotations"].append(_ABOVE | panel | {"text": title})
    height = _TITLE + _PLOT + _TICKS
    grid = {"rows": down, "columns": across, "xgap": 0.12, "ygap": 1 - _PLOT / height}
    return styled(
        go.Figure(data, layout),
        height=down * height,
        grid=grid | {"pattern": "independent"},
        showlegend=False,
        margin={"t": _TITLE, "b": _TICKS},
    )


def _small_line(response: Response, series: _Series, room: int) -> tuple[list[Trace], dict]:
    curve, (band, line) = response.curve, _line_traces(response.curve, series)
    xaxis = _line_axis(response, every=2)
    if curve.kind == "date":  # Only two dates fit side by side.
        first, last = np.nanmin(curve.places), np.nanmax(curve.places)
        xaxis["tickvals"] = _on_axis(curve, first + (last - first) * np.array([0.25, 0.75]))
        xaxis["tickformat"] = "%Y-%m-%d" if last - first > 2 else "%H:%M"
    return [band, line | {"mode": "lines"}], xaxis


def _small_bars(response: Response, series: _Series, room: int) -> tuple[list[Trace], dict]:
    """Of the levels that weigh most, with a large effect on many rows: as many as can be named."""
    curve = response.curve
    needed = 1 + min(max(map(len, curve.labels)), _LEGIBLE_LABEL)
    weights = np.abs(response.values) * np.sqrt(curve.rows)
    kept = np.argsort(-weights, kind="stable")[: np.clip(room // needed, 2, _MOST_BARS)]
    points = np.array([point for point in curve.order(response.values) if point in kept])
    labels = [_two_lines(curve.labels[point], room // len(points) - 1) for point in points]
    places = list(range(len(points)))
    bars = _bar_trace(series, points, places, upright=True)
    return [bars], {"tickvals": places, "ticktext": labels}


def _two_lines(text: str, width: int) -> str:
    first, *rest = textwrap.wrap(text.replace("_", " "), width, break_long_words=False) or [""]
    second = " ".join(rest).replace("- ", "-")
    return f"{plain(shorten(first, width))}<br>{plain(shorten(second, width))}"


def _series_of(response: Response, name: str, colour: str, curve: Curve | None = None) -> _Series:
    """Of the response's own curve, or of another over the same points."""
    drawn = curve or response.curve
    values = drawn.effect[:, response.output]
    hovers = [
        f"{plain(shorten(label, 60))}<br>{plain(response.size_text(value, signed=True))}"
        f" from the average · {counted(rows, 'row')}"
        for label, value, rows in zip(drawn.labels, values, drawn.rows, strict=True)
    ]
    margin = response.scale * drawn.margin[:, response.output]
    return _Series(plain(shorten(name, 40)), colour, response.scale * values, margin, hovers)


def _on_axis(curve: Curve, places: np.ndarray) -> list:
    if curve.is_bunched:
        return np.searchsorted(curve.places, places).tolist()
    return [as_date(place) for place in places] if curve.kind == "date" else places.tolist()


def _line_axis(response: Response, every: int = 1) -> dict[str, Any]:
    """The x axis under a line. Cycles and bunched numbers get ticks at `every` usual point."""
    curve, histogram = response.curve, response.effect.histogram
    if histogram and histogram.is_logarithmic:
        least, most = histogram.edges[[0, -1]]
        step = "D2" if every == 1 and most < 200 * least else 1  # 1, 2, 5, or powers of ten alone
        ticks = {"dtick": step, "tickformat": "~s" if least >= 1 else "~g"}
        return {"type": "log", "minorloglabels": "complete", **ticks}
    if curve.kind != "cycle" and not curve.is_bunched:
        return {}
    places, texts = curve.places[~np.isnan(curve.places)], curve.labels
    if curve.part in ("weekday", "month"):
        texts = [label[:3] for label in texts]
    else:
        every *= math.ceil(len(places) / 6)
    return {"tickvals": _on_axis(curve, places)[::every], "ticktext": texts[: len(places) : every]}


def _line_traces(curve: Curve, series: _Series) -> list[Trace]:
    points = np.flatnonzero(~np.isnan(curve.places) & ~np.isnan(series.values))
    x, y = _on_axis(curve, curve.places[points]), series.values[points]
    line = _marks(series, points, size=5) | {"x": x, "y": y}
    if series.margin is None:
        return [line]
    margin = series.margin[points]
    band = {
        "type": "scatter",
        "mode": "none",
        "x": x + x[::-1],
        "y": np.concatenate([y + margin, (y - margin)[::-1]]),
        "fill": "toself",
        "fillcolor": faded(series.colour, 0.2),
        "hoverinfo": "skip",
        "legendgroup": series.name,
    }
    style = {"mode": "lines+markers", "line": {"color": series.colour, "width": 2.5}}
    return [band | {"showlegend": False}, line | style]


def _blank_trace(series: _Series) -> Trace:
    """The last point, standing alone."""
    last = np.array([len(series.values) - 1])
    place = {"x": ["blank"], "y": series.values[last], "error_y": _whiskers(series, last)}
    return _marks(series, last) | place | {"showlegend": False}


def _bar_trace(series: _Series, points: np.ndarray, places: list, upright: bool = False) -> Trace:
    across, along = ("x", "y") if upright else ("y", "x")
    trace = _marks(series, points) | {across: places, along: series.values[points]}
    if series.margin is None:
        return trace
    del trace["mode"]
    return trace | {
        "type": "bar",
        "orientation": "v" if upright else "h",
        "marker": {"color": faded(series.colour, 0.5)},
        f"error_{along}": _whiskers(series, points),
    }


def _marks(series: _Series, points: np.ndarray, size: int = 9) -> Trace:
    shape = (
        {"symbol": "diamond-open", "size": size + 2} if series.margin is None else {"size": size}
    )
    return {
        "type": "scatter",
        "mode": "markers",
        "name": series.name,
        "legendgroup": series.name,
        "marker": {"color": series.colour, **shape},
        "hovertext": [series.hovers[point] for point in points],
        "hoverinfo": "text+name",
    }


def _whiskers(series: _Series, points: np.ndarray) -> dict[str, Any] | None:
    if series.margin is None:
        return None
    return {"array": series.margin[points], "color": series.colour, "width": 3, "thickness": 1.5}
