"""Choosing the row: by number, by an id, or as a notable one."""

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.data.checks.unusable import has_id_name
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import safe
from tabnet_core.features.masks import LEAST_SURE, MOST_WRONG, TYPICAL, collect_masks
from tabnet_core.features.one_row.page.address import select_row
from tabnet_core.measures.cells import cell_text
from tabnet_core.runs.run import Run

_MEANINGS = {
    TYPICAL: "A row whose masks are nearest to those of most rows, and that is predicted well.",
    MOST_WRONG: "The test row with the largest error.",
    LEAST_SURE: "The test row whose top two classes are closest or, when predicting a number, "
    "on which the members differ most.",
}


def show_picker(run: Run, number: int | None) -> None:
    st.session_state["row_number"] = number
    st.number_input(
        "Row",
        0,
        run.rows - 1,
        value=None,
        placeholder="New",
        key="row_number",
        on_change=lambda: select_row(st.session_state["row_number"]),
        help="Its position in your table, counted from 0.",
        width=130,
    )
    picks = run.job(collect_masks).result.picks
    places = {label: rows.index(number) for label, rows in picks.items() if number in rows}
    # A row can be on several lists. The one being walked through lights up, or else its best.
    followed = st.query_params.get("pick", "")
    lit = followed if followed in places else min(places, key=places.__getitem__, default=None)
    for label, rows in picks.items():
        place = places[label] if label == lit else -1
        st.button(
            f"{label} · {place + 1}" if place > 0 else label,
            key=f"pick-{label}",
            type="primary" if place >= 0 else "secondary",
            help=f"{_MEANINGS[label]} Press again for the next.",
            disabled=not rows,
            on_click=select_row,
            args=(rows[(place + 1) % len(rows)] if rows else number, label),
        )
    st.button(
        "New row",
        type="primary" if number is None else "secondary",
        on_click=select_row,
        args=[None],
    )
    with st.popover("Find by id"):
        _find(run)


def _find(run: Run) -> None:
    table = load_table(run)
    used = {*run.spec.columns, run.spec.target}
    likeliest_first = sorted(table.columns, key=lambda name: (not has_id_name(name), name in used))
    column = st.selectbox("Column", likeliest_first, key="id_column", width=280)

    def search() -> None:
        text = st.session_state["row_id"].strip()
        found = list(_rows_holding(table[column], text)) if text else []
        if found:
            select_row(int(found[0]))
        if text and len(found) != 1:
            count = f"This is the first of {len(found):,} rows" if found else "There is no row"
            st.session_state["row_id_note"] = f"{count} where {column} is {text}."

    st.text_input("Value", key="row_id", on_change=search, placeholder="Type it and press Enter")
    if note := st.session_state.pop("row_id_note", None):
        st.caption(safe(note))


def _rows_holding(cells: pd.Series, text: str) -> np.ndarray:
    """An exact match if there is one, else whatever matches but for case."""
    codes, values = pd.factorize(cells)
    texts = pd.Series([cell_text(value, 15).strip() for value in values.tolist()], dtype=str)
    matches = texts == text
    if not matches.any():
        matches = texts.str.casefold() == text.casefold()
    return np.flatnonzero(np.isin(codes, np.flatnonzero(matches)))
