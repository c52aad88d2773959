"""The training lesson: masks beside the true features, as an animation over the epochs.

Every epoch is a frame of the figure, so playing and scrubbing never wait for the server.
"""

from typing import Any

import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, GREEN, GREY, faded
from tabnet_core.features.learn.charts.attention import (
    OUTLINE,
    attention_cells,
    feature_axis,
    percents,
)
from tabnet_core.features.learn.charts.look import TEXT_SIZE, Panels, spans
from tabnet_core.features.learn.forming import Forming

_FRAME_MILLISECONDS = 450


def forming_sentence(forming: Forming, choice: int) -> str:
    used, auc = forming.columns_used[:, -1], forming.auc[:, -1]
    sentence = f"In the end a step uses {used[choice]:.1f} columns a row, at AUC {auc[choice]:.2f}"
    if not forming.weights[choice]:
        return f"{sentence}, with nothing to push it towards fewer."
    return f"{sentence}. Without the penalty it uses {used[0]:.1f}, at AUC {auc[0]:.2f}."


def forming_figure(forming: Forming, choice: int) -> go.Figure:
    masks = forming.masks[choice]
    epochs, pictures, _, features = masks.shape
    titles = [*(f"Step {step}" for step in range(1, pictures)), "Aggregate", "True features"]
    switch = int((forming.truth == forming.truth[0]).all(axis=1).sum())
    halves = [switch / 2, (switch + len(forming.truth)) / 2]
    x = {"tickvals": halves, "ticktext": ["x11 &lt; 0", "x11 > 0"], "tickangle": 0}
    cells = [attention_cells(mask) for mask in masks[-1]]
    no_hover = {"hovertemplate": None, "hoverinfo": "skip"}
    cells.append(attention_cells(forming.truth, GREEN) | no_hover)
    panels = Panels()
    for position, across in enumerate(spans(len(titles), 0.018)):
        y = feature_axis(features, named=position == 0)
        panels.open(across, (0.19, 1), f"<b>{titles[position]}</b>", x=x | OUTLINE, y=y | OUTLINE)
        panels.add("heatmap", **cells[position])
    # The caption is a trace, so that a frame can change it without a new layout.
    unit = {"range": [0, 1], "visible": False}
    panels.open((0, 1), (0, 0.07), x=unit, y=unit)
    caption = [_caption(forming, choice, epoch) for epoch in range(epochs)]
    panels.add("scatter", x=[0.5], y=[0.5], mode="text", text=caption[-1:], hoverinfo="skip")
    figure = panels.figure(430, margin={"b": 62}, **_player(epochs))
    figure.frames = [
        {
            "name": str(epoch + 1),
            "traces": [*range(pictures), len(titles)],
            "data": [
                *({"type": "heatmap", "z": percents(mask)} for mask in masks[epoch]),
                {"type": "scatter", "text": [caption[epoch]]},
            ],
        }
        for epoch in range(epochs)
    ]
    return figure


def _caption(forming: Forming, choice: int, epoch: int) -> str:
    at = (choice, epoch)
    return (
        f"<b>Epoch {epoch + 1}</b>  ·  {forming.on_truth[at]:.0%} of the attention is on true "
        f"features  ·  {forming.columns_used[at]:.1f} columns a step  ·  AUC {forming.auc[at]:.2f}"
    )


def _player(epochs: int) -> dict[str, Any]:
    def animate(label: str, frames: Any, milliseconds: int) -> dict[str, Any]:
        timing = {
            "frame": {"duration": milliseconds, "redraw": True},
            "transition": {"duration": 0},
        }
        options = {"mode": "immediate", "fromcurrent": True, **timing}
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
        "x": 0.17,
        "len": 0.83,
        "pad": {"t": 8},
        "active": epochs - 1,
        "currentvalue": {"visible": False},
        "bgcolor": faded(BLUE, 0.55),
        "activebgcolor": BLUE,
        "bordercolor": BLUE,
        "tickcolor": GREY,
        "transition": {"duration": 0},
        "steps": [animate(str(epoch), [str(epoch)], 0) for epoch in range(1, epochs + 1)],
    }
    return {"updatemenus": [buttons], "sliders": [slider]}
