"""One decision step, move by move, and the prediction as the steps build it up."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import BLUE, GREY, VIOLET, faded
from tabnet_core.features.one_row.charts import panels
from tabnet_core.features.one_row.charts.panels import Panel, bars, padded_range
from tabnet_core.features.one_row.charts.waterfall import running_total, total_axis
from tabnet_core.features.one_row.explanation import Explained, Steps
from tabnet_core.features.one_row.moves import Move, figure

_MOST_COLUMNS, _MOST_NARROW_COLUMNS = 14, 7
# A phone has room only for the panels that a move is about.
_NARROW_PANELS = {
    Move.SCORING: (0, 1, 2),
    Move.CUTTING: (2,),
    Move.MASKING: (2, 3),
    Move.CONTRIBUTING: (3,),
    Move.PASSING_ON: (0, 3, 4),
}
_NOT_YET = {"opacity": 0.16, "textposition": "none"}  # what a later move computes


def step_columns(steps: Steps, narrow: bool) -> np.ndarray:
    """The same columns in the same order for every step, so that a prior can be followed."""
    worth = np.lexsort((-steps.products.max(axis=0), -steps.masks.max(axis=0)))
    worth = worth[: _MOST_NARROW_COLUMNS if narrow else _MOST_COLUMNS]
    return worth[np.argsort(-(steps.shares @ steps.masks)[worth], kind="stable")]


def step_chart(
    row: Explained, step: int, move: Move = Move.PASSING_ON, narrow: bool = False
) -> go.Figure:
    steps, columns = row.steps, step_columns(row.steps, narrow)
    labels, threshold = panels.cell_labels(row, columns, narrow), float(steps.thresholds[step])
    priors, products = steps.priors[:, columns], steps.products[step, columns]
    scores, mask = steps.scores[step, columns], steps.masks[step, columns]
    shown = _NARROW_PANELS[move] if narrow else range(5)
    room = 1.1 if narrow and len(shown) > 1 else 0.55  # for text, in a panel of width 1

    def panel(
        title: str, width: float, made_by: Move, colour: str, values: np.ndarray, scale: np.ndarray
    ) -> Panel:
        look = {"marker": {"color": colour}, **({} if move.has_reached(made_by) else _NOT_YET)}
        axis = {"range": padded_range(np.append(scale, 0), room / width)}
        trace = bars(labels, values, _texts(values), **look)
        return Panel(_title(title, move == made_by), width, axis, [trace])

    grey, violet = faded(GREY, 0.6), faded(VIOLET, 0.75)
    # To the right of everything: the threshold and the part above it may lie on either side.
    texts = panels.texts_at(
        labels, np.maximum(products, max(threshold, 0)), [f" {text}" for text in _texts(products)]
    )
    product = Panel(
        _title("= Product", move in (Move.SCORING, Move.CUTTING)),
        2,
        {"range": padded_range(np.r_[products, threshold, 0], room / 2)},
        [
            bars(labels, products, _texts(products), marker={"color": grey}, textposition="none"),
            texts,
        ],
    )
    if move.has_reached(Move.CUTTING):
        excess = np.where(mask > 0, products - threshold, 0)
        look = {"base": threshold, "width": 0.36, "marker": {"color": BLUE}, "textposition": "none"}
        product.traces.append(bars(labels, excess, _texts(products), **look))
        product.mark = threshold, f"<b>threshold {figure(threshold)}</b>"
    every = [
        panel("Prior", 1.1, Move.SCORING, violet, priors[step], priors),
        panel("× Score", 1.6, Move.SCORING, grey, scores, scores),
        product,
        panel("→ Mask", 1.2, Move.MASKING, BLUE, mask, mask),
        panel("→ Next prior", 1.2, Move.PASSING_ON, violet, priors[step + 1], priors),
    ]
    return panels.side_by_side([every[place] for place in shown], labels)


def _texts(values: np.ndarray) -> list[str]:
    return [figure(value, 2) if value else "0" for value in values]


def _title(text: str, is_now: bool) -> str:
    return f"<b>{text}</b>" if is_now else text


def build_up_chart(
    row: Explained, step: int, move: Move = Move.PASSING_ON, narrow: bool = False
) -> go.Figure:
    """The steps up to this move. The axes are those of the finished picture."""
    levels, whole = row.steps.build_up[:, row.output], row.outputs[row.output]
    done = step + move.has_reached(Move.CONTRIBUTING)
    labels = ["<i>Before any step</i>", *(f"Step {s + 1}" for s in range(len(row.steps)))]
    ends = {"<b>Prediction</b>": whole}
    if row.members > 1:
        ends = {f"<b>Member {row.member + 1}</b>": levels[-1], "<b>Whole model</b>": whole}
    reached = ends if done == len(row.steps) else {"<b>So far</b>": levels[done]}
    traces = running_total(row, levels[: done + 1], labels[: done + 1], reached)
    title = _title("The prediction building up", move == Move.CONTRIBUTING)
    title += f"<br>{plain(shorten(row.subject, 34 if narrow else 50))}"
    axis = total_axis(row, np.append(levels, whole), narrow)
    lines = [*labels, *reached, *list(ends)[len(reached) :]]
    chart = panels.side_by_side([Panel(title, 1, axis, traces)], lines)
    return chart.update_layout(height=76 + 24 * len(lines))
