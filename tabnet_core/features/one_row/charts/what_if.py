"""One row's prediction across the values of one column."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.margins import label_width
from tabnet_core.display.mask_scale import category_axis
from tabnet_core.display.theme import BLUE, ORANGE, height_for, styled
from tabnet_core.features.one_row.charts.panels import padded_range
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.measures.cells import cell_text


def sweep_chart(
    row: Explained,
    name: str,
    values: pd.Series,
    predictions: np.ndarray,
    output: int,
    narrow: bool = False,
) -> go.Figure:
    """`predictions` (values,) are the row's with each of `values` in the column `name`."""
    axis: dict[str, Any] = {"title": plain(shorten(row.subject(output), 40))}
    if row.facts.classes:
        axis |= {"tickformat": ".3~%", "rangemode": "tozero"}
    own, texts = row.row.cells[name], [row.amount(each) for each in predictions]
    if row.row.coders[name].kind == "category":
        levels = [cell_text(value) for value in values]
        bars = go.Bar(
            x=predictions,
            y=axis_labels(levels, label_width(narrow)),
            orientation="h",
            text=texts,
            textposition="outside",
            cliponaxis=False,
            marker_color=[ORANGE if level == cell_text(own) else BLUE for level in levels],
            hovertemplate="%{y}: %{text}<extra></extra>",
        )
        axis |= {
            "range": padded_range(np.append(predictions, 0), 0.3 if narrow else 0.1),
            "nticks": 5,
        }
        names = category_axis(len(levels), down=True)
        return styled(go.Figure(bars), height=height_for(len(levels)), xaxis=axis, yaxis=names)
    hover = {"hovertemplate": "%{x}: %{text}<extra></extra>"}
    line = {"mode": "lines", "line": {"color": BLUE, "width": 2.5}}
    curve = go.Scatter(x=values, y=predictions, text=texts, **line, **hover)
    dot = go.Scatter(
        x=[] if pd.isna(own) else [own],
        y=[row.outputs[output]],
        text=[row.amount(row.outputs[output])],
        mode="markers",
        marker={"color": ORANGE, "size": 13},
        cliponaxis=False,
        **hover,
    )
    along = plain(shorten(row.row.titled(name), 44))
    return styled(go.Figure([curve, dot]), showlegend=False, xaxis_title=along, yaxis=axis)
