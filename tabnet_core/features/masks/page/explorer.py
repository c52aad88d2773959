"""The top of the page: the answer, the two checks, the controls and the heatmaps."""

import numpy as np
import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import headline, safe
from tabnet_core.features.masks.charts.heatmaps import COLUMNS_DRAWN, ROWS_DRAWN, mask_heatmaps
from tabnet_core.features.masks.ordering import order_labels
from tabnet_core.features.masks.page.checks import show_checks
from tabnet_core.features.masks.page.common import choose_member, load_masks, show_unseen_columns
from tabnet_core.features.masks.page.filters import choose_filters, facet_labels
from tabnet_core.features.masks.sentences import drawn_note, masks_basis, masks_headline
from tabnet_core.features.masks.view import MaskView
from tabnet_core.runs.run import Run

_ROW_CHOICES = (30, 60, 120, ROWS_DRAWN, 480, 720)
_MOST_COLUMNS = 60


def show_explorer(run: Run) -> tuple[MaskView, np.ndarray]:
    """Returns the selected rows and the columns drawn, for the sections below."""
    everything = load_masks(run)
    answer = st.container(gap="xsmall")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox(
            "Order rows by", order_labels(everything), key="order", bind="query-params", width=220
        )
        filters = st.multiselect(
            "Filter rows by",
            facet_labels(everything),
            key="filters",
            placeholder="Class, right or wrong, a column…",
            select_all=False,
        )
        everything = everything.of_member(choose_member(everything))
        display = st.popover("Display", icon=":material/tune:")
    with st.container():
        view = everything.where(choose_filters(everything, filters, f"filter-{run.id}"))
    with display:
        rows = st.select_slider("Most rows drawn", _ROW_CHOICES, ROWS_DRAWN, key="rows_drawn")
        columns = _choose_columns(view if len(view) else everything)
    with answer:
        if len(view):
            headline(masks_headline(view), masks_basis(view))
        else:
            headline("No row matches.", f"Widen the filters: {view.selection}.")
        show_checks(run)
    if len(view):
        show_chart(
            mask_heatmaps(view, order, rows=rows, columns=columns),
            key="masks",
            alt="Heatmaps of the aggregate mask and of each step's mask, for rows and columns.",
        )
        st.caption(
            "Each upright slice is a row of your table: hover for its values, **click to open "
            f"it**, drag to zoom. {safe(drawn_note(view, rows, columns))}"
        )
    show_unseen_columns(run, view)
    return view, columns


def _choose_columns(view: MaskView) -> np.ndarray:
    count = len(view.names)
    if count > COLUMNS_DRAWN:
        most = min(count, _MOST_COLUMNS)
        count = st.slider("Most attended columns drawn", 2, most, COLUMNS_DRAWN)
    columns = view.top_columns(count)
    return np.sort(columns) if st.toggle("Columns in the table's order") else columns
