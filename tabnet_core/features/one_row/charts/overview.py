"""Where one row's masks looked, beside what moved its prediction."""

from collections.abc import Collection

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.mask_scale import category_axis, share_cells, share_text
from tabnet_core.display.theme import BLUE, GREY, faded
from tabnet_core.features.one_row.charts.panels import bars, cell_labels, padded_range, side_by_side
from tabnet_core.features.one_row.charts.waterfall import running_total, total_axis
from tabnet_core.features.one_row.explanation import Explained

_MOST_COLUMNS = 14
_START, _END = "<i>Average row</i>", "<b>Prediction</b>"


def overview_chart(
    now: Explained, before: Explained, output: int, edited: Collection[str] = ()
) -> go.Figure:
    """`before` is the unedited row. It sets the order, so that an edit moves bars, not labels."""
    columns = _columns_worth_showing(now, before, output, edited)
    labels = cell_labels(now, columns, edited)
    if len(columns) < len(now.names):
        labels.append(f"<i>{len(now.names) - len(columns):,} other columns</i>")
    steps = [str(step + 1) for step in range(len(now.steps))]
    attention, earlier = _folded(now.aggregate, columns), _folded(before.aggregate, columns)
    texts = [plain(share_text(share)) for share in attention]
    traces = share_cells(_folded(now.steps.masks.T, columns), steps, labels)
    if now is not before:
        outline = {"color": faded(GREY, 0.12), "line": {"color": GREY, "width": 1}}
        hover = "%{y}: %{x:.0%} before the edits<extra></extra>"
        traces.append(bars(1, labels, earlier, width=0.8, marker=outline, hovertemplate=hover))
    traces.append(bars(1, labels, attention, text=texts, width=0.55, marker={"color": BLUE}))
    levels = np.append(now.base[output], _folded(now.shap[:, output], columns)).cumsum()
    traces += running_total(2, now, levels, [_START, *labels], [(_END, now.outputs[output])])
    whose = f"member {now.member + 1}"
    subject = plain(shorten(now.subject(output), 34))
    shares = {"range": padded_range(np.r_[0, attention, earlier], 0.3), "showticklabels": False}
    panels = [
        (f"<b>Mask of each step</b><br>{whose}", min(len(steps), 7), category_axis(len(steps))),
        (f"<b>Aggregate mask</b><br>{whose if now.alone else 'whole model'}", 3.6, shares),
        (f"<b>SHAP: what moved it</b><br>{subject}", 7, total_axis(now, levels)),
    ]
    return side_by_side(traces, [_START, *labels, _END], panels)


def _columns_worth_showing(
    now: Explained, before: Explained, output: int, edited: Collection[str]
) -> np.ndarray:
    effects = np.abs([row.shap[:, output] for row in (before, now)])
    effect_shares = effects / np.maximum(effects.sum(axis=1, keepdims=True), 1e-30)
    worth = np.max([*effect_shares, before.aggregate, now.aggregate], axis=0)
    worth += [name in edited for name in now.names]
    # "1 other column" would take the line that the column itself needs.
    count = _MOST_COLUMNS + (len(worth) == _MOST_COLUMNS + 1)
    columns = np.argsort(-worth, kind="stable")[:count]
    return columns[np.argsort(-effects[0, columns], kind="stable")]


def _folded(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The values of these columns, on the first axis, and then the sum of any others."""
    others = np.delete(values, columns, axis=0)
    if not len(others):
        return values[columns]
    return np.concatenate([values[columns], others.sum(axis=0, keepdims=True)])
