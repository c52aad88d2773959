"""Masks row by row, their means, and the check of their faithfulness."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.target import Target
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
from tabnet_core.features.masks.selection import RARER, SIMILARITY, MaskSelection

# In pixels. Widths are those of the plot at 1280 and 390 px, and only decide which labels fit.
_WIDTH, _NARROW_WIDTH, _TITLE, _TICKS, _STRIP, _GAP, _CHARACTER = 760, 240, 36, 18, 10, 14, 7
_MOST_ACROSS = 5
_GUTTER = 0.02
_AXIS = {"type": "category", "showgrid": False, "zeroline": False, "ticks": "", "tickangle": 0}


def mask_heatmaps(
    selection: MaskSelection, titles: list[str], order: str = SIMILARITY
) -> go.Figure:
    """Each step's mask on one colour scale and, with a title to spare, the aggregate."""
    drawn, values = selection.drawn(selection.rows_drawn, order)
    cells, masks = _heatmap(drawn, values), [*drawn.masks, drawn.mask()]
    panels = {
        title: cells | {"z": mask[:, selection.columns].T}
        for title, mask in zip(titles, masks, strict=False)
    }
    return _heatmaps(selection, panels, same_rows=True)


def group_heatmaps(
    selection: MaskSelection, groups: dict[str, MaskSelection], step: int | None
) -> go.Figure:
    """One step, or the aggregate, of groups of the selection's rows."""
    panels = {}
    for title, group in groups.items():
        drawn, values = group.drawn(selection.rows_drawn // (1 if selection.subject.narrow else 2))
        masks = drawn.mask(step)[:, selection.columns].T
        panels[f"<b>{plain(shorten(title, 44))}</b>"] = _heatmap(drawn, values) | {"z": masks}
    return _heatmaps(selection, panels, same_rows=False)


def _heatmap(drawn: MaskSelection, values: pd.Series) -> dict[str, Any]:
    """All but the masks. Without `include_rows`, a slice has neither its number nor its cells."""
    column = drawn.column(values)
    trace = {
        "x": np.arange(len(drawn)).astype(str),
        "y": drawn.labels,
        "coloraxis": "coloraxis",
        "hovertemplate": "%{y}<br>Mask %{z:.1%}<extra></extra>",
        "strip": (values, plain(shorten(column.label, label_width(drawn.subject.narrow))), column),
    }
    if not drawn.subject.include_rows:
        return trace
    texts = []
    for name in (drawn.names[index] for index in drawn.columns):
        codes, cells = pd.factorize(drawn.cells(name), use_na_sentinel=False)
        text = drawn.subject.problem.encoder[name].text
        texts.append(np.array([plain(shorten(text(cell), 60)) for cell in cells], object)[codes])
    hover = "Row %{x}<br>%{y} = <b>%{text}</b><br>Mask %{z:.1%}<extra></extra>"
    # Text, on a category axis: hover and clicks then name the row of the table.
    return trace | {
        "x": drawn.table_rows.astype(str),
        "text": np.array(texts),
        "hovertemplate": hover,
    }


def _heatmaps(
    selection: MaskSelection, panels: dict[str, dict[str, Any]], *, same_rows: bool
) -> go.Figure:
    """Bands of panels from the top down, each under a strip of the values that order its rows."""
    narrow, lines = selection.subject.narrow, len(selection.columns)
    bands = len(panels) if narrow else math.ceil(len(panels) / _MOST_ACROSS)
    across, depth = math.ceil(len(panels) / bands), lines * int(np.clip(260 // lines, 15, 32))
    depth = min(depth, 18 * lines) if narrow else depth
    each = _TITLE + _TICKS + _STRIP + 3 + depth + _GAP
    height, layout, traces, titles = bands * each - _GAP, {}, [], []
    for band in range(bands):
        top = band * each + _TITLE + _TICKS
        for axis, start, size in ((1, top, _STRIP), (2, top + _STRIP + 3, depth)):
            domain = [max(0, 1 - (start + size) / height), 1 - start / height]
            look = {"anchor": "x", "autorange": "reversed", "dtick": 1, "fixedrange": True}
            layout[f"yaxis{2 * band + axis}"] = {"domain": domain, **look, **_AXIS}
    for index, (title, cells) in enumerate(panels.items()):
        (band, place), size = divmod(index, across), (1 + _GUTTER) / across
        strip, ticks = _strip(*cells.pop("strip"), _NARROW_WIDTH if narrow else _WIDTH / across)
        above, span = f"y{2 * band + 1}", [place * size, min(1, (place + 1) * size - _GUTTER)]
        axis = {"domain": span, "anchor": above, "side": "top", "fixedrange": narrow, **ticks}
        layout[f"xaxis{index + 1}"] = (
            axis | _AXIS | ({"matches": "x"} if same_rows and index else {})
        )
        shared = {"type": "heatmap", "x": cells["x"], "xaxis": f"x{index + 1}"}
        traces += [
            shared | cells | {"yaxis": f"y{2 * band + 2}"},
            shared | strip | {"yaxis": above},
        ]
        at = {"x": span[0], "y": 1 - band * each / height, "xref": "paper", "yref": "paper"}
        anchors = {"xanchor": "left", "yanchor": "top", "align": "left", "showarrow": False}
        titles.append({"text": title, **at, **anchors})
    margin = fixed_margins([*traces[0]["y"], *traces[1]["y"]], top=8 if narrow else 26, bottom=52)
    scale = mask_scale(np.concatenate([trace["z"].ravel() for trace in traces[::2]]))
    # Under the heatmaps, where the toolbar cannot cover it.
    under = {"orientation": "h", "len": 200, "lenmode": "pixels", "x": 0.5, "y": 0}
    scale["colorbar"] |= {"yanchor": "top", **under}
    figure = go.Figure(traces, {**layout, "annotations": titles, "coloraxis": scale})
    height += margin["t"] + margin["b"]
    # On a phone, a drag must scroll the page.
    return styled(figure, height=height, margin=margin, dragmode=False if narrow else "zoom")


def _strip(values: pd.Series, title: str, column: Any, pixels: float) -> tuple[dict, dict]:
    """A heatmap of one line, and the ticks that fit along it. They stand in for a legend."""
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
        codes = np.where(values == RARER, len(CATEGORICAL), values.cat.codes % len(CATEGORICAL))
        colours = [*CATEGORICAL, GREY]
        trace |= {"z": codes[None], "colorscale": colours, "zmin": 0, "zmax": len(CATEGORICAL)}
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
    traces = share_cells(shares.T[selection.columns], across, selection.labels)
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


# Colour rises fastest near zero: most of a mask lies there, and "a little" must differ from "none".
MASK_COLOURS = [
    [0.0, faded(BLUE, 0.04)],
    [0.1, faded(BLUE, 0.24)],
    [0.3, faded(BLUE, 0.55)],
    [0.6, faded(BLUE, 0.85)],
    [1.0, faded("#2f6bff", 1)],
]


def mask_scale(values: np.ndarray) -> dict[str, Any]:
    """A colour axis from zero. It stops short of the highest 2%, which would wash out the rest."""
    high = float(np.quantile(values, 0.98)) or float(values.max()) or 1.0
    unit = 0.1 if high > 0.2 else 0.02
    top = min(1.0, math.ceil(high / unit) * unit)
    ticks = [0, top / 2, top]
    texts = ["0", f"{top / 2:.0%}", f"{top:.0%}{'+' if values.max() > top + 1e-6 else ''}"]
    bar = {"title": {"text": "Mask"}, "thickness": 10, "x": 1, "tickvals": ticks, "ticktext": texts}
    return {"colorscale": MASK_COLOURS, "cmin": 0, "cmax": top, "colorbar": bar}


def share_text(share: float) -> str:
    """Empty for exactly zero, so that a column that was dropped differs from one barely kept."""
    if share == 0:
        return ""
    return "<1%" if share < 0.005 else f"{share:.0%}"


def share_cells(
    shares: np.ndarray, across: Sequence[object], down: Sequence[object], **axes: str
) -> list[dict[str, Any]]:
    """A heatmap of `shares` (down, across) with each one printed on it."""
    cells = {
        "type": "heatmap",
        "x": across,
        "y": down,
        "z": shares,
        # Pale enough to carry text in either theme.
        "colorscale": [[0, faded(BLUE, 0.04)], [0.25, faded(BLUE, 0.28)], [1, faded(BLUE, 0.6)]],
        "zmin": 0,
        "zmax": float(shares.max()),
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": "%{y}<br>%{x}<br><b>%{z:.1%}</b><extra></extra>",
    }
    # A trace of its own, because a heatmap's text does not follow the theme.
    texts = {
        "type": "scatter",
        "mode": "text",
        "x": [x for _ in down for x in across],
        "y": [y for y in down for _ in across],
        "text": [plain(share_text(share)) for share in shares.ravel()],
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [cells | axes, texts | axes]
