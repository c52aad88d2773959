"""One row's prediction across the values of one column."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, label_width, plain, shorten
from tabnet_core.display.mask_scale import category_axis
from tabnet_core.display.theme import BLUE, ORANGE, height_for, styled
from tabnet_core.features.one_row.charts.panels import bars, padded_range
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.measures.cells import cell_text


def sweep_chart(row: Explained, swept: pd.Series, narrow: bool = False) -> go.Figure:
    axis: dict[str, Any] = {"title": plain(shorten(row.subject, 40))}
    if row.facts.classes:
        axis |= {"tickformat": ".3~%", "rangemode": "tozero"}
    name, texts = str(swept.name), [row.amount(each) for each in swept]
    own = row.row.cells[name]
    if row.row.coders[name].kind == "category":
        levels = [cell_text(value) for value in swept.index]
        colours = [ORANGE if level == cell_text(own) else BLUE for level in levels]
        trace = bars(
            axis_labels(levels, label_width(narrow)), swept, texts, marker={"color": colours}
        )
        axis |= {"range": padded_range(np.append(swept, 0), 0.4 if narrow else 0.1), "nticks": 5}
        names = category_axis(len(levels), down=True)
        return styled(go.Figure([trace]), height=height_for(len(levels)), xaxis=axis, yaxis=names)
    hover = "%{x}: %{text}<extra></extra>"
    line = {"color": BLUE, "width": 2.5}
    curve = go.Scatter(
        x=swept.index, y=swept, text=texts, mode="lines", line=line, hovertemplate=hover
    )
    dot = go.Scatter(
        x=[] if pd.isna(own) else [own],
        y=[row.outputs[row.output]],
        mode="markers",
        marker={"color": ORANGE, "size": 13},
        cliponaxis=False,
        hoverinfo="skip",
    )
    along = plain(shorten(row.row.titled(name), 44))
    return styled(go.Figure([curve, dot]), showlegend=False, xaxis_title=along, yaxis=axis)
