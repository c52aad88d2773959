"""The training and methods lessons: attention by row, with features down the side."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREEN, GREY, ORANGE, colour_of, faded
from tabnet_core.features.learn.charts.drawing import (
    OUTLINE,
    TEXT_SIZE,
    Panels,
    Place,
    feature_axis,
    grid,
    number,
    percents,
    spans,
    tints,
)
from tabnet_core.features.learn.compute.trained import TRUE_COLUMNS, Forming, Rivals

_FRAME_MILLISECONDS = 450
_MASK_HOVER = "%{z}% of this row's attention<extra></extra>"
# A heatmap is an image, which goes blank between frames, and a bar for each cell takes seconds.
# So a mask is a stack of see-through shapes, by the least percent they cover and their opacity.
_LAYERS = {1: 0.22, 12: 0.27, 22: 0.36, 34: 0.48, 50: 0.75}


def forming_sentence(forming: Forming, choice: int) -> str:
    used, auc = forming.columns_used[:, -1], forming.auc[:, -1]
    sentence = f"In the end a step uses {used[choice]:.1f} columns a row, at AUC {auc[choice]:.2f}"
    if not forming.weights[choice]:
        return f"{sentence}, with nothing to push it towards fewer."
    return f"{sentence}. Without the penalty it uses {used[0]:.1f}, at AUC {auc[0]:.2f}."


def forming_figure(forming: Forming, choice: int, narrow: bool = False) -> go.Figure:
    """Every epoch is a frame, so playing and scrubbing never wait for the server."""
    masks = forming.masks[choice]
    epochs, pictures, _, features = masks.shape
    titles = [*(f"Step {step}" for step in range(1, pictures)), "Aggregate", "True features"]
    switch = int((forming.truth == forming.truth[0]).all(axis=1).sum())
    halves = [switch / 2, (switch + len(forming.truth)) / 2]
    x: dict[str, Any] = {"tickvals": halves, "ticktext": ["x11&lt;0", "x11>0"], "tickangle": 0}
    x["range"] = [-0.5, len(forming.truth) - 0.5]
    panels, across, foot = Panels(), 3 if narrow else len(titles), 0.85 if narrow else 1
    for position, place in enumerate(grid(len(titles), across, (0.018, 0.13), (0.19 * foot, 1))):
        y = feature_axis(features, named=position % across == 0)
        panels.open(place, titles[position], x=x | OUTLINE, y=y | OUTLINE)
        if position < pictures:
            *shapes, hover = _mask_traces(masks[-1, position])
            for shape, opacity in zip(shapes, _LAYERS.values(), strict=True):
                panels.add("scatter", **shape, **_filled(faded(BLUE, opacity)))
            panels.add("heatmap", **hover, opacity=0, showscale=False, hovertemplate=_MASK_HOVER)
        else:
            panels.add("scatter", **_outline(forming.truth.T > 0), **_filled(GREEN))
    # The caption is a trace, so that a frame can change it without a new layout.
    unit = {"range": [0, 1], "visible": False}
    panels.open(((0, 1), (0, 0.07 * foot)), x=unit, y=unit)
    caption = [_caption(forming, choice, epoch, narrow) for epoch in range(epochs)]
    panels.add("scatter", x=[0.5], y=[0.5], mode="text", text=caption[-1:])
    height, below = (620, 110) if narrow else (430, 62)
    figure = panels.figure(height, margin={"b": below}, **_player(epochs, narrow))
    moving = pictures * (len(_LAYERS) + 1)
    figure.frames = [
        {
            "name": str(epoch + 1),
            "traces": [*range(moving), moving + 1],
            "data": [
                *(trace for mask in masks[epoch] for trace in _mask_traces(mask)),
                {"type": "scatter", "text": [caption[epoch]]},
            ],
        }
        for epoch in range(epochs)
    ]
    return figure


def _mask_traces(attention: np.ndarray) -> list[dict[str, Any]]:
    """The data of each layer, and of an unseen heatmap that answers the pointer."""
    shares = percents(attention)
    return [*(_outline(shares >= least) for least in _LAYERS), {"type": "heatmap", "z": shares}]


def _outline(covered: np.ndarray) -> dict[str, Any]:
    """One stepped line around the true cells of (features, rows), a feature at a time."""
    rises = np.diff(covered.astype(np.int8), prepend=0, append=0)
    # Each feature begins at the left edge, so that the way there encloses nothing.
    features, corners = np.insert(rises, 0, -1, axis=1).nonzero()
    edges = np.maximum(corners - 1, 0)
    is_top = (corners > 0) & (rises[features, edges] > 0)
    x, y = np.append(edges, 0) - 0.5, features + np.where(is_top, -0.45, 0.45)
    return {"x": x.astype(np.float32), "y": np.append(y, y[-1]).astype(np.float32)}


def _filled(colour: str) -> dict[str, Any]:
    line = {"shape": "hv", "width": 0, "simplify": False}
    return {"mode": "lines", "line": line, "fill": "toself", "fillcolor": colour}


def _caption(forming: Forming, choice: int, epoch: int, narrow: bool) -> str:
    at, gap = (choice, epoch), "<br>" if narrow else "  ·  "
    return (
        f"<b>Epoch {epoch + 1}</b>  ·  {forming.on_truth[at]:.0%} of attention is on true "
        f"features{gap}{forming.columns_used[at]:.1f} columns a step  ·  AUC {forming.auc[at]:.2f}"
    )


def _player(epochs: int, narrow: bool) -> dict[str, Any]:
    at_once = {"transition": {"duration": 0}}

    def animate(label: str, frames: Any, milliseconds: int) -> dict[str, Any]:
        frame = {"duration": milliseconds, "redraw": True}
        options = {"mode": "immediate", "fromcurrent": True, "frame": frame, **at_once}
        return {"label": label, "method": "animate", "args": [frames, options]}

    below = {"y": 0, "yanchor": "top", "xanchor": "left"}
    buttons = {
        **below,
        "type": "buttons",
        "direction": "right",
        "x": 0,
        "pad": {"t": 10},
        "showactive": False,
        "bordercolor": BLUE,
        # Plotly turns a button near-white under the pointer, whatever the theme.
        "font": {"color": BLUE, "size": TEXT_SIZE},
        "buttons": [animate("Play", None, _FRAME_MILLISECONDS), animate("Pause", [None], 0)],
    }
    slider = {
        **below,
        "x": 0 if narrow else 0.17,
        "len": 1 if narrow else 0.83,
        "pad": {"t": 54 if narrow else 8},
        "active": epochs - 1,
        "currentvalue": {"visible": False},
        "bgcolor": faded(BLUE, 0.55),
        "activebgcolor": BLUE,
        "bordercolor": BLUE,
        "tickcolor": GREY,
        **at_once,
        "steps": [animate(str(epoch), [str(epoch)], 0) for epoch in range(1, epochs + 1)],
    }
    return {"updatemenus": [buttons], "sliders": [slider]}


_RIVAL_ROWS = 50


def rivals_sentence(rivals: Rivals, choice: int) -> str:
    tabnet, san, information, relieff = (
        values[..., :TRUE_COLUMNS].sum(axis=-1)
        for values in (rivals.tabnet, rivals.san, rivals.mutual_information, rivals.relieff)
    )
    return (
        f"x1 and x2 get {tabnet[choice].mean():.0%} of TabNet's attention and "
        f"{san[choice].mean():.0%} of SAN's. Mutual information scores them "
        f"{number(information[choice])} in all, and ReliefF {number(relieff[choice])}."
    )


def rivals_figure(rivals: Rivals, choice: int, narrow: bool = False) -> go.Figure:
    panels, features = Panels(), rivals.points.shape[1]
    beside = [(across, (0.0, 1.0)) for across in [(0, 0.3), *spans(4, 0.018, (0.36, 1))]]
    places = iter([((0, 1), (0.68, 1)), *grid(4, 2, (0.04, 0.1), (0, 0.56))] if narrow else beside)
    _draw_table(panels, next(places), rivals.points, rivals.classes[choice])
    networks = {"tabnet": ("TabNet", rivals.tabnet), "san": ("SAN", rivals.san)}
    filters = {
        "mutual_information": ("Mutual information", rivals.mutual_information),
        "relieff": ("ReliefF", rivals.relieff),
    }
    for key, (name, attention) in networks.items():
        shown = attention[choice, :_RIVAL_ROWS]
        zeros = f"{_RIVAL_ROWS} rows<br>{(shown == 0).mean():.0%} exactly 0"
        x = {"showticklabels": False, "title_text": zeros}
        y = feature_axis(features, named=key == "tabnet")
        panels.open(next(places), name, x=x | OUTLINE, y=y | OUTLINE)
        look = {"colorscale": tints(colour_of(key)), "zmin": 0, "zmax": 100, "ygap": 2}
        hover = "%{z}% of this row's attention<extra></extra>"
        panels.add("heatmap", z=percents(shown), showscale=False, hovertemplate=hover, **look)
    for key, (name, scores) in filters.items():
        # One scale for all the tables, so that a score can be seen to fall.
        x = {"range": [min(scores.min(), 0), 1.6 * scores.max()], "showticklabels": False}
        y = feature_axis(features, named=narrow and key == "mutual_information")
        panels.open(next(places), name, x=x | {"zeroline": True}, y=y)
        _draw_scores(panels, scores[choice], colour_of(key))
    return panels.figure(800 if narrow else 370)


def _draw_table(panels: Panels, place: Place, points: np.ndarray, classes: np.ndarray) -> None:
    axis = {"range": [-1.05, 1.05], "dtick": 1, "zeroline": True}
    x, y = ({**axis, "title_text": name} for name in ("x1", "x2"))
    panels.open(place, "The two classes", x=x, y=y)
    for label, (colour, symbol) in enumerate([(GREY, "x"), (ORANGE, "circle")]):
        x1, x2 = points[classes == label, :TRUE_COLUMNS].T
        marker = {"color": colour, "symbol": symbol, "size": 8, "opacity": 0.85}
        panels.add("scatter", x=x1, y=x2, mode="markers", marker=marker)


def _draw_scores(panels: Panels, scores: np.ndarray, colour: str) -> None:
    hover = "%{x:.4f}<extra></extra>"
    panels.add("bar", x=scores, orientation="h", marker={"color": colour}, hovertemplate=hover)
    # Apart from the bars, whose own labels would go to the left of a score just under zero.
    words = {"text": [f" {number(score)}" for score in scores], "textposition": "middle right"}
    panels.add("scatter", x=np.maximum(scores, 0), mode="text", **words)
