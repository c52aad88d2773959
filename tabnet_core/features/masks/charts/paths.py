"""Rows flowing through a tree of boxes: TabNet's paths, or a decision tree's."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.target import Target
from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import GREY, category_colour, faded, styled
from tabnet_core.features.masks.compute.paths import Branch
from tabnet_core.words import percent, rounded_text

# Upright lengths are in pixels, and sideways ones in shares of a tree's width.
_LINE, _PADDING, _GAP, _HEADER, _THICKEST = 17, 14, 9, 30, 52
_COLUMNS = {
    1: [(0.3, 0.7)],
    2: [(0.04, 0.27), (0.62, 0.96)],
    3: [(0, 0.15), (0.36, 0.57), (0.78, 1)],
}
_BEND, _INDENT = 0.055, 0.07
_CURVE = np.linspace(0, 1, 12)


@dataclass(frozen=True)
class Box:
    """All text is plain. A box without a prediction stands for the rows that are not followed."""

    key: str  # its parent's, and one more character
    share: float  # of all rows
    rule: str  # what sends rows here
    prediction: str = ""
    verb: str = ""  # "opens"
    names: Sequence[str] = ()
    hover: str = ""


def prediction_text(target: Target, outputs: np.ndarray) -> str:
    """The value, the probability of the class sought or, of many classes, the likeliest."""
    if len(outputs) > 2:
        return f"{shorten(target.labels[outputs.argmax()], 16)} {percent(outputs.max())}"
    return percent(outputs[target.sought]) if target.classes else rounded_text(outputs[0])


def path_boxes(paths: list[Branch], names: list[str], target: Target) -> list[Box]:
    boxes = []
    for branch in paths:
        opened = [names[column] for column in branch.columns]
        opened = opened if len(opened) <= 3 else [f"the other {len(opened)} columns"]
        shown = branch.before.argmax() if len(branch.before) > 2 else target.sought
        low, high = map(percent if target.classes else rounded_text, branch.after[:, shown])
        spread = f"{low} to {high}"
        prediction = prediction_text(target, branch.before)
        # Where no rows part, every box has the same mean, and only their spread tells anything.
        if branch.share == 1 and branch.key and len(branch.before) <= 2:
            prediction = f"{prediction}, then {spread}"
        hover = f"After this step, most of these rows lie from {spread}"
        rule = f"{branch.key}: {branch.rule}" if branch.rule else branch.key * (branch.share < 1)
        boxes.append(Box(branch.key, branch.share, rule, prediction, "opens", opened, hover))
    for box in boxes[:]:
        followed = [other.share for other in _children(boxes, box)]
        if followed and box.share - sum(followed) >= 0.005:
            boxes.append(Box(f"{box.key}-", box.share - sum(followed), "rarer choices"))
    return boxes


def flow_chart(trees: Mapping[str, list[Box]], narrow: bool = False) -> go.Figure:
    """Trees by title. One runs from left to right; on a phone, or among several, it runs down.

    A box's key is the `customdata` of its bar.
    """
    canvas, across = _Canvas(), 1 if narrow else len(trees)
    top = height = 0.0
    for place, (title, boxes) in enumerate(trees.items()):
        canvas.left, canvas.scale = place % across / across, 1 / across - 0.03 * (across > 1)
        canvas.write(0, top + 10, f"<b>{plain(shorten(title, 52 if narrow else 110))}</b>", 14)
        draw = _draw_down if narrow or len(trees) > 1 else _draw_across
        height = max(height, draw(canvas, boxes, boxes[0], top + _HEADER))
        top = (height + _GAP) * narrow
    hidden = {"visible": False, "fixedrange": True}
    return styled(
        go.Figure(canvas.traces()),
        height=round(height) + 4,
        margin={"l": 2, "r": 2, "t": 2, "b": 2},
        xaxis=hidden | {"range": [-0.002, 1.002]},
        yaxis=hidden | {"range": [height, 0]},
        showlegend=False,
        hovermode="closest",
        dragmode=False,
    )


def _children(boxes: list[Box], parent: Box) -> list[Box]:
    return [box for box in boxes if box.key and box.key[:-1] == parent.key]


def _colour(box: Box) -> str:
    """That of its branch at step 2, as in the strip above the heatmaps."""
    return category_colour(ord(box.key[0]) - ord("A")) if box.key and box.prediction else GREY


def _wrapped(text: str, width: int) -> list[str]:
    return [plain(line) for line in textwrap.wrap(shorten(text, 3 * width), width)]


def _opens(box: Box, width: int, start: str = "") -> list[str]:
    """The names are bold, and none is split over lines."""
    start = "; ".join(filter(None, [start, box.verb]))
    lines, used = [plain(start)], len(start)
    for place, name in enumerate(box.names, 1):
        text = shorten(name, width - 1) + "," * (place < len(box.names))
        if used + len(text) >= width:
            lines, used = [*lines, ""], -1
        lines[-1], used = f"{lines[-1]} <b>{plain(text)}</b>".lstrip(), used + len(text) + 1
    return lines


def _draw_across(canvas: "_Canvas", boxes: list[Box], root: Box, top: float) -> float:
    """Returns how far down it reaches."""
    spans = _COLUMNS[max(len(box.key) for box in boxes) + 1]
    for step, (left, right) in enumerate(spans, 1):
        canvas.write((left + right) / 2, top + 8, f"Step {step}", 14, "center")

    def place(box: Box, top: float) -> tuple[float, float]:
        """Draws it with all that follows it. Returns its middle, and the room's lower edge."""
        (left, right), share = spans[len(box.key)], f"{percent(box.share)} of rows"
        label = [*_wrapped(box.rule, 27), f"<i>{share}</i>"]
        lines = _opens(box, round(135 * (right - left)))
        height = _PADDING + _LINE * (len(lines) + 1) + 3
        room = max(height, _LINE * len(label), _THICKEST * box.share) if box.prediction else _LINE
        children, middles, bottom = _children(boxes, box), [], top
        for child in children:
            middle, bottom = place(child, bottom)
            middles.append(middle)
        middle = max((middles[0] + middles[-1]) / 2 if children else 0, top + room / 2)
        start = middle - _THICKEST * box.share / 2
        for child, end in zip(children, middles, strict=True):
            thickness = _THICKEST * child.share
            canvas.ribbon(child, (right, start + thickness / 2), (spans[len(child.key)][0], end))
            start += thickness
        if not box.prediction:
            canvas.write(left + 0.005, middle, f"<i>{share}: {box.rule}</i>", 12)
            return middle, top + room + _GAP
        canvas.box(box, left, right, middle, height)
        text = "<br>".join([f"<b>{plain(box.prediction)}</b>", *lines])
        canvas.write((left + right) / 2, middle, text, 13, "center")
        if box.key:
            canvas.write(left - 0.008, middle, "<br>".join(label), 12, "left")
        return middle, max(bottom, middle + room / 2 + _GAP)

    return place(root, top + _HEADER - 6)[1]


