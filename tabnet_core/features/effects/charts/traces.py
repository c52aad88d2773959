"""One curve as Plotly traces: a line in its band, or bars with whiskers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import faded
from tabnet_core.features.effects.curves import Curve
from tabnet_core.features.effects.view import View
from tabnet_core.measures.grid import as_date
from tabnet_core.words import counted

Trace = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Series:
    """In the chart's units. NaN hides a point."""

    name: str
    colour: str
    values: np.ndarray
    margin: np.ndarray | None  # None for the true target, which is drawn as marks
    hovers: list[str]


def series_of(view: View, name: str, colour: str, curve: Curve | None = None) -> Series:
    """Of the view's own curve, or of another over the same points."""
    drawn = curve or view.curve
    values = drawn.effect[:, view.output]
    hovers = [
        f"{plain(shorten(label, 60))}<br>{'+' if value >= 0 else '−'}{plain(view.size_text(value))}"
        f" from the average · {counted(rows, 'row')}"
        for label, value, rows in zip(drawn.labels, values, drawn.rows, strict=True)
    ]
    margin = view.scale * drawn.margin[:, view.output]
    return Series(plain(shorten(name, 40)), colour, view.scale * values, margin, hovers)


def on_axis(curve: Curve, places: np.ndarray) -> list:
    if curve.is_bunched:
        return np.searchsorted(curve.places, places).tolist()
    return [as_date(place) for place in places] if curve.kind == "date" else places.tolist()


def line_axis(view: View, every: int = 1) -> dict[str, Any]:
    """The x axis under a line. Cycles and bunched numbers get ticks at `every` usual point."""
    curve, histogram = view.curve, view.effect.histogram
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
    return {"tickvals": on_axis(curve, places)[::every], "ticktext": texts[: len(places) : every]}


def line_traces(curve: Curve, series: Series) -> list[Trace]:
    points = np.flatnonzero(~np.isnan(curve.places) & ~np.isnan(series.values))
    x, y = on_axis(curve, curve.places[points]), series.values[points]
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


def blank_trace(series: Series) -> Trace:
    """The last point, standing alone."""
    last = np.array([len(series.values) - 1])
    place = {"x": ["blank"], "y": series.values[last], "error_y": _whiskers(series, last)}
    return _marks(series, last) | place | {"showlegend": False}


def bar_trace(series: Series, points: np.ndarray, places: list, upright: bool = False) -> Trace:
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


def _marks(series: Series, points: np.ndarray, size: int = 9) -> Trace:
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


def _whiskers(series: Series, points: np.ndarray) -> dict[str, Any] | None:
    if series.margin is None:
        return None
    return {"array": series.margin[points], "color": series.colour, "width": 3, "thickness": 1.5}
