"""One decision step, move by move, and the prediction as the steps build it up."""

from collections.abc import Collection
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import BLUE, GREY, ORANGE, VIOLET, faded
from tabnet_core.features.one_row.charts.panels import (
    bars,
    cell_labels,
    on_panel,
    padded_range,
    side_by_side,
)
from tabnet_core.features.one_row.charts.waterfall import running_total, total_axis
from tabnet_core.features.one_row.explanation import Explained, Steps
from tabnet_core.features.one_row.sentences import (
    CONTRIBUTING,
    CUTTING,
    MASKING,
    MOVES,
    PASSING_ON,
    SCORING,
    figure,
)

_MOST_COLUMNS = 14
_NOT_YET = 0.16  # the opacity of what a later move computes


def step_columns(steps: Steps) -> np.ndarray:
    """The same columns in the same order for every step, so that a prior can be followed."""
    worth = np.lexsort((-steps.products.max(axis=0), -steps.masks.max(axis=0)))[:_MOST_COLUMNS]
    return worth[np.argsort(-(steps.shares @ steps.masks)[worth], kind="stable")]


def step_chart(row: Explained, step: int, move: str, edited: Collection[str] = ()) -> go.Figure:
    steps, columns = row.steps, step_columns(row.steps)
    labels, threshold = cell_labels(row, columns, edited), float(steps.thresholds[step])
    priors, products = steps.priors[:, columns], steps.products[step, columns]
    scores, mask = steps.scores[step, columns], steps.masks[step, columns]

    def numbers(place: int, values: np.ndarray, colour: str, made_by: str) -> dict[str, Any]:
        is_made = _has_reached(move, made_by)
        return bars(
            place,
            labels,
            values,
            text=[_short(value) for value in values],
            textposition="outside" if is_made else "none",
            width=0.62,
            marker={"color": colour},
            opacity=1 if is_made else _NOT_YET,
        )

    is_cut = _has_reached(move, CUTTING)
    traces = [
        numbers(0, priors[step], faded(VIOLET, 0.75), SCORING),
        numbers(1, scores, faded(GREY, 0.6), SCORING),
        numbers(2, products, faded(GREY, 0.6), SCORING) | {"textposition": "none"},
        _product_texts(products, labels, threshold),
        numbers(3, mask, BLUE, MASKING),
        numbers(4, priors[step + 1], faded(VIOLET, 0.75), PASSING_ON),
    ]
    if is_cut:
        excess = np.where(mask > 0, products - threshold, 0)
        look = {"width": 0.36, "marker": {"color": BLUE}, "hoverinfo": "skip", "hovertemplate": ""}
        traces.append(bars(2, labels, excess, base=threshold, **look))
    panels = [
        (_title("Prior", move, SCORING), 1, _axis(priors, 0.55)),
        (_title("× Score", move, SCORING), 1.35, _axis(scores, 0.45)),
        (_title("= Product", move, SCORING, CUTTING), 2, _axis(np.r_[products, threshold], 0.26)),
        (_title("→ Mask", move, MASKING), 1.2, _axis(mask, 0.5)),
        (_title("→ Next prior", move, PASSING_ON), 1, _axis(priors, 0.55)),
    ]
    return side_by_side(traces, labels, panels, **(_threshold_line(threshold) if is_cut else {}))


def _product_texts(products: np.ndarray, labels: list[str], threshold: float) -> dict[str, Any]:
    """To the right of everything: the threshold and the part above it may lie on either side."""
    return {
        "type": "scatter",
        "mode": "text",
        "x": np.maximum(products, max(threshold, 0)),
        "y": labels,
        "text": [f" {_short(product)}" for product in products],
        "textposition": "middle right",
        "cliponaxis": False,
        "hoverinfo": "skip",
        **on_panel(2),
    }


def _has_reached(move: str, other: str) -> bool:
    return list(MOVES).index(move) >= list(MOVES).index(other)


def _short(value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if value else "0"


def _title(text: str, move: str, *own_moves: str) -> str:
    return f"<b>{text}</b>" if move in own_moves else text


def _axis(values: np.ndarray, room: float) -> dict[str, Any]:
    return {"range": padded_range(np.append(values, 0), room), "showticklabels": False}


def _threshold_line(threshold: float) -> dict[str, Any]:
    place = {"xref": "x3", "yref": "paper"}
    line = {"type": "line", "x0": threshold, "x1": threshold, "y0": 0, "y1": 1, **place}
    label = {"x": threshold, "y": 0, "yanchor": "top", "showarrow": False, **place}
    return {
        "shapes": [line | {"line": {"color": ORANGE, "width": 2, "dash": "dot"}}],
        "annotations": [
            label | {"text": f"<b>threshold {figure(threshold)}</b>", "font": {"color": ORANGE}}
        ],
    }


def build_up_chart(row: Explained, output: int, step: int, move: str) -> go.Figure:
    """The steps up to this move. The axes are those of the finished picture."""
    levels, done = row.steps.build_up[:, output], step + _has_reached(move, CONTRIBUTING)
    labels = ["<i>Before any step</i>", *(f"Step {s + 1}" for s in range(len(row.steps)))]
    ends = [("<b>Prediction</b>", row.outputs[output])]
    if row.members > 1:
        whole = f"<b>Mean of {row.members} members</b>"
        ends = [(f"<b>Member {row.member + 1}</b>", levels[-1]), (whole, row.outputs[output])]
    reached = ends
    if done < len(row.steps):
        ends[0] = ("<b>So far</b>", levels[done])
        reached = ends[:1]
    traces = running_total(0, row, levels[: done + 1], labels[: done + 1], reached)
    title = _title("The prediction building up", move, CONTRIBUTING)
    panel = (
        f"{title}: {plain(shorten(row.subject(output), 50))}",
        1,
        total_axis(row, np.append(levels, row.outputs[output])),
    )
    lines = [*labels, *(label for label, _ in ends)]
    chart = side_by_side(traces, lines, [panel])
    return chart.update_layout(height=60 + 24 * len(lines), margin_t=28)