def _draw_down(canvas: "_Canvas", boxes: list[Box], box: Box, top: float) -> float:
    """As an outline, with each rule inside its box."""
    left, share = len(box.key) * _INDENT, f"{percent(box.share)} of rows"
    lines = [f"<i>{share}: {box.rule}</i>"]
    if box.prediction:
        width = round(52 * (1 - left))
        head = f"{box.rule} ({share})" if box.rule else "All rows"
        lines = [*_wrapped(head, width), *_opens(box, width, f"{box.prediction} so far")]
    height = _LINE * len(lines) + _PADDING * bool(box.prediction) - 4
    if box.prediction:
        canvas.box(box, left, 1, top + height / 2, height)
    canvas.write(left + 0.02, top + height / 2, "<br>".join(lines), 12)
    bottom = top + height + _GAP - 3
    for child in _children(boxes, box):
        ends = (left + _INDENT / 2, top + height), (left + _INDENT, bottom + _LINE / 2)
        canvas.elbow(child, *ends)
        bottom = _draw_down(canvas, boxes, child, bottom)
    return bottom


class _Canvas:
    """Everything is a trace, so that its text follows the theme."""

    def __init__(self) -> None:
        self.left, self.scale = 0.0, 1.0  # of the tree being drawn
        self._lines: list[dict[str, Any]] = []
        self._boxes: list[tuple[float, float, float, float, str, str, str]] = []
        self._texts: list[tuple[float, float, str, int, str]] = []

    def write(self, x: float, y: float, text: str, size: int, side: str = "right") -> None:
        self._texts.append((self.left + self.scale * x, y, text, size, f"middle {side}"))

    def box(self, box: Box, left: float, right: float, middle: float, height: float) -> None:
        start, width = self.left + self.scale * left, self.scale * (right - left)
        self._boxes.append((start, width, middle, height, _colour(box), box.key, plain(box.hover)))

    def ribbon(self, box: Box, start: tuple[float, float], end: tuple[float, float]) -> None:
        """It bends early, and then runs level under the rule."""
        x = np.append(start[0] + _BEND * _CURVE, end[0])
        y = np.append(start[1] + (end[1] - start[1]) * (3 * _CURVE**2 - 2 * _CURVE**3), end[1])
        half = max(_THICKEST * box.share / 2, 1)
        look = {"fill": "toself", "fillcolor": faded(_colour(box), 0.22), "line": {"width": 0}}
        self._line(np.r_[x, x[::-1]], np.r_[y - half, y[::-1] + half], look)

    def elbow(self, box: Box, start: tuple[float, float], end: tuple[float, float]) -> None:
        line = {"color": faded(_colour(box), 0.5), "width": 1 + 8 * box.share, "shape": "vh"}
        self._line(*np.transpose([start, end]), {"line": line})

    def _line(self, x: Any, y: Any, look: dict[str, Any]) -> None:
        shape = {"x": self.left + self.scale * x, "y": y, "mode": "lines", "hoverinfo": "skip"}
        self._lines.append({"type": "scatter", **shape, **look})

    def traces(self) -> list[Any]:
        base, width, middle, height, colours, keys, hovers = zip(*self._boxes, strict=True)
        fills, edges = [faded(each, 0.1) for each in colours], {"color": colours, "width": 1.5}
        marker = {"color": fills, "line": edges, "cornerradius": 6}
        boxes = go.Bar(base=base, x=width, y=middle, width=height, orientation="h", marker=marker)
        boxes.update(customdata=keys, hovertext=hovers, hoverinfo="text" if any(hovers) else "skip")
        x, y, texts, sizes, sides = zip(*self._texts, strict=True)
        words = go.Scatter(x=x, y=y, text=texts, mode="text", textposition=sides, hoverinfo="skip")
        return [*self._lines, boxes, words.update(textfont_size=sizes, cliponaxis=False)]
