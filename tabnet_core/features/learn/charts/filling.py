"""The pretraining lesson: a few rows of the table, with guesses in their hidden cells."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BAD, GOOD
from tabnet_core.features.learn.charts.diagram import NO_MARGIN, Diagram
from tabnet_core.features.learn.charts.look import PENGUIN_LABELS, Panels
from tabnet_core.features.learn.filling import Filling
from tabnet_core.words import counted

_SHOWN_ROWS, _ROWS_ON_A_PHONE = 7, 3
_WIDTH, _HEADER, _ROW_HEIGHT = 900, 34, 50


def filling_sentence(filling: Filling) -> str:
    hidden = filling.hidden.sum()
    if not hidden:
        return "No cell is hidden. Move the slider, or click a cell."
    cells = counted(hidden, "hidden cell")
    return (
        f"In {len(filling.truth)} new penguins, TabNet gets {filling.close.sum()} of {cells} "
        f"close. Each column's typical value gets {filling.close_by_default.sum()}."
    )


def filling_figure(filling: Filling, narrow: bool = False) -> go.Figure:
    """A click on a cell gives its row and column as the point's `customdata`.

    On a phone the table is turned, with a line for each column.
    """
    columns = filling.truth.columns
    cells = list(np.ndindex(_ROWS_ON_A_PHONE if narrow else _SHOWN_ROWS, len(columns)))
    if narrow:
        diagram = Diagram(_WIDTH, len(columns) * _ROW_HEIGHT, 0.85)
        width = _WIDTH / (_ROWS_ON_A_PHONE + 1)
        heads = [(width / 2, (c + 0.5) * _ROW_HEIGHT) for c in range(len(columns))]
        centres = [((r + 1.5) * width, (c + 0.5) * _ROW_HEIGHT) for r, c in cells]
    else:
        diagram, width = Diagram(_WIDTH, _HEADER + _SHOWN_ROWS * _ROW_HEIGHT), _WIDTH / len(columns)
        heads = [((c + 0.5) * width, _HEADER / 2) for c in range(len(columns))]
        centres = [((c + 0.5) * width, _HEADER + (r + 0.5) * _ROW_HEIGHT) for r, c in cells]
    for name, head in zip(columns, heads, strict=True):
        diagram.text(head, f"<b>{PENGUIN_LABELS.get(name, name)}</b>")
    size = (width - 5, _ROW_HEIGHT - 5)
    for cell, (x, y) in zip(cells, centres, strict=True):
        truth = _shown(filling.truth.iat[cell])
        if not filling.hidden[cell]:
            diagram.box((x, y), size, truth, fill=0.08, edge=0)
            continue
        colour, mark = (GOOD, "✓") if filling.close[cell] else (BAD, "✗")
        diagram.box((x, y), size, colour=colour, fill=0.2, edge=1.5)
        diagram.text((x, y - 8), f"<b>{_shown(filling.guesses.iat[cell])}</b> {mark}", 16)
        diagram.text((x, y + 11), f"truly {truth}", 13)
    diagram.draw(panels := Panels())
    # Unseen bars fill the cells, to catch a click anywhere in one.
    panels.add(
        "bar",
        x=[x for x, _ in centres],
        base=[y - _ROW_HEIGHT / 2 for _, y in centres],
        y=[_ROW_HEIGHT] * len(cells),
        width=width,
        customdata=cells,
        marker={"color": "rgba(0,0,0,0)"},
        hoverinfo="none",
    )
    return panels.figure(diagram.height, margin=NO_MARGIN, hovermode="closest")


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}"
