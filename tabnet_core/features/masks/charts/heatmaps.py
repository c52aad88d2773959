"""Mask heatmaps: a line for each column, and a thin slice for each row of the table.

Columns run down the side so that their names stay level, however long they are.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import fixed_margins, label_width, plain, shorten
from tabnet_core.display.mask_scale import mask_scale
from tabnet_core.display.theme import styled
from tabnet_core.features.masks.charts.strip import strip_ticks, strip_trace
from tabnet_core.features.masks.ordering import order_rows
from tabnet_core.features.masks.view import SIMILARITY, MaskView
from tabnet_core.measures.cells import cell_text

# In pixels. Widths are those of the plot at 1280 and 390 px, and only decide which labels fit.
_WIDTH, _NARROW_WIDTH, _TITLE, _TICKS, _STRIP, _GAP = 680, 240, 24, 18, 10, 14
_MOST_ACROSS = 4
_GUTTER = 0.02
_AXIS = {"type": "category", "showgrid": False, "zeroline": False, "ticks": "", "tickangle": 0}

# A title, the values that the rows are ordered by, and the heatmap under their strip.
_Panel = tuple[str, pd.Series, dict[str, Any]]


def mask_heatmaps(view: MaskView, order: str = SIMILARITY) -> go.Figure:
    """The aggregate on top and every step below it, on one colour scale."""
    drawn, values = order_rows(view.drawn(view.rows_drawn), order)
    cells, grid = _heatmap(drawn, None), _Grid(view)
    is_mean = view.chosen_member is None and view.members > 1
    whose = f", mean of {view.members} members" if is_mean else f" of member {view.member + 1}"
    grid.add([(f"<b>Aggregate</b> · all steps{whose}", values, cells)], labelled=True)
    masks = drawn.masks[..., view.columns]
    steps = [
        (f"<b>Step {i + 1}</b> · {share:.0%} of the decision", values, cells | {"z": masks[i].T})
        for i, share in enumerate(view.step_shares)
    ]
    grid.add(steps, labelled=False)
    return grid.figure()


def group_heatmaps(view: MaskView, groups: dict[str, MaskView], step: int | None) -> go.Figure:
    """One step, or the aggregate, of groups of the view's rows."""
    panels, grid = [], _Grid(view)
    for title, group in groups.items():
        drawn, values = order_rows(group.drawn(view.rows_drawn // (1 if view.narrow else 2)))
        panels.append((f"<b>{plain(shorten(title, 44))}</b>", values, _heatmap(drawn, step)))
    grid.add(panels, labelled=True)
    return grid.figure()


def _heatmap(view: MaskView, step: int | None) -> dict[str, Any]:
    cells = (view.cells(view.names[column]).tolist() for column in view.columns)
    return {
        # Text, on a category axis: hover and clicks then name the row of the table.
        "x": view.table_rows.astype(str),
        "y": view.labels,
        "z": view.mask(step)[:, view.columns].T,
        "text": np.array([[_hover_text(cell) for cell in each] for each in cells], object),
        "coloraxis": "coloraxis",
        "hovertemplate": "Row %{x}<br>%{y} = <b>%{text}</b><br>Mask %{z:.1%}<extra></extra>",
    }


def _hover_text(cell: object) -> str:
    return plain(shorten(cell, 60)) if isinstance(cell, str) else cell_text(cell)


class _Grid:
    """Bands of panels from the top down, placed in pixels until the whole height is known."""

    def __init__(self, view: MaskView) -> None:
        self._narrow, lines = view.narrow, len(view.columns)
        self._depth = lines * int(np.clip(240 // lines, 15, 18 if view.narrow else 32))
        self._traces: list[dict[str, Any]] = []
        self._titles: list[dict[str, Any]] = []
        self._axes: dict[str, dict[str, Any]] = {}
        self._height = -_GAP

    def add(self, panels: list[_Panel], *, labelled: bool) -> None:
        """Unlabelled panels have the rows of the very first, and zoom with it."""
        bands = len(panels) if self._narrow else math.ceil(len(panels) / _MOST_ACROSS)
        across = math.ceil(len(panels) / bands)
        for start in range(0, len(panels), across):
            self._add_band(panels[start : start + across], across, labelled)

    def _add_band(self, panels: list[_Panel], across: int, labelled: bool) -> None:
        top = self._height + _GAP
        self._height = top + _TITLE + _TICKS * labelled
        above, below = self._add_line(_STRIP, visible=labelled), self._add_line(self._depth)
        pixels = _NARROW_WIDTH if self._narrow else _WIDTH / across
        for place, (title, values, cells) in enumerate(panels):
            left, width = place * (1 + _GUTTER) / across, (1 + _GUTTER) / across - _GUTTER
            self._titles.append({"text": title, "x": left, "y": top})
            number, span = len(self._titles), [left, min(1, left + width)]
            ticks = strip_ticks(values, pixels) if labelled else {"tickvals": [], "matches": "x"}
            self._axes[f"xaxis{number}"] = {"domain": span, "anchor": above, "side": "top", **ticks}
            shared = {"type": "heatmap", "x": cells["x"], "xaxis": f"x{number}"}
            strip = strip_trace(values, label_width(self._narrow))
            self._traces += [shared | cells | {"yaxis": below}, shared | strip | {"yaxis": above}]

    def _add_line(self, pixels: int, visible: bool = True) -> str:
        """A y axis for a whole band, under the last. Returns its name."""
        number, top = sum(name.startswith("y") for name in self._axes) + 1, self._height
        look = {"anchor": "x", "autorange": "reversed", "dtick": 1, "fixedrange": True}
        self._axes[f"yaxis{number}"] = {"domain": (top + pixels, top), "visible": visible, **look}
        self._height += pixels + 3
        return f"y{number}"

    def figure(self) -> go.Figure:
        height, narrow = self._height, self._narrow
        for name, axis in self._axes.items():
            axis |= _AXIS
            if name.startswith("y"):
                axis["domain"] = [1 - edge / height for edge in axis["domain"]]
        labels = [*self._traces[0]["y"], *self._traces[1]["y"]]
        margin = fixed_margins(labels, top=8, right=4 if narrow else 76, bottom=56 if narrow else 8)
        scale = mask_scale(np.concatenate([trace["z"].ravel() for trace in self._traces[::2]]))
        under = {"orientation": "h", "len": 0.9, "x": 0.5, "y": 0}
        beside = {"len": min(220, height), "lenmode": "pixels", "y": 1}
        scale["colorbar"] |= {"yanchor": "top", **(under if narrow else beside)}
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "top"}
        shift = -margin["l"] if narrow else 0
        titles = [
            {**title, **place, "y": 1 - title["y"] / height, "xshift": shift, "showarrow": False}
            for title in self._titles
        ]
        figure = go.Figure(self._traces, {**self._axes, "annotations": titles, "coloraxis": scale})
        height += margin["t"] + margin["b"]
        # On a phone, a drag must scroll the page.
        return styled(figure, height=height, margin=margin, dragmode=False if narrow else "zoom")
