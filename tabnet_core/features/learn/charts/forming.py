"""The training lesson: masks beside the true features, as an animation over the epochs.

Every epoch is a frame of the figure, so playing and scrubbing never wait for the server.
"""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREEN, GREY, faded
from tabnet_core.features.learn.charts.attention import OUTLINE, feature_axis, percents
from tabnet_core.features.learn.charts.look import TEXT_SIZE, Panels, grid
from tabnet_core.features.learn.forming import Forming

_FRAME_MILLISECONDS = 450
_HOVER = "%{z}% of this row's attention<extra></extra>"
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
            panels.add("heatmap", **hover, opacity=0, showscale=False, hovertemplate=_HOVER)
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
