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
from tabnet_core.features.masks.compute import Branch
from tabnet_core.words import percent, rounded_text

Point = tuple[float, float]

# Upright lengths are in pixels, and sideways ones in shares of a tree's width.
_LINE, _PADDING, _GAP, _HEADER, _THICKEST = 17, 14, 8, 30, 56
_SPANS = {1: [(0.3, 0.7)], 2: [(0.05, 0.3), (0.5, 0.95)], 3: [(0, 0.16), (0.25, 0.57), (0.66, 1)]}
_INDENT = 0.06
_ACROSS, _DOWN = 118, 56  # characters that fit the width of a tree, in the least room that it gets
_CURVE = np.linspace(0, 1, 16)


@dataclass(frozen=True)
class Box:
    """All text is plain. A box without a prediction stands for the rows that are not followed."""

    key: str  # its parent's, and one more character
    share: float  # of all rows
    rule: str  # what sends rows here
    prediction: str = ""
    verb: str = ""  # "opens"
    names: Sequence[str] = ()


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
        rule = f"{branch.key}: {branch.rule}" if branch.rule else f"Path {branch.key}"
        prediction = prediction_text(target, branch.before)
        boxes.append(Box(branch.key, branch.share, rule, prediction, "opens", opened))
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


def _lines(box: Box, width: int, *, compact: bool) -> list[str]:
    """What a box says. No column's name is split over lines."""
    share = f"{percent(box.share)} of rows"
    if not box.prediction:
        return [f"<i>{share}: {box.rule}</i>"]
    rule = "All rows" if box.share == 1 else f"{box.rule} ({share})" if compact else box.rule
    wrapped = textwrap.wrap(shorten(rule, 3 * width), width, break_on_hyphens=False)
    lines, figure = [plain(line) for line in wrapped], f"<b>{plain(box.prediction)}</b>"
    if compact:
        lines.append(f"{figure} so far{'; ' * bool(box.verb)}{box.verb}")
        used = len(box.prediction) + len(box.verb) + 9
    else:
        figure = f'<span style="font-size:18px">{figure}</span> so far'
        lines += [figure + f" · {share}" * (box.share < 1), box.verb]
        used = len(box.verb)
    for place, name in enumerate(box.names, 1):
        text = shorten(name, width - 1) + "," * (place < len(box.names))
        if used + len(text) >= width:
            lines, used = [*lines, ""], -1
        lines[-1], used = f"{lines[-1]} <b>{plain(text)}</b>".lstrip(), used + len(text) + 1
    return lines


def _draw_across(canvas: "_Canvas", boxes: list[Box], root: Box, top: float) -> float:
    """Returns how far down it reaches."""
    spans = _SPANS[max(len(box.key) for box in boxes) + 1]
    for step, (left, _) in enumerate(spans, 1):
        canvas.write(left + 0.004, top + 8, f"<b>Step {step}</b>", 14)

    def place(box: Box, top: float) -> tuple[float, float]:
        """Draws it with all that follows it. Returns its middle, and its room's lower edge."""
        left, right = spans[len(box.key)]
        lines = _lines(box, round(_ACROSS * (right - left)), compact=False)
        height = _LINE * len(lines) + _PADDING * bool(box.prediction)
        children, middles, bottom = _children(boxes, box), [], top
        for child in children:
            middle, bottom = place(child, bottom)
            middles.append(middle)
        followed = middles[: sum(bool(child.prediction) for child in children)] or [0.0]
        middle = max((followed[0] + followed[-1]) / 2, top + height / 2)
        start = middle - _THICKEST * box.share / 2
        for child, end in zip(children, middles, strict=True):
            thickness = _THICKEST * child.share
            canvas.ribbon(child, (right, start + thickness / 2), (spans[len(child.key)][0], end))
            start += thickness
        canvas.box(box, (left, right), middle, height, lines, 13)
        return middle, max(bottom, middle + height / 2 + _GAP)

    return place(root, top + _HEADER - 6)[1]


def _draw_down(canvas: "_Canvas", boxes: list[Box], box: Box, top: float) -> float:
    """As an outline."""
    left = len(box.key) * _INDENT
    lines = _lines(box, round(_DOWN * (1 - left)), compact=True)
    height = _LINE * len(lines) + _PADDING * bool(box.prediction) - 4
    canvas.box(box, (left, 1), top + height / 2, height, lines, 12)
    bottom = top + height + _GAP - 2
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
        self._boxes: list[tuple[float, float, float, float, str, str]] = []
        self._texts: list[tuple[float, float, str, int]] = []

    def write(self, x: float, y: float, text: str, size: int) -> None:
        self._texts.append((self.left + self.scale * x, y, text, size))

    def box(
        self, box: Box, span: Point, middle: float, height: float, lines: list[str], size: int
    ) -> None:
        self.write(span[0] + 0.012, middle, "<br>".join(lines), size)
        if box.prediction:
            start, width = self.left + self.scale * span[0], self.scale * (span[1] - span[0])
            self._boxes.append((start, width, middle, height, _colour(box), box.key))

    def ribbon(self, box: Box, start: Point, end: Point) -> None:
        x = start[0] + (end[0] - start[0]) * _CURVE
        y = start[1] + (end[1] - start[1]) * (3 * _CURVE**2 - 2 * _CURVE**3)
        half = max(_THICKEST * box.share / 2, 1)
        line = {"width": 1, "color": faded(_colour(box), 0.35)}
        look = {"fill": "toself", "fillcolor": faded(_colour(box), 0.35), "line": line}
        self._line(np.r_[x, x[::-1]], np.r_[y - half, y[::-1] + half], look)

    def elbow(self, box: Box, start: Point, end: Point) -> None:
        line = {"color": faded(_colour(box), 0.5), "width": 1 + 8 * box.share, "shape": "vh"}
        self._line(*np.transpose([start, end]), {"line": line})

    def _line(self, x: Any, y: Any, look: dict[str, Any]) -> None:
        shape = {"x": self.left + self.scale * x, "y": y, "mode": "lines", "hoverinfo": "skip"}
        self._lines.append({"type": "scatter", **shape, **look})

    def traces(self) -> list[Any]:
        base, width, middle, height, colours, keys = zip(*self._boxes, strict=True)
        fills, edges = [faded(each, 0.1) for each in colours], {"color": colours, "width": 1.5}
        marker = {"color": fills, "line": edges, "cornerradius": 6}
        boxes = go.Bar(base=base, x=width, y=middle, width=height, orientation="h", marker=marker)
        boxes.update(customdata=keys, hoverinfo="none")
        x, y, texts, sizes = zip(*self._texts, strict=True)
        words = go.Scatter(x=x, y=y, text=texts, mode="text", hoverinfo="skip")
        words.update(textposition="middle right")
        return [*self._lines, boxes, words.update(textfont_size=sizes, cliponaxis=False)]
