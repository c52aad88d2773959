"""Where one row's masks looked, beside what moved its prediction."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.mask_scale import category_axis, share_cells, share_text
from tabnet_core.display.theme import BLUE, GREY, faded
from tabnet_core.features.one_row.charts import panels
from tabnet_core.features.one_row.charts.panels import Panel, bars, side_by_side
from tabnet_core.features.one_row.charts.waterfall import running_total, total_axis
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.measures.intervals import COVERAGE

_MOST_COLUMNS, _MOST_NARROW_COLUMNS = 14, 8
_START, _END = "<i>Average row</i>", "<b>Prediction</b>"


def overview_charts(now: Explained, before: Explained, narrow: bool = False) -> list[go.Figure]:
    """One figure, or on a phone two.

    `before` is the unedited row. It sets the order, so that an edit moves bars, not labels.
    """
    columns = _columns_worth_showing(now, before, _MOST_NARROW_COLUMNS if narrow else _MOST_COLUMNS)
    labels = panels.cell_labels(now, columns, narrow)
    if len(columns) < len(now.names):
        labels.append(f"<i>{len(now.names) - len(columns):,} other columns</i>")
    levels = np.append(now.base[now.output], _folded(now.effects, columns)).cumsum()
    traces = running_total(now, levels, [_START, *labels], {_END: now.outputs[now.output]})
    lines = [_START, *labels, _END]
    if now.range is not None:
        lines.append(f"<i>{COVERAGE:.0%} range</i>")
        texts = [f" {now.amount(limit)} " for limit in now.range]
        look = {"mode": "lines+text", "line": {"color": faded(GREY, 0.5), "width": 8}}
        sides = ["middle left", "middle right"]
        traces.append(panels.texts_at(lines[-1:] * 2, now.range, texts, textposition=sides, **look))
        levels = np.append(levels, now.range)
    title = f"<b>SHAP: what moved it</b><br>{plain(shorten(now.subject, 34))}"
    waterfall = Panel(title, 7, total_axis(now, levels, narrow), traces)
    masks = [_steps(now, columns, labels, narrow), _aggregate(now, before, columns, labels, narrow)]
    if narrow:
        return [side_by_side([waterfall], lines), side_by_side(masks, labels)]
    return [side_by_side([*masks, waterfall], lines)]


def _steps(now: Explained, columns: np.ndarray, labels: list[str], narrow: bool) -> Panel:
    steps = [str(step + 1) for step in range(len(now.steps))]
    cells, figures = share_cells(_folded(now.steps.masks.T, columns), steps, labels)
    traces = [cells, figures] if len(steps) <= (5 if narrow else 8) else [cells]
    title = f"<b>Mask of each step</b><br>member {now.member + 1}"
    axis = category_axis(len(steps)) | {"showticklabels": True}
    return Panel(title, np.clip(len(steps), 4 if narrow else 3, 7), axis, traces)


def _aggregate(
    now: Explained, before: Explained, columns: np.ndarray, labels: list[str], narrow: bool
) -> Panel:
    attention, earlier = _folded(now.aggregate, columns), _folded(before.aggregate, columns)
    texts = [plain(share_text(share)) for share in attention]
    traces = [bars(labels, attention, texts, marker={"color": BLUE})]
    if now.row.edits != before.row.edits:
        outline = {"color": faded(GREY, 0.12), "line": {"color": GREY, "width": 1}}
        texts = [f"{share:.0%} before the edits" for share in earlier]
        traces.insert(
            0, bars(labels, earlier, texts, width=0.8, marker=outline, textposition="none")
        )
    whose = f"member {now.member + 1}" if now.alone else "whole model"
    reach = panels.padded_range(np.r_[0, attention, earlier], 0.4 if narrow else 0.3)
    title = f"<b>Aggregate{'' if narrow else ' mask'}</b><br>{whose}"
    return Panel(title, 3.6, {"range": reach}, traces)


def _columns_worth_showing(now: Explained, before: Explained, most: int) -> np.ndarray:
    effects = np.abs([row.shap[:, now.output] for row in (before, now)])
    effect_shares = effects / np.maximum(effects.sum(axis=1, keepdims=True), 1e-30)
    worth = np.max([*effect_shares, before.aggregate, now.aggregate], axis=0)
    worth += [name in now.row.edits for name in now.names]
    # "1 other column" would take the line that the column itself needs.
    count = most + (len(worth) == most + 1)
    columns = np.argsort(-worth, kind="stable")[:count]
    return columns[np.argsort(-effects[0, columns], kind="stable")]


def _folded(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The values of these columns, on the first axis, and then the sum of any others."""
    others = np.delete(values, columns, axis=0)
    if not len(others):
        return values[columns]
    return np.concatenate([values[columns], others.sum(axis=0, keepdims=True)])
