"""Figures that are laid out by hand: panels side by side, and diagrams of boxes and arrows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, NEGATIVE, POSITIVE, faded, styled
from tabnet_core.words import fixed_text

Point = tuple[float, float]
Span = tuple[float, float]
Place = tuple[Span, Span]  # across and up, as shares of the figure

TEXT_SIZE = 15  # which reads across a room
NO_MARGIN = {"l": 0, "r": 0, "t": 0, "b": 0}
_TEXT_POSITIONS = {"start": "middle right", "middle": "middle center", "end": "middle left"}


def spans(count: int, gap: float, within: Span = (0, 1)) -> list[Span]:
    """Equal panels along one side of a figure."""
    start, end = within
    size = (end - start - gap * (count - 1)) / count
    starts = [start + position * (size + gap) for position in range(count)]
    return [(left, min(left + size, end)) for left in starts]


def grid(count: int, across: int, gaps: Span, up: Span = (0, 1)) -> list[Place]:
    """Equal panels in reading order. `gaps` are sideways, then upright."""
    rows = spans(math.ceil(count / across), gaps[1], up)[::-1]
    return [(column, row) for row in rows for column in spans(across, gaps[0])][:count]


class Panels:
    """A figure of several plots. Plotly's `make_subplots` alone would use up a redraw's time."""

    def __init__(self, text_size: int = TEXT_SIZE) -> None:
        self._traces: list[dict[str, Any]] = []
        self._layout: dict[str, Any] = {"annotations": [], "font": {"size": text_size}}
        self._count, self._font = 0, {"size": text_size - 1}

    def open(self, place: Place, title: str = "", *, x: dict[str, Any], y: dict[str, Any]) -> None:
        """Start a panel with these axis settings; `add` then draws in it."""
        (across, up), self._count = place, self._count + 1
        look = {"fixedrange": True, "showgrid": False, "zeroline": False, "ticks": ""}
        words = {"tickfont": self._font, "title_font": self._font, "title_standoff": 6}
        for letter, other, domain, own in (("x", "y", across, x), ("y", "x", up, y)):
            at = {"domain": domain, "anchor": f"{other}{self._count}", "ticklabelstandoff": 5}
            self._layout[f"{letter}axis{self._count}"] = {**at, **look, **words, **own}
        if title:
            at = {"x": sum(across) / 2, "y": up[1], "xref": "paper", "yref": "paper"}
            anchors = {"xanchor": "center", "yanchor": "bottom", "yshift": 2, "showarrow": False}
            self._layout["annotations"].append({"text": f"<b>{title}</b>", **at, **anchors})

    def add(self, kind: str, **trace: Any) -> None:
        """Without a `hovertemplate`, the trace ignores the pointer."""
        if "text" in trace:
            trace = {"cliponaxis": False, "textfont": self._font} | trace
        if "hovertemplate" not in trace:
            trace = {"hoverinfo": "skip"} | trace
        axes = {"xaxis": f"x{self._count}", "yaxis": f"y{self._count}"}
        self._traces.append({"type": kind, **axes, **trace})

    def figure(self, height: int, **layout: Any) -> go.Figure:
        # Streamlit's padding would set an outline off from its panel.
        look = {"showlegend": False, "barmode": "overlay", "margin": {"pad": 0}}
        return styled(go.Figure(self._traces, self._layout | look), height=height, **layout)


class Diagram:
    """A unit is about a pixel, from the top left. Text is a trace, so that it follows the theme."""

    def __init__(self, width: int, height: int, scale: float = 1) -> None:
        """`scale` shrinks the type along with a drawing that is shown smaller."""
        self.width, self.height, self._scale = width, height, scale
        self._boxes: list[tuple[Any, ...]] = []
        self._lines: list[dict[str, Any]] = []
        self._arrows: list[tuple[float, float, int]] = []  # each corner, with the size of its head
        self._texts: list[tuple[float, float, str, int, str]] = []

    def box(
        self,
        centre: Point,
        size: Point,
        label: str = "",
        *,
        colour: str = GREY,
        fill: float = 0.12,
        edge: float = 1,
        key: object = None,
    ) -> None:
        """A click on it gives `key` as the point's `customdata`."""
        left = centre[0] - size[0] / 2
        self._boxes.append((left, centre[1], *size, faded(colour, fill), colour, edge, key))
        if label:
            self.text(centre, label)

    def cells(self, start: Point, values: Iterable[float], size: Point, full: float) -> None:
        """Numbers in a row from the centre `start`, tinted by sign, and most strongly at `full`."""
        (x, y), (width, height) = start, size
        for position, value in enumerate(values):
            tint = round(0.5 * min(abs(float(value)) / full, 1) + 0.04, 1)
            colour = GREY if not tint else POSITIVE if value > 0 else NEGATIVE
            centre, label = (x + position * width, y), fixed_text(value) if value else "0"
            self.box(centre, (width - 3, height), label, colour=colour, fill=tint or 0.08, edge=0)

    def line(self, x: Any, y: Any, **look: Any) -> None:
        self._lines.append({"x": x, "y": y, "mode": "lines", **look})

    def arrow(self, *points: Point) -> None:
        self._arrows += [(*point, 0) for point in points[:-1]]
        self._arrows += [(*points[-1], 10), (np.nan, np.nan, 0)]

    def text(self, at: Point, text: str, size: int = TEXT_SIZE, anchor: str = "middle") -> None:
        self._texts.append((*at, text, round(size * self._scale), _TEXT_POSITIONS[anchor]))

    def draw(self, panels: Panels, place: Place = ((0, 1), (0, 1))) -> None:
        across = {"range": [-1, self.width + 1], "visible": False}
        panels.open(place, x=across, y={"range": [self.height, 0], "visible": False})
        for line in self._lines:
            panels.add("scatter", **line)
        if self._arrows:
            x, y, sizes = zip(*self._arrows, strict=True)
            heads = {"symbol": "arrow", "angleref": "previous", "size": sizes, "opacity": 1}
            look = {"line": {"color": GREY, "width": 1.5}, "marker": {**heads, "line_width": 0}}
            panels.add("scatter", x=x, y=y, mode="lines+markers", cliponaxis=False, **look)
        left, y, width, height, fills, colours, edges, keys = zip(*self._boxes, strict=True)
        marker = {"color": fills, "line": {"color": colours, "width": edges}, "cornerradius": 5}
        shape = {"base": left, "x": width, "y": y, "width": height, "orientation": "h"}
        clicks = {"customdata": keys, "hoverinfo": "none", "unselected_marker_opacity": 1}
        panels.add("bar", marker=marker, **shape, **clicks)
        x, y, texts, sizes, positions = zip(*self._texts, strict=True)
        words = {"text": texts, "textfont": {"size": sizes}, "textposition": positions}
        panels.add("scatter", x=x, y=y, mode="text", **words)

    def figure(self) -> go.Figure:
        self.draw(panels := Panels())
        return panels.figure(self.height, margin=NO_MARGIN, hovermode="closest", dragmode=False)
