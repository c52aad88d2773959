"""Opening a row of a heatmap on One row. Streamlit itself reports no clicks on heatmaps."""

import streamlit as st

from tabnet_core.display.page.moving import go_to

# A chart is built anew whenever it changes, so each is wired up when the pointer first meets it.
# A click waits to see whether it is the first half of a double-click, which zooms out.
_SCRIPT = """
export default function ({ setTriggerValue }) {
  let waiting, isSecond;
  const wire = (event) => {
    isSecond = waiting !== undefined;
    waiting = clearTimeout(waiting);
    const plot = event.target.closest?.(".js-plotly-plot");
    if (!plot?.on || !plot.closest(".st-key-masks, .st-key-groups")) return;
    if (plot.openRow) plot.removeListener("plotly_click", plot.openRow);
    plot.openRow = ({ points }) => {
      if (isSecond) return;
      waiting = setTimeout(() => {
        waiting = undefined;
        setTriggerValue("row", String(points[0].x));
      }, 400);
    };
    plot.on("plotly_click", plot.openRow);
  };
  document.addEventListener("pointerdown", wire, true);
  return () => document.removeEventListener("pointerdown", wire, true);
}
"""
_listener = st.components.v2.component("row_clicks", js=_SCRIPT)


def open_clicked_row() -> None:
    clicked = _listener(key="row_clicks", on_row_change=lambda: None)
    if clicked.row is not None:
        go_to("one_row", row=clicked.row, member=st.query_params.get("member"))
