"""One decision step, move by move, and the prediction as the steps build it up."""

from collections.abc import Collection
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import BLUE, GREY, VIOLET, faded
from tabnet_core.features.one_row.charts.panels import (
    Panel,
    bars,
    cell_labels,
    padded_range,
    side_by_side,
)
from tabnet_core.features.one_row.charts.waterfall import running_total, total_axis
from tabnet_core.features.one_row.explanation import Explained, Steps
from tabnet_core.features.one_row.moves import (
    CONTRIBUTING,
    CUTTING,
    MASKING,
    MOVES,
    PASSING_ON,
    SCORING,
    figure,
)

_MOST_COLUMNS, _MOST_NARROW_COLUMNS = 14, 7
# A phone has room only for the panels that a move is about.
_NARROW_PANELS = {
    SCORING: (0, 1, 2),
    CUTTING: (2,),
    MASKING: (2, 3),
    CONTRIBUTING: (3,),
    PASSING_ON: (0, 3, 4),
}
_NOT_YET = 0.16  # the opacity of what a later move computes


def step_columns(steps: Steps, narrow: bool) -> np.ndarray:
    """The same columns in the same order for every step, so that a prior can be followed."""
    worth = np.lexsort((-steps.products.max(axis=0), -steps.masks.max(axis=0)))
    worth = worth[: _MOST_NARROW_COLUMNS if narrow else _MOST_COLUMNS]
    return worth[np.argsort(-(steps.shares @ steps.masks)[worth], kind="stable")]


def step_chart(
    row: Explained, step: int, move: str, edited: Collection[str] = (), narrow: bool = False
) -> go.Figure:
    steps, columns = row.steps, step_columns(row.steps, narrow)
    labels, threshold = cell_labels(row, columns, edited, narrow), float(steps.thresholds[step])
    priors, products = steps.priors[:, columns], steps.products[step, columns]
    scores, mask = steps.scores[step, columns], steps.masks[step, columns]

    def numbers(values: np.ndarray, colour: str, made_by: str) -> dict[str, Any]:
        is_made = _has_reached(move, made_by)
        return bars(
            labels,
            values,
            text=[_short(value) for value in values],
            textposition="outside" if is_made else "none",
            width=0.62,
            marker={"color": colour},
            opacity=1 if is_made else _NOT_YET,
        )

    def axis(values: np.ndarray, room: float) -> dict[str, Any]:
        is_tight = narrow and len(_NARROW_PANELS[move]) > 1
        reach = padded_range(np.append(values, 0), room * (2.5 if is_tight else 1))
        return {"range": reach, "showticklabels": False}

    grey, violet, mark = faded(GREY, 0.6), faded(VIOLET, 0.75), None
    of_product = [
        numbers(products, grey, SCORING) | {"textposition": "none"},
        _product_texts(products, labels, threshold),
    ]
    if _has_reached(move, CUTTING):
        excess = np.where(mask > 0, products - threshold, 0)
        look = {"width": 0.36, "marker": {"color": BLUE}, "hoverinfo": "skip", "hovertemplate": ""}
        of_product.append(bars(labels, excess, base=threshold, **look))
        mark = threshold, f"<b>threshold {figure(threshold)}</b>"
    prior, following = (
        numbers(priors[step], violet, SCORING),
        numbers(priors[step + 1], violet, PASSING_ON),
    )
    product_axis = axis(np.r_[products, threshold], 0.26)
    panels = [
        Panel(_title("Prior", move, SCORING), 1, axis(priors, 0.55), [prior]),
        Panel(
            _title("× Score", move, SCORING),
            1.6,
            axis(scores, 0.45),
            [numbers(scores, grey, SCORING)],
        ),
        Panel(_title("= Product", move, SCORING, CUTTING), 2, product_axis, of_product, mark),
        Panel(
            _title("→ Mask", move, MASKING), 1.2, axis(mask, 0.5), [numbers(mask, BLUE, MASKING)]
        ),
        Panel(_title("→ Next prior", move, PASSING_ON), 1.2, axis(priors, 0.55), [following]),
    ]
    return side_by_side([panels[i] for i in _NARROW_PANELS[move]] if narrow else panels, labels)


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
    }


def _has_reached(move: str, other: str) -> bool:
    return list(MOVES).index(move) >= list(MOVES).index(other)


def _short(value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if value else "0"


def _title(text: str, move: str, *own_moves: str) -> str:
    return f"<b>{text}</b>" if move in own_moves else text


def build_up_chart(
    row: Explained, output: int, step: int, move: str, narrow: bool = False
) -> go.Figure:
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
    traces = running_total(row, levels[: done + 1], labels[: done + 1], reached)
    title = _title("The prediction building up", move, CONTRIBUTING)
    subject = (
        f"{'<br>' if narrow else ': '}{plain(shorten(row.subject(output), 34 if narrow else 50))}"
    )
    axis = total_axis(row, np.append(levels, row.outputs[output]), narrow)
    lines = [*labels, *(label for label, _ in ends)]
    chart = side_by_side([Panel(title + subject, 1, axis, traces)], lines)
    top = 44 if narrow else 28
    return chart.update_layout(height=top + 32 + 24 * len(lines), margin_t=top)
