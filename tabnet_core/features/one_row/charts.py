"""Figures of one row's prediction."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.intervals import COVERAGE
from tabnet_core.display.drawing import Panels, spans
from tabnet_core.display.labels import axis_labels, fixed_margins, label_width, plain, shorten
from tabnet_core.display.theme import (
    BLUE,
    GREY,
    NEGATIVE,
    ORANGE,
    POSITIVE,
    VIOLET,
    category_axis,
    faded,
    height_for,
    styled,
)
from tabnet_core.features.one_row.compute import ExplainedRow
from tabnet_core.words import counted, fixed_text

_MOST_COLUMNS, _MOST_NARROW_COLUMNS, _MOST_CELLS = 14, 8, 3
_LINE, _BETWEEN, _BAR = 16, 12, 16  # in pixels


def _cell(row: ExplainedRow, name: str) -> str:
    """An edited cell is in italics."""
    room = 27 if row.subject.narrow else 46
    value = shorten(row.text(name), max(room // 2, room - len(name) - 3))
    label = plain(f"{shorten(name, room - len(value) - 3)} = {value}")
    return f"<i>{label}</i>" if name in row.edits else label


def path_chart(row: ExplainedRow) -> go.Figure:
    """The prediction after each step, beside the cells that the step opens."""
    labels, is_path = [], row.model.is_stepwise
    for step, mask in enumerate(row.masks):
        opened, title = row.opened(step), f"<b>Step {step + 1}</b>"
        lines = [_cell(row, row.names[column]) for column in opened[:_MOST_CELLS]]
        if not is_path:
            lines = [f"{line} ({mask[i]:.0%})" for line, i in zip(lines, opened, strict=False)]
        elif len(opened) > _MOST_CELLS:
            lines = [f"the other {counted(len(opened), 'column')}"]
        if is_path and step == len(row.masks) - 1 and row.model.ends_with_ensemble:
            title = f"<b>Step {step + 1}, the ensemble</b>"
        labels.append("<br>".join([title, *lines]))
    levels = row.levels
    # Each change is the difference between the two figures as they are printed.
    printed = levels.round(3 if row.target.classes or np.abs(levels).max() < 1000 else 0)
    texts = [f"<b>{row.amount(level)}</b>" for level in levels[1:]]
    if not row.subject.narrow:
        texts = [f"{t}  {row.change(by)}" for t, by in zip(texts, np.diff(printed), strict=True)]
    return _waterfall(row, levels, ["<b>Start</b><br>the average prediction", *labels], texts)


def shap_chart(row: ExplainedRow) -> go.Figure:
    base, effects = row.shap
    most = _MOST_NARROW_COLUMNS if row.subject.narrow else _MOST_COLUMNS
    # "1 other column" would take the line that the column itself needs.
    columns = np.argsort(-np.abs(effects), kind="stable")[: most + (len(effects) == most + 1)]
    labels, changes = [_cell(row, row.names[i]) for i in columns], list(effects[columns])
    if len(columns) < len(effects):
        labels.append(f"{len(effects) - len(columns):,} other columns")
        changes.append(effects.sum() - sum(changes))
    texts = [row.change(each) for each in changes]
    return _waterfall(row, np.cumsum([base, *changes]), ["<b>Reference rows</b>", *labels], texts)


def _waterfall(
    row: ExplainedRow, levels: np.ndarray, labels: list[str], texts: list[str]
) -> go.Figure:
    """A dot at the first level, a bar to each next one, and a dot at the prediction."""
    end, narrow = row.outputs[row.output], row.subject.narrow
    labels, reach = [*labels, "<b>Prediction</b>"], levels
    texts = [f"<b>{row.amount(levels[0])}</b>", *texts, f"<b>{row.amount(end)}</b>"]
    heights = np.array([_LINE * (label.count("<br>") + 1) + _BETWEEN for label in labels])
    places = heights.cumsum() - heights / 2
    bars = go.Waterfall(
        orientation="h",
        y=places,
        x=[0, *np.diff(levels), 0],
        base=levels[0],
        width=_BAR,
        increasing_marker_color=POSITIVE,
        decreasing_marker_color=NEGATIVE,
        connector_line={"color": faded(GREY, 0.7), "width": 1},
    )
    dots = go.Scatter(x=[levels[0], end], y=places[[0, -1]], mode="markers")
    traces = [bars, dots.update(marker={"color": GREY, "size": 11, "symbol": "diamond"})]
    title = f"The {row.quantity}"
    if row.range is not None:
        line = {"color": faded(GREY, 0.35), "width": 8}
        traces.insert(0, go.Scatter(x=row.range, y=places[[-1, -1]], mode="lines", line=line))
        reach, title = np.append(levels, row.range), f"{title}, and its {COVERAGE:.0%} range"
    low, high = _padded(reach, 0.1 if narrow else 0.05)
    figures = go.Scatter(x=[high] * len(places), y=places, text=texts, mode="text")
    traces.append(figures.update(textposition="middle right", cliponaxis=False))
    axis: dict[str, Any] = {"range": [low, high], "zeroline": False, "showticklabels": not narrow}
    axis |= {"tickformat": ".3~%" if row.target.classes else None, "tickangle": 0}
    right = 14 + 6.5 * max(len(text) - 7 * text.count("<b>") for text in texts)
    margin = fixed_margins(labels, top=30, right=round(right), bottom=26)
    heading = {"text": plain(shorten(title, 52 if narrow else 90)), "x": 0, "xref": "container"}
    return styled(
        go.Figure(traces),
        height=int(heights.sum()) + 56,
        margin=margin,
        title=heading | {"font": {"size": 14}},
        xaxis=axis | {"fixedrange": True, "showgrid": True},
        yaxis={"range": [heights.sum(), 0], "tickvals": places, "ticktext": labels, "ticks": ""}
        | {"fixedrange": True, "showgrid": False, "zeroline": False},
        showlegend=False,
        hovermode=False,
    )


def _padded(values: np.ndarray, room: float) -> list[float]:
    margin = (np.nanmax(values) - np.nanmin(values) or 1.0) * room
    return [float(np.nanmin(values) - margin), float(np.nanmax(values) + margin)]


def _bars(labels: list[str], lengths: Any, texts: list[str], colour: Any) -> dict[str, Any]:
    bars = {"orientation": "h", "y": labels, "x": lengths, "width": 0.6, "marker_color": colour}
    words = {"text": texts, "textposition": "outside", "constraintext": "none", "cliponaxis": False}
    return {**bars, **words, "hovertemplate": "%{y}: %{text}<extra></extra>"}


def arithmetic_chart(row: ExplainedRow, table: pd.DataFrame) -> go.Figure:
    """A panel of bars for each part of the arithmetic. A phone has room for two."""
    narrow, grey, panels = row.subject.narrow, faded(GREY, 0.6), Panels(text_size=13)
    shown = table.head(_MOST_NARROW_COLUMNS if narrow else _MOST_COLUMNS)
    labels = axis_labels(shown.index, label_width(narrow))
    parts = [name for name in shown if name != "Threshold"]
    parts = parts[parts.index("Mask") - 1 :][:2] if narrow else parts
    for name, span in zip(parts, spans(len(parts), 0.035), strict=True):
        values = shown[name].to_numpy()
        low, high = _padded(np.append(values, 0), 0.8 if narrow else 0.2 * len(parts))
        x = {"range": [low if np.nanmin(values) < 0 else 0, high], "showticklabels": False}
        y = category_axis(len(labels), down=True) | {"showticklabels": name == parts[0]}
        panels.open((span, (0, 1)), name, x=x, y=y)
        texts = ["" if np.isnan(value) else fixed_text(value) if value else "0" for value in values]
        colour = BLUE if name == "Mask" else faded(VIOLET, 0.75) if "rior" in name else grey
        panels.add("bar", **_bars(labels, values, texts, colour))
        if name == "Product":
            line = {"color": ORANGE, "width": 2, "dash": "dot"}
            panels.add("scatter", x=shown["Threshold"], y=labels, mode="lines", line=line)
    return panels.figure(height_for(len(labels), around=50), margin=fixed_margins(labels, top=34))


def sweep_chart(row: ExplainedRow, swept: pd.Series) -> go.Figure:
    axis: dict[str, Any] = {"title": plain(shorten(row.quantity, 40))}
    if row.target.classes:
        axis |= {"tickformat": ".3~%", "rangemode": "tozero"}
    column, texts = row.column(str(swept.name)), [row.amount(each) for each in swept]
    if not column.is_ordered:
        levels, narrow = [column.text(value) for value in swept.index], row.subject.narrow
        colours = [ORANGE if level == row.text(column.name, 6) else BLUE for level in levels]
        bars = go.Bar(**_bars(axis_labels(levels, label_width(narrow)), swept, texts, colours))
        low, high = _padded(np.append(swept, 0), 0.4 if narrow else 0.1)
        axis |= {"range": [low if swept.min() < 0 else 0, high], "nticks": 5}
        names = category_axis(len(levels), down=True)
        return styled(go.Figure(bars), height=height_for(len(levels)), xaxis=axis, yaxis=names)
    is_duration = isinstance(swept.index, pd.TimedeltaIndex)
    x = swept.index.total_seconds() if is_duration else swept.index
    curve = go.Scatter(x=x, y=swept, text=texts, mode="lines", line={"color": BLUE, "width": 2.5})
    own = row.editable(column.name)
    dot = go.Scatter(x=[own] * (own is not None), y=[row.outputs[row.output]], mode="markers")
    dot.update(marker={"color": ORANGE, "size": 13}, cliponaxis=False, hoverinfo="skip")
    figure = go.Figure([curve.update(hovertemplate="%{x}: %{text}<extra></extra>"), dot])
    along = plain(shorten(column.label + " (seconds)" * is_duration, 44))
    return styled(figure, showlegend=False, xaxis_title=along, yaxis=axis)
