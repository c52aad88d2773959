"""Boxes, arrows and rows of numbers, drawn as Plotly traces so that they follow the theme."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, NEGATIVE, POSITIVE, faded
from tabnet_core.features.learn.charts.look import TEXT_SIZE, Panels, Place, number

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
