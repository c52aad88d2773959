"""The pictures and sentences of the lessons that train a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.drawing import TEXT_SIZE, Diagram, Panels, Place, Point, grid, spans
from tabnet_core.display.theme import BAD, BLUE, GOOD, GREEN, GREY, ORANGE, VIOLET, colour_of, faded
from tabnet_core.features.learn.compute import (
    TRUE_COLUMNS,
    Filling,
    Forming,
    LayerPass,
    Rivals,
)
from tabnet_core.words import counted, fixed_text

_PENGUIN_LABELS = {
    "bill_length_mm": "bill length",
    "bill_depth_mm": "bill depth",
    "flipper_length_mm": "flipper",
    "body_mass_g": "body mass",
}
LAYERS = ("Shared 1", "Shared 2", "Own 1", "Own 2")
PARTS = ("Mask", *LAYERS, "Split")
_SHARED = 2
_WIDTH, _STEP_WIDTH, _FIRST_STEP = 900, 232, 142
_SPINE, _SUM_LINE, _INPUT_LINE = 100, 22, 172


def layers_sentence(row: LayerPass, part: str) -> str:
    if part == "Mask":
        return (
            f"Step 1 keeps {np.count_nonzero(row.mask)} of this penguin's {len(row.mask)} columns, "
            "each scaled by its share of the mask."
        )
    if part == "Split":
        decision = row.decisions[0]
        return (
            f"ReLU keeps {np.count_nonzero(decision)} of the {len(decision)} values of d for the "
            "output. The other part, a, picks the next mask."
        )
    depth = LAYERS.index(part)
    gates = row.gates[depth]
    whose = "Every step uses these weights" if depth < _SHARED else "Only step 1 has these weights"
    return f"{whose}. Here the gates pass {gates.min():.0%} to {gates.max():.0%} of a value."


def layers_figure(
    row: LayerPass, columns: Sequence[str], part: str, narrow: bool = False
) -> go.Figure:
    """A phone has step 1 alone, and each line's name above its numbers."""
    lines, steps = _arithmetic(row, part), 1 if narrow else len(row.decisions)
    cell, left, top, pitch = ((46, 26), 23, 290, 54) if narrow else ((74, 30), 326, 262, 36)
    diagram = Diagram(368, top + pitch * len(lines) - 36, 0.87) if narrow else Diagram(_WIDTH, 440)
    _draw_network(diagram, steps, part)
    diagram.text((0, 214), f"<b>Step 1 · {part}</b>", 16, "start")
    for position, (name, values) in enumerate(lines):
        y = top + position * pitch
        label = ((0, y - 24), "start") if narrow else ((left - 48, y), "end")
        diagram.text(label[0], name, anchor=label[1])
        # a is the second half of the layer's output, so it stands under that half.
        skipped = row.decisions.shape[1] if name.startswith("<b>a") else 0
        diagram.cells((left + skipped * cell[0], y), values, cell, full=1.5)
    for position, name in enumerate(columns if part == "Mask" else []):
        head = _PENGUIN_LABELS.get(name, name).replace(" ", "<br>" if narrow else " ")
        diagram.text((left + position * cell[0], 240 if narrow else 232), head, 14)
    return diagram.figure()


def _arithmetic(row: LayerPass, part: str) -> list[tuple[str, np.ndarray]]:
    if part == "Mask":
        return [
            ("scores = attentive transformer(a)", row.scores),
            ("mask = sparsemax(prior × scores)", row.mask),
            ("one penguin's features", row.features),
            ("<b>h</b> = mask × features", row.masked),
        ]
    if part == "Split":
        d, a = np.split(row.states[-1], [row.decisions.shape[1]])
        return [
            ("h, from the last layer", row.states[-1]),
            ("<b>d</b>, its first part", d),
            ("ReLU(d), added to the output", row.decisions[0]),
            ("<b>a</b>, for the next mask", a),
        ]
    depth = LAYERS.index(part)
    value, gate, state = row.values[depth], row.gates[depth], row.states[depth]
    halves = [("value = first half of linear(h)", value), ("gate = sigmoid(second half)", gate)]
    if not depth:
        return [("h, the masked features", row.masked), *halves, ("<b>h</b> = value × gate", state)]
    return [
        ("h, from the layer before", row.states[depth - 1]),
        *halves,
        ("GLU = value × gate", value * gate),
        ("<b>h</b> = (h + GLU) × √0.5", state),
    ]


def _draw_network(diagram: Diagram, n_steps: int, part: str) -> None:
    diagram.box((52, _INPUT_LINE), (100, 28), "Features")
    diagram.arrow((52, _INPUT_LINE - 14), (52, _SPINE + 32))
    _draw_transformer(diagram, 52, part if part in LAYERS[:_SHARED] else "")
    diagram.arrow((100, _SPINE), (_FIRST_STEP - 11, _SPINE))
    diagram.text((112, _SPINE - 12), "<i>a</i>")
    for step in range(n_steps):
        # A shared layer is the same layer in every step, so it lights up in all of them.
        lit = part if step == 0 or part in LAYERS[:_SHARED] else ""
        _draw_step(diagram, step, lit, is_last=step == n_steps - 1)
    if n_steps == 1:
        return
    diagram.box((_WIDTH - 36, _SUM_LINE), (68, 28), "Output")
    shared, own = (f'<span style="color:{colour}">■</span>' for colour in (GREEN, VIOLET))
    legend = f"Feature transformer:  {shared} shared  {own} own layers"
    diagram.text((0, _SUM_LINE), legend, 14, "start")


