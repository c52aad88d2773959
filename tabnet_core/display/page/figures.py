"""Putting a Plotly figure on a page."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tabnet_core.display.page.screen import is_narrow

_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
    "toImageButtonOptions": {"format": "png", "scale": 2},
}


def show_chart(figure: go.Figure, *, key: str, alt: str | None = None, **options: Any) -> Any:
    """Draw a figure in the viewer's theme; tests find it as `.st-key-<key>`.

    `alt` describes it for screen readers. `options` go to st.plotly_chart, such as on_select.
    """
    # Without a pointer to hover, the toolbar would always cover the chart's top.
    config = _CONFIG | {"displayModeBar": False if is_narrow() else "hover"}
    return st.plotly_chart(figure, key=key, alt=alt, config=config, **options)
