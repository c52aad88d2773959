"""Masks row by row, their means, and the check of their faithfulness."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.columns import Column
from tabnet_core.data.target import Target
from tabnet_core.display.drawing import spans
from tabnet_core.display.labels import fixed_margins, label_width, plain, shorten
from tabnet_core.display.theme import (
    BLUE,
    CATEGORICAL,
    GREY,
    LOW_TO_HIGH,
    ORANGE,
    category_axis,
    faded,
    height_for,
    styled,
)
from tabnet_core.features.masks.compute import ORDERS, Faithfulness
from tabnet_core.features.masks.selection import SIMILARITY, MaskSelection
from tabnet_core.words import percent

# In pixels. Widths are those of the plot at 1280 and 390 px, and only decide which labels fit.
_WIDTH, _NARROW_WIDTH, _TITLE, _TICKS, _STRIP, _GAP, _CHARACTER = 760, 240, 36, 18, 10, 14, 7
_MOST_ACROSS = 5
_AXIS = {"type": "category", "showgrid": False, "zeroline": False, "ticks": "", "tickangle": 0}
# Colour rises fastest near zero: most of a mask lies there, and "a little" must differ from "none".
_OPACITIES = {0.0: 0.04, 0.1: 0.24, 0.3: 0.55, 0.6: 0.85, 1.0: 1.0}


def mask_heatmaps(
    selection: MaskSelection, titles: list[str], order: str = SIMILARITY
) -> go.Figure:
    """Each step's mask on one colour scale and, with a title to spare, the aggregate."""
    drawn, values = selection.drawn(selection.rows_drawn, order)
    slices = _Slices.of(drawn, values, len(titles))
    masks = zip(titles, [*drawn.masks, drawn.mask()], strict=False)
    return _heatmaps(selection, [(title, slices, mask) for title, mask in masks])


