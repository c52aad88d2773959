"""The lessons that need no training: a tree, sparsemax and the prior, with numbers set by hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
import scipy
import torch

from tabnet_core.display.drawing import (
    NO_MARGIN,
    Diagram,
    Panels,
    Place,
    grid,
    spans,
)
from tabnet_core.display.theme import BLUE, GREEN, GREY, ORANGE, PINK, category_colour, faded
from tabnet_core.features.learn.charts import column_ticks
from tabnet_core.nn.sparsemax import entmax15, mask_threshold, sparsemax
from tabnet_core.words import fixed_text, listed

# Whether each region lies above the threshold of x1, and of x2.
REGIONS = ((True, True), (False, True), (False, False), (True, False))


@dataclass(frozen=True)
class Tree:
    a: float  # the threshold of x1
    d: float  # the threshold of x2
    sharpness: float  # the paper's C


@dataclass(frozen=True)
class TreePass:
    """Every layer's values. Branch 0 looks at x1 and branch 1 at x2."""

    masks: np.ndarray  # (branches, 2)
    linear: np.ndarray  # (branches, 4, points)
    rectified: np.ndarray  # (branches, 4, points)
    total: np.ndarray  # (4, points): x1 above, x1 below, x2 above, x2 below
    probabilities: np.ndarray  # (regions, points)


def run_tree(tree: Tree, points: np.ndarray) -> TreePass:
    """`points` is (points, 2). Both columns get the same weights: the mask alone picks one."""
    c, masks = tree.sharpness, np.eye(2)
    weights = np.array([[c, -c, 0, 0], [0, 0, c, -c]])
    biases = np.array([[-c * tree.a, c * tree.a, -1, -1], [-1, -1, -c * tree.d, c * tree.d]])
    linear = weights[..., None] * (masks @ points.T)[:, None] + biases[..., None]
    total = linear.clip(min=0).sum(axis=0)
    # A region is scored by its two sides. A softmax over the four sides themselves would pick the
    # threshold that is farthest away, and so cut the plane along its diagonals.
    sides = np.array([[right, not right, top, not top] for right, top in REGIONS])
    return TreePass(
        masks, linear, linear.clip(min=0), total, scipy.special.softmax(sides @ total, axis=0)
    )


@dataclass(frozen=True)
class Selection:
    scores: np.ndarray
    masks: dict[str, np.ndarray]  # by "softmax", "entmax" and "sparsemax"
    thresholds: dict[str, float]  # the score at and below which a mask is 0; softmax has none


def select(scores: Sequence[float] | np.ndarray) -> Selection:
    values = torch.tensor(scores, dtype=torch.float64)
    sparse = {"entmax": entmax15(values), "sparsemax": sparsemax(values)}
    thresholds = {name: float(mask_threshold(values, mask, name)) for name, mask in sparse.items()}
    # A score that ties with a threshold gets 0, but for rounding.
    masks = {name: mask.numpy().round(12) for name, mask in sparse.items()}
    return Selection(values.numpy(), {"softmax": values.softmax(0).numpy(), **masks}, thresholds)


@dataclass(frozen=True)
class PriorPass:
    gamma: float
    scores: np.ndarray  # (steps, features), as are the next two
    priors: np.ndarray
    masks: np.ndarray
    thresholds: np.ndarray  # (steps,)

    @property
    def share_elsewhere(self) -> float:
        """How much of the later steps' attention goes to columns that the first left out."""
        return float(self.masks[1:, self.masks[0] == 0].sum(axis=1).mean())


def run_steps(scores: Sequence[float], gamma: float, n_steps: int = 3) -> PriorPass:
    priors, steps = [np.ones(len(scores))], []
    for _ in range(n_steps):
        steps.append(select(priors[-1] * scores))
        priors.append(priors[-1] * (gamma - steps[-1].masks["sparsemax"]))
    masks = np.array([step.masks["sparsemax"] for step in steps])
    thresholds = np.array([step.thresholds["sparsemax"] for step in steps])
    return PriorPass(gamma, np.tile(scores, (n_steps, 1)), np.array(priors[:-1]), masks, thresholds)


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
    probabilities = _at_point(tree).probabilities[:, 0]
    tied = np.flatnonzero(np.isclose(probabilities, probabilities.max()))
    where = (
        f"is in region {_NAMES[tied[0]]} with probability {probabilities.max():.2f}"
        if len(tied) == 1
        else f"lies on a threshold, so {len(tied)} regions tie"
    )
    sure = (_over_plane(tree).max(axis=0) >= _SURE).mean()
    return f"The marked point {where}. The network is {_SURE:.0%} sure on {sure:.0%} of the plane."


def tree_figure(tree: Tree, narrow: bool = False) -> go.Figure:
    panels, network = Panels(), _network(_at_point(tree), 0.75 if narrow else 1)
    network.draw(panels, ((0, 1), (0.53, 1)) if narrow else ((0, 0.56), (0, 1)))
    plane = ((0.14, 0.99), (0.07, 0.5)) if narrow else ((0.635, 0.99), (0.12, 0.97))
    _draw_plane(panels, tree, plane)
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
    for position, probability in enumerate(values.probabilities[:, 0]):
        centre, label = first + position * wide[0], f"<b>{_NAMES[position]}</b>  {probability:.2f}"
        diagram.text((centre, 252), _SIDES[position].replace("<", "&lt;"), 14)
        colour, fill = category_colour(position), round(0.08 + 0.5 * float(probability), 2)
        diagram.box((centre, 366), (wide[0] - 4, 30), label, colour=colour, fill=fill)
    return diagram


