"""Mask heatmaps: a line for each column, and a thin slice for each row of the table.

Columns run down the side so that their names stay level, however long they are.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.margins import fixed_margins, label_width
from tabnet_core.display.mask_scale import mask_scale
from tabnet_core.display.theme import styled
from tabnet_core.features.masks.charts.strip import Strip, strip_of
from tabnet_core.features.masks.ordering import Ordering, order_rows
from tabnet_core.features.masks.view import SIMILARITY, MaskView
from tabnet_core.measures.cells import cell_text

ROWS_DRAWN, COLUMNS_DRAWN = 240, 20

# In pixels. Widths are those of the plot at 1280 and 390 px, and only decide which labels fit.
_WIDTH, _NARROW_WIDTH, _TITLE, _TICKS, _STRIP, _GAP = 680, 240, 24, 18, 10, 14
_MOST_ACROSS = 4
_GUTTER = 0.02


def mask_heatmaps(
    view: MaskView,
    order: str = SIMILARITY,
    *,
    rows: int = ROWS_DRAWN,
    columns: np.ndarray | None = None,
    narrow: bool = False,
) -> go.Figure:
    """The aggregate on top and every step below it, on one colour scale."""
    columns = view.top_columns(COLUMNS_DRAWN) if columns is None else columns
    panel = _Rows(order_rows(view.drawn(rows), order), columns, narrow)
    steps = [
        (panel, f"<b>Step {step + 1}</b> · {share:.0%} of the decision", panel.view.masks[step])
        for step, share in enumerate(view.step_shares)
    ]
    grid = _Grid(view, columns, narrow)
    grid.add([(panel, f"<b>Aggregate</b> · {_whose(view)}", panel.view.aggregate)], labelled=True)
    grid.add(steps, labelled=False)
    return grid.figure()


def group_heatmaps(
    groups: dict[str, MaskView], columns: np.ndarray, step: int | None, rows: int, narrow: bool
) -> go.Figure:
    """One step, or the aggregate, of groups of rows."""
    panels = []
    for title, group in groups.items():
        drawn = _Rows(order_rows(group.drawn(rows if narrow else rows // 2)), columns, narrow)
        panels.append((drawn, f"<b>{plain(shorten(title, 44))}</b>", drawn.view.mask(step)))
    grid = _Grid(next(iter(groups.values())), columns, narrow)
    grid.add(panels, labelled=True)
    return grid.figure()


def _whose(view: MaskView) -> str:
    if view.chosen_member is None and view.members > 1:
        return f"all steps, mean of {view.members} members"
    return f"all steps of member {view.member + 1}"


class _Rows:
    """Ordered rows, with what every panel that shows them has in common."""

    def __init__(self, ordering: Ordering, columns: np.ndarray, narrow: bool) -> None:
        self.view = ordering.view
        self.strip: Strip = strip_of(ordering, label_width(narrow))
        # Text, on a category axis: hover and clicks then name the row of the table.
        self.numbers = self.view.table_rows.astype(str)
        cells = (self.view.cells(self.view.names[column]).tolist() for column in columns)
        self.cells = np.array([[_hover_text(cell) for cell in each] for each in cells], object)


def _hover_text(cell: object) -> str:
    return plain(shorten(cell, 60)) if isinstance(cell, str) else cell_text(cell)


_Panel = tuple[_Rows, str, np.ndarray]  # with its title, and its masks (rows, columns)


class _Grid:
    """Bands of panels from the top down. Each panel is a strip above a heatmap."""

    def __init__(self, view: MaskView, columns: np.ndarray, narrow: bool) -> None:
        self._columns = columns
        self._narrow = narrow
        self._labels = axis_labels([view.names[column] for column in columns], label_width(narrow))
        self._band = len(columns) * int(np.clip(240 // len(columns), 15, 18 if narrow else 32))
        self._traces: list[dict[str, Any]] = []
        self._titles: list[dict[str, Any]] = []
        self._axes: dict[str, dict[str, Any]] = {}
        self._drawn: list[np.ndarray] = []
        self._height = 0

    def add(self, panels: Sequence[_Panel], *, labelled: bool) -> None:
        bands = len(panels) if self._narrow else math.ceil(len(panels) / _MOST_ACROSS)
        across = math.ceil(len(panels) / bands)
        for start in range(0, len(panels), across):
            self._add_band(panels[start : start + across], across, labelled)

    def _add_band(self, panels: Sequence[_Panel], across: int, labelled: bool) -> None:
        width = _NARROW_WIDTH if self._narrow else _WIDTH / across
        top = self._height + _TITLE + (_TICKS if labelled else 0)
        for place, (rows, title, values) in enumerate(panels):
            left = place * (1 + _GUTTER) / across
            span = [left, min(1, left + (1 + _GUTTER) / across - _GUTTER)]
            self._titles.append({"text": title, "x": left, "y": self._height})
            # An unlabelled panel has the rows of the first, so it zooms with it.
            follower = {"tickvals": [], "matches": "x"}
            ticks = rows.strip.ticks(width) if labelled else follower
            self._add_panel(rows, values, {"domain": span, **ticks}, top, first=place == 0)
        self._height = top + _STRIP + 3 + self._band + _GAP

    def _add_panel(
        self, rows: _Rows, values: np.ndarray, x_axis: dict[str, Any], top: int, *, first: bool
    ) -> None:
        count = len(self._drawn)
        x, above, below = _suffix(count), _suffix(2 * count), _suffix(2 * count + 1)
        self._axes[f"xaxis{x}"] = {"anchor": f"y{above}", "side": "top", **x_axis}
        side = {"anchor": f"x{x}", "fixedrange": True, "autorange": "reversed"}
        self._axes[f"yaxis{above}"] = {
            "domain": (top, top + _STRIP),
            "visible": first and "ticktext" in x_axis,
            **side,
        }
        self._axes[f"yaxis{below}"] = {
            "domain": (top + _STRIP + 3, top + _STRIP + 3 + self._band),
            **({"dtick": 1} if first else {"visible": False}),
            **side,
        }
        self._drawn.append(values[:, self._columns].T.astype(np.float32))
        shared = {"type": "heatmap", "x": rows.numbers, "xaxis": f"x{x}"}
        mask = {
            "y": self._labels,
            "z": self._drawn[-1],
            "text": rows.cells,
            "coloraxis": "coloraxis",
            "hovertemplate": "Row %{x}<br>%{y} = <b>%{text}</b><br>Mask %{z:.1%}<extra></extra>",
        }
        self._traces.append({**shared, **mask, "yaxis": f"y{below}"})
        self._traces.append({**shared, **rows.strip.trace, "yaxis": f"y{above}"})

    def figure(self) -> go.Figure:
        height = self._height - _GAP
        for name, axis in self._axes.items():
            axis.update(type="category", showgrid=False, zeroline=False, ticks="", tickangle=0)
            if name.startswith("y"):
                axis["domain"] = [max(0, 1 - edge / height) for edge in axis["domain"][::-1]]
        scale = mask_scale(np.concatenate([drawn.ravel() for drawn in self._drawn]))
        labels = [*self._labels, *self._traces[1]["y"]]
        if self._narrow:
            margin = fixed_margins(labels, top=8, right=4, bottom=56)
            bar = {"orientation": "h", "len": 0.9, "x": 0.5, "y": 0, "yanchor": "top"}
            scale["colorbar"] |= bar
        else:
            margin = fixed_margins(labels, top=8, right=76)
            bar = {"len": min(220, height), "lenmode": "pixels", "y": 1, "yanchor": "top"}
            scale["colorbar"] |= bar
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "top"}
        shift = -margin["l"] if self._narrow else 0
        titles = [
            {**title, **place, "y": 1 - title["y"] / height, "xshift": shift, "showarrow": False}
            for title in self._titles
        ]
        layout: dict[str, Any] = {**self._axes, "annotations": titles, "coloraxis": scale}
        # On a phone, a drag must scroll the page.
        layout["dragmode"] = False if self._narrow else "zoom"
        height += margin["t"] + margin["b"]
        return styled(go.Figure(self._traces, layout), height=height, margin=margin)


def _suffix(index: int) -> str:
    return str(index + 1) if index else ""
