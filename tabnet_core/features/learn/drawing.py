"""What the lessons' pictures share: type that reads across a room, panels and diagrams."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, NEGATIVE, POSITIVE, faded, styled

TEXT_SIZE = 15
PENGUIN_LABELS = {
    "bill_length_mm": "bill length",
    "bill_depth_mm": "bill depth",
    "flipper_length_mm": "flipper",
    "body_mass_g": "body mass",
}
Span = tuple[float, float]
Place = tuple[Span, Span]  # across and up


def number(value: float, digits: int = 2) -> str:
    """With a real minus sign, and never −0.00."""
    return f"{value:z.{digits}f}".replace("-", "−")


def share(value: float) -> str:
    """A mask entry. Only an exact zero reads 0, since that is what the lessons are about."""
    if value == 0:
        return "0"
    return f"{value:.2f}" if value >= 0.005 else "&lt;.01"


def column_ticks(count: int) -> dict[str, Any]:
    names = [f"x{position + 1}" for position in range(count)]
    return {"tickvals": list(range(count)), "ticktext": names, "tickangle": 0}


def spans(count: int, gap: float, within: Span = (0, 1)) -> list[Span]:
    """Equal panels along one side of a figure."""
    start, end = within
    size = (end - start - gap * (count - 1)) / count
    starts = [start + position * (size + gap) for position in range(count)]
    return [(left, min(left + size, end)) for left in starts]


def grid(count: int, across: int, gaps: Span, up: Span = (0, 1)) -> list[Place]:
    """Equal panels in reading order, as a phone needs them. `gaps` are sideways, then upright."""
    rows = spans(math.ceil(count / across), gaps[1], up)[::-1]
    return [(column, row) for row in rows for column in spans(across, gaps[0])][:count]


class Panels:
    """A figure of several plots. Plotly's `make_subplots` alone would use up a redraw's time."""

    def __init__(self) -> None:
        self._traces: list[dict[str, Any]] = []
        self._axes: dict[str, dict[str, Any]] = {}
        self._titles: list[dict[str, Any]] = []
        self._count = 0

    def open(self, place: Place, title: str = "", *, x: dict[str, Any], y: dict[str, Any]) -> None:
        """Start a panel with these axis settings; `add` then draws in it."""
        (across, up), self._count = place, self._count + 1
        for letter, other, domain, own in (("x", "y", across, x), ("y", "x", up, y)):
            self._axes[f"{letter}axis{self._count}"] = {
                "domain": domain,
                "anchor": f"{other}{self._count}",
                "fixedrange": True,
                "showgrid": False,
                "zeroline": False,
                "ticks": "",
                "ticklabelstandoff": 5,
                "tickfont": {"size": TEXT_SIZE - 1},
                "title_font_size": TEXT_SIZE - 1,
                "title_standoff": 6,
                **own,
            }
        if title:
            at = {"x": sum(across) / 2, "y": up[1], "xref": "paper", "yref": "paper"}
            anchors = {"xanchor": "center", "yanchor": "bottom", "yshift": 2, "showarrow": False}
            self._titles.append({"text": f"<b>{title}</b>", **at, **anchors})

    def add(self, kind: str, **trace: Any) -> None:
        """Without a `hovertemplate`, the trace ignores the pointer."""
        if "text" in trace:
            trace = {"cliponaxis": False, "textfont": {"size": TEXT_SIZE - 1}} | trace
        if "hovertemplate" not in trace:
            trace = {"hoverinfo": "skip"} | trace
        axes = {"xaxis": f"x{self._count}", "yaxis": f"y{self._count}"}
        self._traces.append({"type": kind, **axes, **trace})

    def figure(self, height: int, **layout: Any) -> go.Figure:
        # Streamlit's padding would set an outline off from its panel.
        look = {"font_size": TEXT_SIZE, "showlegend": False, "barmode": "overlay", "margin_pad": 0}
        figure = go.Figure(self._traces, {**self._axes, **look, "annotations": self._titles})
        return styled(figure, height=height, **layout)


Point = tuple[float, float]
NO_MARGIN = {"l": 0, "r": 0, "t": 0, "b": 0}
_GAP = (np.nan, np.nan)
_TEXT_POSITIONS = {"start": "middle right", "middle": "middle center", "end": "middle left"}


class Diagram:
    """A unit is about a pixel at 1280 px, from the top left. Boxes are placed by their centre."""

    def __init__(self, width: int, height: int, scale: float = 1) -> None:
        """`scale` shrinks the type along with a drawing that is shown smaller."""
        self.width, self.height, self._scale = width, height, scale
        # One trace for each style, however many shapes have it.
        self._boxes: dict[tuple[str, str, float], list[Point]] = defaultdict(list)
        self._arrows: list[list[Point]] = []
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
    ) -> None:
        self._boxes[faded(colour, fill), colour, edge] += [*_rounded(centre, size), _GAP]
        if label:
            self.text(centre, label)

    def cells(self, start: Point, values: Iterable[float], size: Point, full: float) -> None:
        """Numbers in a row from the centre `start`, tinted by sign, and most strongly at `full`."""
        (x, y), (width, height) = start, size
        for position, value in enumerate(values):
            tint = round(0.5 * min(abs(value) / full, 1) + 0.04, 1)
            colour = GREY if not tint else POSITIVE if value > 0 else NEGATIVE
            centre, label = (x + position * width, y), number(value) if value else "0"
            self.box(centre, (width - 3, height), label, colour=colour, fill=tint or 0.08, edge=0)

    def arrow(self, *points: Point) -> None:
        self._arrows.append(list(points))

    def text(self, at: Point, text: str, size: int = TEXT_SIZE, anchor: str = "middle") -> None:
        self._texts.append((*at, text, round(size * self._scale), _TEXT_POSITIONS[anchor]))

    def draw(self, panels: Panels, place: Place = ((0, 1), (0, 1))) -> None:
        x = {"range": [0, self.width], "visible": False}
        panels.open(place, x=x, y={"range": [self.height, 0], "visible": False})
        for (fill, colour, edge), outline in self._boxes.items():
            line = {"color": colour, "width": edge, "simplify": False}
            look = {"mode": "lines", "line": line, "fill": "toself", "fillcolor": fill}
            panels.add("scatter", **_xy(outline), **look)
        if self._arrows:
            path = [point for arrow in self._arrows for point in (*arrow, _GAP)]
            sizes = [size for arrow in self._arrows for size in [0] * (len(arrow) - 1) + [10, 0]]
            heads = {"symbol": "arrow", "angleref": "previous", "size": sizes, "opacity": 1}
            look = {"line": {"color": GREY, "width": 1.5}, "marker": {**heads, "line_width": 0}}
            panels.add("scatter", **_xy(path), mode="lines+markers", cliponaxis=False, **look)
        xs, ys, texts, text_sizes, positions = zip(*self._texts, strict=True)
        words = {"text": texts, "textfont": {"size": text_sizes}, "textposition": positions}
        panels.add("scatter", x=xs, y=ys, mode="text", **words)

    def figure(self) -> go.Figure:
        self.draw(panels := Panels())
        return panels.figure(self.height, margin=NO_MARGIN)


def _xy(points: list[Point]) -> dict[str, np.ndarray]:
    return dict(zip("xy", np.array(points, dtype=np.float32).T, strict=True))


def _rounded(centre: Point, size: Point, radius: float = 5) -> list[Point]:
    quarter = np.linspace(0, np.pi / 2, 4)
    angles = np.concatenate([quarter + turn * np.pi / 2 for turn in range(4)])
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], len(quarter), axis=0)
    arcs = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    points = [(x, y) for x, y in centre + corners * (np.array(size) / 2 - radius) + arcs]
    return [*points, points[0]]


# For both axes of a heatmap, whose cells are blank where attention is 0.
OUTLINE = {"showline": True, "mirror": True, "linecolor": faded(GREY, 0.45)}


def feature_axis(count: int, *, named: bool) -> dict[str, Any]:
    return {"range": [count - 0.5, -0.5], "showticklabels": named, **column_ticks(count)}


def percents(attention: np.ndarray) -> np.ndarray:
    """(rows, features) → (features, rows), one byte a cell, and 0 only for an exact zero."""
    rounded = np.maximum((attention * 100).round(), attention > 0)
    return np.ascontiguousarray(rounded.T, dtype=np.uint8)


def tints(colour: str) -> list[tuple[float, str]]:
    # Steep at first, so that a small share does not pass for none.
    stops = ((0, 0), (0.01, 0.16), (0.25, 0.58), (0.6, 0.95), (1, 1))
    return [(stop, faded(colour, opacity)) for stop, opacity in stops]
