"""The top of the page: the answer, the checks, the controls and the heatmaps."""

from dataclasses import replace

import numpy as np
import streamlit as st

from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import (
    errors_as_messages,
    headline,
    is_narrow,
    safe,
    show_chart,
)
from tabnet_core.features.masks import sentences
from tabnet_core.features.masks.charts.heatmaps import mask_heatmaps
from tabnet_core.features.masks.groups import segment_sides
from tabnet_core.features.masks.ordering import order_labels
from tabnet_core.features.masks.page.checks import show_checks
from tabnet_core.features.masks.page.common import choose_member, show_unseen_columns
from tabnet_core.features.masks.page.filters import choose_facets, choose_filters
from tabnet_core.features.masks.stages import read_masks
from tabnet_core.features.masks.view import COLUMNS_DRAWN, ROWS_DRAWN, SEGMENT, SIMILARITY, MaskView
from tabnet_core.measures.conditions import all_of, read_conditions
from tabnet_core.runs.run import Run
from tabnet_core.words import counted

_ROW_CHOICES = (30, 60, 120, ROWS_DRAWN, 480, 720)
_MOST_COLUMNS = 60
_NARROW_ROWS, _NARROW_COLUMNS = 60, 12


def show_explorer(run: Run) -> MaskView:
    """Returns what the controls chose, for the sections below."""
    answer, view = st.container(gap="xsmall"), read_masks(run, load_table(run))
    if text := st.query_params.get("segment"):
        with answer, errors_as_messages():
            view = view.with_segment(read_conditions(text))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        orders, usual = order_labels(view), SEGMENT if view.segment else SIMILARITY
        order = st.selectbox("Order rows by", orders, width=190, **kept("order", orders, usual))
        everything = replace(view, chosen_member=choose_member(run), narrow=is_narrow())
        filters = choose_facets(view)
        display = st.popover("Display", icon=":material/tune:")
    with st.container():
        view = everything.where(choose_filters(everything, filters))
    with display:
        rows, columns = _choose_rows(), _choose_columns(view if len(view) else everything)
        view = replace(view, rows_drawn=rows, chosen_columns=columns)
    with answer:
        _show_answer(view)
        show_checks(run)
    if len(view):
        alt = "Heatmaps of the aggregate mask and of each step's mask, for rows and columns."
        show_chart(mask_heatmaps(view, order), key="masks", alt=alt)
        how = "hover for its values, **click to open it**, drag to zoom, double-click to zoom out"
        how = "**tap to open it**" if is_narrow() else how
        drawn = safe(sentences.drawn_note(view))
        st.caption(f"Each upright slice is a row of your table: {how}. {drawn}")
    show_unseen_columns(run)
    return view


def _show_answer(view: MaskView) -> None:
    if not len(view):
        headline("No row matches.", f"Widen the filters: they ask that {view.selection}.")
    elif view.segment:
        inside = counted(int(view.in_segment.sum()), "sampled row")
        filters = f" Both sides are limited to rows where {view.selection}." * bool(view.conditions)
        headline(
            sentences.groups_answer(view.names, segment_sides(view)),
            f"The segment is where {all_of(view.segment)}: {inside} of {len(view):,}.{filters}",
        )
        st.button(
            "Drop the segment",
            type="tertiary",
            icon=":material/close:",
            on_click=lambda: keep(segment=None, section=None),
        )
    else:
        headline(sentences.masks_headline(view), sentences.masks_basis(view))


def _choose_rows() -> int:
    usual = _NARROW_ROWS if is_narrow() else ROWS_DRAWN
    binding = kept("rows_drawn", _ROW_CHOICES, usual)
    return st.select_slider("Most rows drawn", _ROW_CHOICES, **binding)


def _choose_columns(view: MaskView) -> np.ndarray:
    count, usual = len(view.names), _NARROW_COLUMNS if is_narrow() else COLUMNS_DRAWN
    if count > usual:
        limits = 2, min(count, _MOST_COLUMNS)
        binding = kept("columns_drawn", default=usual, within=limits)
        count = st.slider("Most attended columns drawn", *limits, **binding)
    columns = view.top_columns(count)
    in_order = st.toggle("Columns in the table's order", **kept("table_order", default=False))
    return np.sort(columns) if in_order else columns