def _draw_plane(panels: Panels, tree: Tree, place: Place) -> None:
    axis = {"range": [-EXTENT, EXTENT], "dtick": 1}
    x, y = ({**axis, "title_text": name} for name in ("x1", "x2"))
    panels.open(place, x=x, y=y)
    for position, probabilities in enumerate(_over_plane(tree)):
        colour = category_colour(position)
        cells = {"x": _TICKS, "y": _TICKS, "z": (probabilities * 100).round().astype(np.uint8)}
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


TOP_SCORE = 3.0
_HOVER = "%{y:.4f}<extra></extra>"
_COLOURS = {"softmax": PINK, "entmax": GREEN, "sparsemax": BLUE}


def selection_sentence(selection: Selection) -> str:
    kept = {name: int((mask > 0).sum()) for name, mask in selection.masks.items()}
    return (
        f"Sparsemax keeps {kept['sparsemax']} of the {len(selection.scores)} columns, entmax "
        f"keeps {kept['entmax']} and softmax keeps {kept['softmax']}."
    )


def selection_figure(selection: Selection, narrow: bool = False) -> go.Figure:
    panels, masks = Panels(), selection.masks
    places = [(across, (0.0, 1.0)) for across in [(0, 0.31), *spans(3, 0.025, (0.34, 1))]]
    first, *others = [((0, 1), (0.66, 1)), *grid(3, 1, (0, 0.08), (0, 0.57))] if narrow else places
    # Entmax's threshold lies up to 2 below the best score.
    lowest = min(0.0, selection.thresholds["entmax"] - 0.3)
    y = {"range": [lowest, TOP_SCORE + 0.1], "showgrid": True, "dtick": 1}
    count = len(selection.scores)
    panels.open(first, "Scores", x=_column_axis(count, spare=2), y=y)
    _draw_cut_scores(panels, selection.scores, selection.thresholds["sparsemax"])
    for name, threshold in selection.thresholds.items():
        _draw_threshold(panels, count, threshold, _COLOURS[name], f"{name}<br> ")
    for place, (name, mask) in zip(others, masks.items(), strict=True):
        y = {"range": [0, 1.1], "showgrid": True, "showticklabels": False, "dtick": 0.25}
        panels.open(place, name.capitalize(), x=_column_axis(count), y=y)
        _draw_bars(panels, mask, _COLOURS[name])
    return panels.figure(760 if narrow else 370)


def _column_axis(count: int, spare: float = 0) -> dict[str, Any]:
    """`spare` leaves room on the right for a threshold's label, in bars."""
    return {"range": [-0.6, count - 0.4 + spare], **column_ticks(count)}


def _draw_bars(panels: Panels, heights: np.ndarray, colour: str) -> None:
    # Only an exact zero reads 0, since that is what the lessons are about.
    texts = [f"{h:.2f}" if h >= 0.005 else "&lt;.01" if h else "0" for h in heights]
    words = {"text": texts, "textposition": "outside", "constraintext": "none"}
    panels.add("bar", y=heights, marker={"color": colour}, hovertemplate=_HOVER, **words)


def _draw_cut_scores(panels: Panels, scores: np.ndarray, threshold: float) -> None:
    """Grey bars, coloured above the threshold: the coloured lengths are sparsemax's mask."""
    panels.add("bar", y=scores, marker={"color": faded(GREY, 0.45)}, hovertemplate=_HOVER)
    panels.add("bar", y=np.maximum(scores - threshold, 0), base=threshold, marker={"color": BLUE})


def _draw_threshold(panels: Panels, count: int, height: float, colour: str, name: str) -> None:
    words = {"text": ["", f" {name}{fixed_text(height)}"], "textposition": "middle right"}
    line = {"color": colour, "dash": "dash", "width": 2}
    ends = {"x": [-0.6, count - 0.4], "y": [height, height]}
    panels.add("scatter", mode="lines+text", line=line, **ends, **words)


def prior_sentence(steps: PriorPass) -> str:
    first = listed([f"x{column + 1}" for column in np.flatnonzero(steps.masks[0])])
    later = f"give {steps.share_elsewhere:.0%} of their attention to other columns"
    return (
        f"Step 1 looks at {first}. With γ = {steps.gamma:g}, the later steps "
        f"{later if steps.share_elsewhere else 'look at no other column'}."
    )


def prior_figure(steps: PriorPass, narrow: bool = False) -> go.Figure:
    panels, (n_steps, count) = Panels(), steps.masks.shape
    scaled = steps.priors * steps.scores
    for step, (across, up) in enumerate(grid(n_steps, 1 if narrow else n_steps, (0.025, 0.06))):
        bottom, middle, top = spans(3, 0.04 * (up[1] - up[0]), up)
        x = _column_axis(count, spare=0.9)
        bare, prior, named = x | {"showticklabels": False}, steps.priors[step], narrow or step == 0
        y = _y("Prior" * named, 1.35 * prior.max())
        panels.open((across, top), f"Step {step + 1}", x=bare, y=y)
        _draw_bars(panels, prior, ORANGE)
        y = _y("Prior × score" * named, 1.05 * scaled[step].max())
        panels.open((across, middle), x=bare, y=y)
        _draw_cut_scores(panels, scaled[step], steps.thresholds[step])
        _draw_threshold(panels, count, steps.thresholds[step], BLUE, "")
        panels.open((across, bottom), x=x, y=_y("Mask" * named, 1.1))
        _draw_bars(panels, steps.masks[step], BLUE)
    return panels.figure(1100 if narrow else 410)


def _y(title: str, highest: float) -> dict[str, object]:
    return {"range": [0, highest], "showticklabels": False, "zeroline": True, "title_text": title}