def _draw_step(diagram: Diagram, step: int, lit: str, *, is_last: bool) -> None:
    left = _FIRST_STEP + step * _STEP_WIDTH
    mask, transformer, split = left + 16, left + 110, left + 188
    diagram.box((left + 99, _SPINE - 6), (226, 96), fill=0.06, edge=0)
    diagram.text((left - 8, _SPINE - 40), f"<b>Step {step + 1}</b>", anchor="start")
    _draw_part(diagram, (mask, _SPINE), (52, 40), "Mask", BLUE, lit == "Mask")
    _draw_transformer(diagram, transformer, lit)
    _draw_part(diagram, (split, _SPINE), (42, 40), "<i>d | a</i>", GREY, lit == "Split")
    diagram.arrow((mask + 26, _SPINE), (transformer - 49, _SPINE))
    diagram.arrow((transformer + 47, _SPINE), (split - 21, _SPINE))
    diagram.arrow((102, _INPUT_LINE), (mask, _INPUT_LINE), (mask, _SPINE + 22))
    diagram.arrow((split, _SPINE - 20), (split, _SUM_LINE + 14))
    diagram.text((split - 6, _SPINE - 40), "ReLU(<i>d</i>)", 14, "end")
    diagram.box((split, _SUM_LINE), (26, 26), "+")
    following = min(_WIDTH - 71, diagram.width) if is_last else split + _STEP_WIDTH - 14
    diagram.arrow((split + 13, _SUM_LINE), (following, _SUM_LINE))
    if not is_last:
        diagram.arrow((split + 21, _SPINE), (mask + _STEP_WIDTH - 27, _SPINE))


def _draw_transformer(diagram: Diagram, x: float, lit: str) -> None:
    for depth, layer in enumerate(LAYERS):
        colour = GREEN if depth < _SHARED else VIOLET
        _draw_part(diagram, (x + (depth - 1.5) * 24, _SPINE), (20, 52), "", colour, layer == lit)


def _draw_part(
    diagram: Diagram, centre: Point, size: Point, label: str, colour: str, is_lit: bool
) -> None:
    fill = (0.45 if label else 0.95) if is_lit else 0.14
    diagram.box(centre, size, label, colour=colour, fill=fill, edge=3 if is_lit else 1)


_SHOWN_ROWS, _ROWS_ON_A_PHONE, _CELL_HEIGHT = 7, 3, 48


def filling_sentence(filling: Filling) -> str:
    hidden = filling.hidden.sum()
    if not hidden:
        return "No cell is hidden. Move the slider, or click a cell."
    cells = counted(hidden, "hidden cell")
    return (
        f"In {len(filling.truth)} new penguins, TabNet gets {filling.close.sum()} of {cells} "
        f"close. Each column's typical value gets {filling.close_by_default.sum()}."
    )


def filling_figure(filling: Filling, narrow: bool = False) -> go.Figure:
    """A click gives a cell's flat position. On a phone the table is turned on its side."""
    columns = filling.truth.columns
    shape = (_ROWS_ON_A_PHONE if narrow else _SHOWN_ROWS, len(columns))
    across, down = (shape[0] + 1, shape[1]) if narrow else (shape[1], shape[0] + 1)
    diagram, width = Diagram(_WIDTH, down * _CELL_HEIGHT, 0.85 if narrow else 1), _WIDTH / across

    def centre(row: int, column: int) -> Point:
        x, y = (row + 1, column) if narrow else (column, row + 1)
        return (x + 0.5) * width, (y + 0.5) * _CELL_HEIGHT

    for column, name in enumerate(columns):
        diagram.text(centre(-1, column), f"<b>{_PENGUIN_LABELS.get(name, name)}</b>")
    size = (width - 5, _CELL_HEIGHT - 5)
    for key, cell in enumerate(np.ndindex(shape)):
        (x, y), truth = centre(*cell), _shown(filling.truth.iat[cell])
        if not filling.hidden[cell]:
            diagram.box((x, y), size, truth, fill=0.08, edge=0, key=key)
            continue
        colour, mark = (GOOD, "✓") if filling.close[cell] else (BAD, "✗")
        diagram.box((x, y), size, colour=colour, fill=0.2, edge=1.5, key=key)
        diagram.text((x, y - 8), f"<b>{_shown(filling.guesses.iat[cell])}</b> {mark}", 16)
        diagram.text((x, y + 11), f"truly {truth}", 13)
    return diagram.figure()


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}"


