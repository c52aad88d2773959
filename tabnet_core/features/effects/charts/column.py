"""A column's effect over its histogram, and a pair's curves."""

from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import GREY, category_colour, colour_of, faded, height_for, styled
from tabnet_core.features.effects.charts import traces
from tabnet_core.features.effects.charts.traces import Series, Trace, series_of
from tabnet_core.features.effects.curves import Curve
from tabnet_core.features.effects.pairs import Pair
from tabnet_core.features.effects.view import View
from tabnet_core.measures.cells import BLANK, quantity_text
from tabnet_core.measures.grid import FEWEST_ROWS
from tabnet_core.words import counted

_ROWS_COLOUR = faded(GREY, 0.45)
_ZERO = {"zeroline": True, "zerolinecolor": faded(GREY, 0.8), "zerolinewidth": 1}
_BARE = {"showgrid": False, "showticklabels": False, "zeroline": False, "fixedrange": True}


def effect_chart(
    view: View,
    *,
    rival: Curve | None = None,
    observed: bool = False,
    all_classes: bool = False,
    narrow: bool = False,
) -> go.Figure:
    """`rival` is XGBoost's curve, and `observed` adds the true target's mean at each point."""
    if all_classes:
        named = enumerate(view.outputs.classes)
        series = [series_of(replace(view, output=i), name, category_colour(i)) for i, name in named]
    else:
        series = [series_of(view, "TabNet", colour_of("tabnet"))]
    if rival:
        series.append(series_of(view, "XGBoost", colour_of("xgboost"), rival))
    if observed:
        series.append(_observed(view))
    axis = _change_axis(view) if all_classes else _level_axis(view, series)
    return _chart(view, series, axis, view.curve.rows, narrow)


def pair_chart(pair: Pair, view: View, *, narrow: bool = False) -> go.Figure:
    series = []
    for index, (band, curve) in enumerate(zip(pair.bands, pair.curves, strict=True)):
        drawn = series_of(view, band, category_colour(index), curve)
        shown = np.where(curve.rows >= FEWEST_ROWS, drawn.values, np.nan)
        series.append(replace(drawn, values=shown))
    rows = np.sum([curve.rows for curve in pair.curves], axis=0)
    figure = _chart(view, series, _change_axis(view), rows, narrow)
    return figure.update_layout(legend_title_text=plain(shorten(pair.other, 30)))


def _observed(view: View) -> Series:
    means = np.where(view.curve.rows >= FEWEST_ROWS, view.effect.observed[:, view.output], np.nan)
    hovers = [
        "" if np.isnan(mean) else f"{plain(shorten(label, 60))}<br>{plain(view.level_text(mean))}"
        for label, mean in zip(view.curve.labels, means, strict=True)
    ]
    values = view.scale * (means - view.outputs.average[view.output])
    return Series("Actual, in the table", GREY, values, None, hovers)


def _change_axis(view: View) -> dict[str, Any]:
    what = "Points" if view.outputs.classes else plain(shorten(view.outputs.target, 18))
    return {"title": f"{what} from the average", **_ZERO}


def _level_axis(view: View, series: list[Series]) -> dict[str, Any]:
    """Ticks that read as predictions, as the sentence does, with the zero line at the average."""
    average = view.outputs.average[view.output]
    named = plain(view.level_text(average))
    levels = average + np.concatenate([one.values for one in series]) / view.scale
    low, high = np.nanmin(levels), np.nanmax(levels)
    if low == high or not view.has_levels(slice(None)):
        return _change_axis(view) | {"title": f"{_change_axis(view)['title']} of {named}"}
    power = 10 ** np.floor(np.log10((high - low) / 3))
    step = power * max(size for size in (1, 2, 5) if size == 1 or size * power <= (high - low) / 3)
    ticks = step * np.arange(np.floor(low / step) - 1, np.ceil(high / step) + 2)
    if view.outputs.classes:
        ticks = ticks[(ticks >= 0) & (ticks <= 1)]
    what, sign = ("chance", "%") if view.outputs.classes else (shorten(view.outputs.target, 16), "")
    return _ZERO | {
        "title": f"Predicted {plain(what)} (average {named})",
        "tickvals": view.scale * (ticks - average),
        "ticktext": [quantity_text(view.scale * tick, 10) + sign for tick in ticks],
    }


def _chart(
    view: View, series: list[Series], axis: dict[str, Any], rows: np.ndarray, narrow: bool
) -> go.Figure:
    if view.curve.is_line:
        data, layout = _lines(view, series, axis, rows)
    else:
        data, layout = _bars(view.curve, series, axis, rows, 14 if narrow else 28)
    return styled(go.Figure(data), showlegend=len(series) > 1, **layout)


def _lines(
    view: View, series: list[Series], axis: dict[str, Any], rows: np.ndarray
) -> tuple[list[Trace], dict[str, Any]]:
    curve, histogram, unit = view.curve, view.effect.histogram, view.effect.unit
    has_blank = curve.labels[-1] == BLANK
    data = [trace for one in series for trace in traces.line_traces(curve, one)]
    has_rows = histogram is not None or curve.kind == "cycle"
    lowest, xaxis = "y2" if has_rows else "y", traces.line_axis(view)
    if curve.kind == "cycle" or (histogram and curve.is_bunched):
        placed = ~np.isnan(curve.places)
        x = traces.on_axis(curve, curve.places[placed])
        data.append(_rows_bar(rows[placed], x=x, y=rows[placed], yaxis="y2"))
    elif histogram:
        data.append(_filled(traces.on_axis(curve, histogram.edges), histogram.rows))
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
        data += [traces.blank_trace(one) | {"xaxis": "x2"} for one in series]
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
    curve: Curve, series: list[Series], axis: dict[str, Any], rows: np.ndarray, width: int
) -> tuple[list[Trace], dict[str, Any]]:
    points = curve.order(series[0].values)
    labels = axis_labels([curve.labels[point] for point in points], width)
    data = [traces.bar_trace(one, points, labels) for one in series]
    data.append(_rows_bar(rows[points], x=rows[points], y=labels, xaxis="x2", orientation="h"))
    bars = sum(one.margin is not None for one in series)
    return data, {
        "height": max(240, height_for(len(points), per_row=max(24, 11 * bars + 8))),
        "xaxis": {**axis, "domain": [0, 0.82], "showgrid": True},
        "xaxis2": {"title": "Rows", "domain": [0.86, 1], **_BARE},
        "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
    }