def group_heatmaps(
    selection: MaskSelection, groups: dict[str, MaskSelection], step: int | None
) -> go.Figure:
    """One step, or the aggregate, of groups of the selection's rows."""
    panels = []
    for title, group in groups.items():
        drawn, values = group.drawn(selection.rows_drawn // (1 if selection.subject.narrow else 2))
        slices = _Slices.of(drawn, values, len(groups))
        panels.append((f"<b>{plain(shorten(title, 44))}</b>", slices, drawn.mask(step)))
    return _heatmaps(selection, panels)


@dataclass(frozen=True, eq=False)
class _Slices:
    """The rows of a heatmap. Without `include_rows`, they have neither numbers nor cells."""

    names: np.ndarray  # text, on a category axis: hover and clicks then name the row of the table
    cells: np.ndarray | None  # (columns, rows), as text
    strip: dict[str, Any]  # a heatmap of one line, of the values that order them
    ticks: dict[str, Any]  # along the strip. They stand in for a legend.

    @classmethod
    def of(cls, drawn: MaskSelection, values: pd.Series, panels: int) -> Self:
        subject = drawn.subject
        pixels = _NARROW_WIDTH if subject.narrow else _WIDTH / min(panels, _MOST_ACROSS)
        strip = _strip(values, drawn.column(values), label_width(subject.narrow), pixels)
        if not subject.include_rows:
            return cls(np.arange(len(drawn)).astype(str), None, *strip)
        texts = []
        for name in (drawn.names[index] for index in drawn.columns):
            codes, cells = pd.factorize(drawn.cells(name), use_na_sentinel=False)
            text = subject.problem.encoder[name].text
            texts.append(np.array([plain(shorten(text(c), 60)) for c in cells], object)[codes])
        return cls(drawn.table_rows.astype(str), np.array(texts), *strip)


def _heatmaps(selection: MaskSelection, panels: list[tuple[str, _Slices, np.ndarray]]) -> go.Figure:
    """Bands of panels from the top down. A phone has one a band, without its empty lines."""
    narrow, labels = selection.subject.narrow, np.array(selection.labels)
    across = 1 if narrow else math.ceil(len(panels) / math.ceil(len(panels) / _MOST_ACROSS))
    masks = [mask[:, selection.columns].T for *_, mask in panels]
    lines = [mask.any(axis=1) | (not narrow) | (not mask.any()) for mask in masks]
    thickness = 18 if narrow else int(np.clip(260 // len(labels), 15, 32))
    depths = [thickness * int(shown.sum()) for shown in lines[::across]]
    tops = np.cumsum([0, *(_TITLE + _TICKS + _STRIP + 3 + depth + _GAP for depth in depths)])
    height = int(tops[-1]) - _GAP
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "coloraxis": _scale(np.hstack(masks))}
    for index, (title, slices, _) in enumerate(panels):
        (band, place), x, shown = divmod(index, across), f"x{index + 1}", lines[index]
        span, top = spans(across, 0.02)[place], tops[band] + _TITLE + _TICKS
        for axis, start, size in ((1, top, _STRIP), (2, top + _STRIP + 3, depths[band])):
            domain = [max(0, 1 - (start + size) / height), 1 - start / height]
            look = {"anchor": "x", "autorange": "reversed", "dtick": 1, "fixedrange": True}
            layout[f"yaxis{2 * band + axis}"] = {"domain": domain, **look, **_AXIS}
        look = {"domain": span, "anchor": f"y{2 * band + 1}", "side": "top", "fixedrange": narrow}
        zoom = {"matches": "x" if index and slices is panels[0][1] else None}
        layout[f"xaxis{index + 1}"] = {**look, **slices.ticks, **_AXIS, **zoom}
        cells = {"y": labels[shown], "z": masks[index][shown], "coloraxis": "coloraxis"}
        cells["hovertemplate"] = "%{y}<br>Mask %{z:.1%}<extra></extra>"
        if slices.cells is not None:
            hover = "Row %{x}<br>%{y} = <b>%{text}</b><br>Mask %{z:.1%}<extra></extra>"
            cells |= {"text": slices.cells[shown], "hovertemplate": hover}
        shared = {"type": "heatmap", "x": slices.names, "xaxis": x}
        traces.append({**shared, **cells, "yaxis": f"y{2 * band + 2}"})
        traces.append({**shared, **slices.strip, "yaxis": f"y{2 * band + 1}"})
        at = {"x": span[0], "y": 1 - tops[band] / height, "xref": "paper", "yref": "paper"}
        anchors = {"xanchor": "left", "yanchor": "top", "align": "left", "showarrow": False}
        layout["annotations"].append({"text": title, **at, **anchors})
    margin = fixed_margins([*labels, *traces[1]["y"]], top=8 if narrow else 26, bottom=52)
    height, figure = height + margin["t"] + margin["b"], go.Figure(traces, layout)
    # On a phone, a drag must scroll the page.
    return styled(figure, height=height, margin=margin, dragmode=False if narrow else "zoom")


def _scale(values: np.ndarray) -> dict[str, Any]:
    """A colour axis from zero. It stops short of the highest 2%, which would wash out the rest."""
    high = float(np.quantile(values, 0.98)) or float(values.max()) or 1.0
    unit = 0.1 if high > 0.2 else 0.02
    top = min(1.0, math.ceil(high / unit) * unit)
    texts = ["0", f"{top / 2:.0%}", f"{top:.0%}{'+' if values.max() > top + 1e-6 else ''}"]
    bar = {"title": "Mask ", "thickness": 10, "tickvals": [0, top / 2, top], "ticktext": texts}
    # Under the heatmaps, where the toolbar cannot cover it.
    bar |= {"orientation": "h", "len": 200, "lenmode": "pixels", "y": 0, "yanchor": "top"}
    colours = [[stop, faded(BLUE, opacity)] for stop, opacity in _OPACITIES.items()]
    return {"colorscale": colours, "cmin": 0, "cmax": top, "colorbar": bar}


def _strip(values: pd.Series, column: Column, width: int, pixels: float) -> tuple[dict, dict]:
    title = plain(shorten(column.label, width))
    texts = [column.text(value, 3) for value in values.tolist()]
    trace = {
        "y": [f"<b>{title}</b>"],
        "text": [[plain(shorten(text, 60)) for text in texts]],
        "showscale": False,
        "hovertemplate": f"{title}: <b>%{{text}}</b><extra></extra>",
    }
    if column.is_ordered:
        # By rank, so that one far-off value does not leave all the others one colour.
        ranks = values.rank().to_numpy(dtype=np.float32, na_value=np.nan)
        trace |= {"z": ranks[None], "colorscale": LOW_TO_HIGH}
        count = max(1, int(pixels / max(48, (max(map(len, texts)) + 3) * _CHARACTER)))
        places = ((np.arange(count) + 0.5) * len(texts) / count).astype(int)
        labels = {float(place): texts[place] for place in places}
    else:
        codes = values.cat.codes.to_numpy() % len(CATEGORICAL)
        trace |= {
            "z": codes[None],
            "colorscale": CATEGORICAL,
            "zmin": 0,
            "zmax": len(CATEGORICAL) - 1,
        }
        labels = {}
        for level, places in values.groupby(values).indices.items():
            room = int(pixels * len(places) / len(values) / _CHARACTER)
            if room >= 6 or (room and shorten(level, room) == level):
                labels[float(places.mean())] = shorten(level, max(room, 6))
    # Plotly would take a whole number for the name of a row, not for a place along the strip.
    ticks = {"tickvals": [at + 0.01 for at in labels], "ticktext": [*map(plain, labels.values())]}
    return trace, ticks


def steps_chart(selection: MaskSelection) -> go.Figure:
    """Paths give the share of rows that open a column; other steps, their mean mask."""
    masks, narrow = selection.masks, selection.subject.narrow
    shares = (masks > 0 if selection.steps.is_stepwise else masks).mean(axis=1)
    across = [f"<b>{'' if narrow else 'Step '}{step}</b>" for step in range(1, len(masks) + 1)]
    if not selection.steps.is_stepwise:
        shares, across = np.vstack([shares, selection.mask().mean(axis=0)]), [*across, "<b>All</b>"]
    shares, down = shares.T[selection.columns], selection.labels
    # Pale enough to carry text in either theme.
    colours = [[0, faded(BLUE, 0.04)], [0.25, faded(BLUE, 0.28)], [1, faded(BLUE, 0.6)]]
    cells = go.Heatmap(x=across, y=down, z=shares, zmin=0, colorscale=colours, xgap=2, ygap=2)
    cells.update(showscale=False, hovertemplate="%{y}<br>%{x}<br><b>%{z:.1%}</b><extra></extra>")
    # A trace of its own, because a heatmap's text does not follow the theme.
    texts = [plain(percent(share, 0)) if share else "" for share in shares.ravel()]
    words = go.Scatter(x=across * len(down), y=np.repeat(down, len(across)), text=texts)
    traces = [cells, words.update(mode="text", hoverinfo="skip", showlegend=False)]
    return styled(
        go.Figure(traces[:1] if narrow and len(across) > 7 else traces),
        height=height_for(len(selection.columns), around=40),
        margin=fixed_margins(selection.labels, top=30),
        xaxis=category_axis(len(across)) | {"side": "top"},
        yaxis=category_axis(len(selection.columns), down=True),
    )


def groups_chart(
    selection: MaskSelection, groups: dict[str, MaskSelection], step: int | None = None
) -> go.Figure:
    """A dot for each of two groups' mean mask, on a bar that spans them."""
    labels = selection.labels
    shares = np.array([group.mask(step).mean(axis=0) for group in groups.values()])
    shares = shares[:, selection.columns]
    span = go.Bar(y=labels, base=shares.min(axis=0), x=np.ptp(shares, axis=0), orientation="h")
    span.update(width=0.2, marker_color=faded(GREY, 0.35), hoverinfo="skip", showlegend=False)
    looks = {"color": BLUE, "symbol": "circle"}, {"color": ORANGE, "symbol": "square"}
    markers = [
        go.Scatter(
            x=means,
            y=labels,
            name=name[0].upper() + name[1:],
            mode="markers",
            marker={"size": 9, **look},
            cliponaxis=False,
            hovertemplate="%{y}: %{x:.1%}",
        )
        for name, means, look in zip(groups, shares, looks, strict=True)
    ]
    return styled(
        go.Figure([span, *markers]),
        height=height_for(len(labels), around=104),
        xaxis={"title": "Mean share of attention", "tickformat": ".0%", "rangemode": "tozero"},
        yaxis=category_axis(len(labels), down=True) | {"showgrid": True},
    )


def faithfulness_chart(result: Faithfulness, target: Target) -> go.Figure:
    lines = []
    for name, colour, changes in zip(ORDERS, (BLUE, GREY, ORANGE), result.changes, strict=True):
        means = [result.mean(target.scale * by_row) for by_row in changes]
        margins = [0, *(mean.high - mean.estimate for mean in means)]
        line = go.Scatter(x=[0, *result.counts], y=[0, *(mean.estimate for mean in means)])
        line.update(name=name, mode="lines+markers", line_color=colour, hovertemplate="%{y:.3~g}")
        lines.append(
            line.update(error_y={"array": margins, "color": faded(colour, 0.45), "width": 0})
        )
    moved = "Change in probability (points)" if target.classes else "Change in the prediction"
    ticks = 1 if result.counts[-1] <= 12 else 4
    return styled(
        go.Figure(lines),
        height=380,
        hovermode="x unified",
        xaxis={"title": "Columns replaced in each row", "dtick": ticks},
        yaxis={"title": moved, "rangemode": "tozero"},
    )
