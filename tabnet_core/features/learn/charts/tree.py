"""The tree lesson: one point's way through the network, beside the regions of the whole plane."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, category_colour, faded
from tabnet_core.features.learn.charts.diagram import NO_MARGIN, Diagram
from tabnet_core.features.learn.charts.look import Panels, Place, number
from tabnet_core.features.learn.tree import REGIONS, Tree, TreePass, run_tree

POINT = (1.0, 0.6)
EXTENT = 2.0
_TICKS = np.linspace(-EXTENT, EXTENT, 101)
_SURE = 0.9
_NAMES = ("I", "II", "III", "IV")
_SIDES = ("x1 > a", "x1 < a", "x2 > d", "x2 < d")
_CELL = (51, 28)
_BRANCHES, _MIDDLE = (196, 418), 307


def _at_point(tree: Tree) -> TreePass:
    return run_tree(tree, np.array([POINT]))


def _over_plane(tree: Tree) -> np.ndarray:
    """Probabilities as (regions, x2, x1)."""
    points = np.stack(np.meshgrid(_TICKS, _TICKS), axis=-1)
    return run_tree(tree, points.reshape(-1, 2)).probabilities.reshape(-1, *points.shape[:2])


def tree_sentence(tree: Tree) -> str:
    chances = _at_point(tree).probabilities[:, 0]
    tied = np.flatnonzero(np.isclose(chances, chances.max()))
    where = (
        f"is in region {_NAMES[tied[0]]} with probability {chances.max():.2f}"
        if len(tied) == 1
        else f"lies on a threshold, so {len(tied)} regions tie"
    )
    sure = (_over_plane(tree).max(axis=0) >= _SURE).mean()
    return f"The marked point {where}. The network is {_SURE:.0%} sure on {sure:.0%} of the plane."


def tree_figure(tree: Tree, narrow: bool = False) -> go.Figure:
    panels, network = Panels(), _network(_at_point(tree), 0.75 if narrow else 1)
    network.draw(panels, ((0, 1), (0.53, 1)) if narrow else ((0, 0.56), (0, 1)))
    _draw_plane(
        panels, tree, ((0.14, 0.99), (0.07, 0.5)) if narrow else ((0.635, 0.99), (0.12, 0.97))
    )
    return panels.figure(680 if narrow else network.height, margin=NO_MARGIN)


def _network(values: TreePass, scale: float) -> Diagram:
    diagram = Diagram(524, 390, scale)
    rows = {"Input": 18, "Mask": 78, "Linear": 138, "ReLU": 198, "Sum": 278, "Output": 366}
    for name, y in rows.items():
        diagram.text((0, y), f"<b>{name}</b>", anchor="start")
    diagram.box((_MIDDLE, 18), (204, 28), f"x1 = {POINT[0]},   x2 = {POINT[1]}")
    for branch, x in enumerate(_BRANCHES):
        inner = _MIDDLE + (2 * branch - 1) * 102
        kept = ", ".join(f"{entry:g}" for entry in values.masks[branch])
        diagram.box((x, 78), (204, 28), f"× ({kept}) keeps x{branch + 1}")
        for y, layer in ((138, values.linear), (198, values.rectified)):
            diagram.cells((x - 1.5 * _CELL[0], y), layer[branch, :, 0], _CELL, full=6)
        diagram.arrow(((inner + _MIDDLE) / 2, 32), (x, 62))
        diagram.arrow((x, 92), (x, 122))
        diagram.arrow((x, 152), (x, 182))
        diagram.arrow((x, 212), ((inner + _MIDDLE) / 2, 240))
    wide = (76, 28)
    first = _MIDDLE - 1.5 * wide[0]
    diagram.cells((first, 278), values.total[:, 0], wide, full=6)
    diagram.arrow((_MIDDLE, 294), (_MIDDLE, 348))
    diagram.text((_MIDDLE + 8, 320), "add two sides, then softmax", 14, "start")
    for position, chance in enumerate(values.probabilities[:, 0]):
        centre, label = first + position * wide[0], f"<b>{_NAMES[position]}</b>  {number(chance)}"
        diagram.text((centre, 252), _SIDES[position].replace("<", "&lt;"), 14)
        colour, fill = category_colour(position), round(0.08 + 0.5 * float(chance), 2)
        diagram.box((centre, 366), (wide[0] - 4, 30), label, colour=colour, fill=fill)
    return diagram


def _draw_plane(panels: Panels, tree: Tree, place: Place) -> None:
    axis = {"range": [-EXTENT, EXTENT], "dtick": 1}
    x, y = ({**axis, "title_text": name} for name in ("x1", "x2"))
    panels.open(place, x=x, y=y)
    for position, chances in enumerate(_over_plane(tree)):
        colour = category_colour(position)
        cells = {"x": _TICKS, "y": _TICKS, "z": (chances * 100).round().astype(np.uint8)}
        scale = {"colorscale": [faded(colour, 0), faded(colour, 0.6)], "zmin": 0, "zmax": 100}
        panels.add("heatmap", zsmooth="fast", showscale=False, **cells, **scale)
    panels.add(
        "scatter",
        x=[tree.a, tree.a, None, -EXTENT, EXTENT],
        y=[-EXTENT, EXTENT, None, tree.d, tree.d],
        mode="lines+text",
        text=["<i>a</i> ", "", "", " <i>d</i>", ""],
        textposition=["top left"] * 3 + ["top right"] * 2,
        textfont={"size": 18},
        line={"color": GREY, "dash": "dot", "width": 2},
    )
    x1, x2 = np.vstack([(2 * np.array(REGIONS) - 1) * (EXTENT - 0.2), POINT]).T
    marks = [*(f"<b>{name}</b>" for name in _NAMES), "●"]
    panels.add("scatter", x=x1, y=x2, mode="text", text=marks, textfont={"size": 20})