_FRAME_MILLISECONDS = 450
# For both axes of a mask, whose cells are blank where attention is 0.
_FRAMED = {"showline": True, "mirror": True, "linecolor": faded(GREY, 0.45)}
# A heatmap is an image, which goes blank between frames, and a bar for each cell takes seconds.
# So a mask is a stack of see-through shapes, by the least share they cover and their opacity.
_LAYERS = {0.0: 0.22, 0.2: 0.45, 0.45: 0.75}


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
        y = _feature_axis(features, named=position % across == 0)
        panels.open(place, titles[position], x=x | _FRAMED, y=y | _FRAMED)
        if position < pictures:
            for least, opacity in _LAYERS.items():
                shape = _outline(least < masks[-1, position].T)
                panels.add("scatter", **shape, **_filled(faded(BLUE, opacity)))
        else:
            panels.add("scatter", **_outline(forming.truth.T > 0), **_filled(GREEN))
    # The caption is a trace, so that a frame can change it without a new layout.
    unit = {"range": [0, 1], "visible": False}
    panels.open(((0, 1), (0, 0.07 * foot)), x=unit, y=unit)
    caption = [_caption(forming, choice, epoch, narrow) for epoch in range(epochs)]
    panels.add("scatter", x=[0.5], y=[0.5], mode="text", text=caption[-1:])
    height, below = (620, 110) if narrow else (430, 62)
    figure = panels.figure(height, margin={"b": below}, **_player(epochs, narrow))
    moving, frames = pictures * len(_LAYERS), []
    for epoch, text in enumerate(caption):
        shapes = [_outline(least < mask.T) for mask in masks[epoch] for least in _LAYERS]
        changes = {"traces": [*range(moving), moving + 1], "data": [*shapes, {"text": [text]}]}
        frames.append({"name": str(epoch + 1), **changes})
    figure.frames = frames
    return figure


def column_ticks(count: int) -> dict[str, Any]:
    names = [f"x{position + 1}" for position in range(count)]
    return {"tickvals": list(range(count)), "ticktext": names, "tickangle": 0}


def _feature_axis(count: int, *, named: bool) -> dict[str, Any]:
    return {"range": [count - 0.5, -0.5], "showticklabels": named, **column_ticks(count)}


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
    def animate(label: str, frames: Any, milliseconds: int) -> dict[str, Any]:
        options = {"mode": "immediate", "fromcurrent": True, "frame": {"duration": milliseconds}}
        return {"label": label, "method": "animate", "args": [frames, options | at_once]}

    at_once = {"transition": {"duration": 0}}
    below = {"y": 0, "yanchor": "top", "xanchor": "left", "bordercolor": BLUE}
    # Plotly turns a button near-white under the pointer, whatever the theme.
    look = {"font": {"color": BLUE, "size": TEXT_SIZE}, "showactive": False, "pad": {"t": 10}}
    buttons = [animate("Play", None, _FRAME_MILLISECONDS), animate("Pause", [None], 0)]
    menu = {"type": "buttons", "direction": "right", "x": 0, "buttons": buttons, **look}
    steps = [animate(str(epoch), [str(epoch)], 0) for epoch in range(1, epochs + 1)]
    slider = {"steps": steps, "active": epochs - 1, "currentvalue": {"visible": False}, **at_once}
    place = {"x": 0, "pad": {"t": 54}} if narrow else {"x": 0.17, "len": 0.83, "pad": {"t": 8}}
    colours = {"bgcolor": faded(BLUE, 0.55), "activebgcolor": BLUE, "tickcolor": GREY}
    return {
        "updatemenus": [{**menu, **below}],
        "sliders": [{**slider, **place, **colours, **below}],
    }


_RIVAL_ROWS = 50


def rivals_sentence(rivals: Rivals, choice: int) -> str:
    tabnet, san, information, relieff = (
        values[..., :TRUE_COLUMNS].sum(axis=-1)
        for values in (rivals.tabnet, rivals.san, rivals.mutual_information, rivals.relieff)
    )
    return (
        f"x1 and x2 get {tabnet[choice].mean():.0%} of TabNet's attention and "
        f"{san[choice].mean():.0%} of SAN's. Mutual information scores them "
        f"{fixed_text(information[choice])} in all, and ReliefF {fixed_text(relieff[choice])}."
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
        y = _feature_axis(features, named=key == "tabnet")
        panels.open(next(places), name, x=x | _FRAMED, y=y | _FRAMED)
        # Steep at first, so that a small share does not pass for none.
        stops = ((0, 0), (0.001, 0.16), (0.25, 0.58), (0.6, 0.95), (1, 1))
        colours = [(stop, faded(colour_of(key), opacity)) for stop, opacity in stops]
        look = {"colorscale": colours, "zmin": 0, "zmax": 1, "ygap": 2, "showscale": False}
        hover = "%{z:.1%} of this row's attention<extra></extra>"
        panels.add("heatmap", z=shown.T, hovertemplate=hover, **look)
    for key, (name, scores) in filters.items():
        # One scale for all the tables, so that a score can be seen to fall.
        x = {"range": [min(scores.min(), 0), 1.6 * scores.max()], "showticklabels": False}
        y = _feature_axis(features, named=narrow and key == "mutual_information")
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
    words = {"text": [f" {fixed_text(score)}" for score in scores], "textposition": "middle right"}
    panels.add("scatter", x=np.maximum(scores, 0), mode="text", **words)
