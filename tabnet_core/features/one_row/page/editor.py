"""What if: change any of the row's values."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.data.encoding import ColumnCoder, level_key
from tabnet_core.display.labels import shorten
from tabnet_core.display.page.loading import load_table
from tabnet_core.display.page.text import safe
from tabnet_core.features.one_row.page.address import set_edits
from tabnet_core.features.one_row.page.loading import Case
from tabnet_core.measures.cells import BLANK, cell_text

_LABEL = "were"
_MOST_LEVELS = 2_000


def show_editor(case: Case) -> str:
    """Returns the column that is being edited."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = _choose_column(case)
        _choose_value(case, case.now.row.coders[name])
        for edited in case.edits:
            old, new = (
                shorten(cell_text(r.row.cells[edited]), 18) for r in (case.before, case.now)
            )
            st.button(
                safe(f"{shorten(edited, 18)}: {old} → {new}"),
                key=f"undo-{edited}",
                icon=":material/undo:",
                help="Undo this edit",
                on_click=set_edits,
                args=({other: value for other, value in case.edits.items() if other != edited},),
            )
        if len(case.edits) > 1:
            st.button("Undo all", type="tertiary", on_click=set_edits, args=({},))
    if note := _caution(case, name):
        st.caption(f":orange[:material/info:] {safe(note)}")
    return name


def _choose_column(case: Case) -> str:
    """It starts on the column that moved this row most."""
    before, key = case.before, f"what_if_column-{case.run.id}-{case.number}"
    by_effect = [before.names[i] for i in np.argsort(-np.abs(before.shap).sum(axis=1))]
    names = list(dict.fromkeys([*by_effect, *before.row.coders]))
    return st.selectbox("What if", names, key=key, width=220)


def _choose_value(case: Case, coder: ColumnCoder) -> None:
    # The widget is set from the edits on each run, so that undoing one resets it too.
    key = f"what_if_value-{case.run.id}-{case.number}-{case.now.row.position(coder.name)}"
    original, cell = (_editable(coder, r.row.cells[coder.name]) for r in (case.before, case.now))

    def apply() -> None:
        value = st.session_state[key]
        edits = {name: old for name, old in case.edits.items() if name != coder.name}
        if value != original:
            edits[coder.name] = value.isoformat() if isinstance(value, datetime) else value
        set_edits(edits)

    st.session_state[key] = cell
    _WIDGETS[coder.kind](case, coder, {"key": key, "on_change": apply, "width": 220})


def _editable(coder: ColumnCoder, cell: Any) -> Any:
    """A cell as its widget holds it. A blank is None, and so is a level that training never saw."""
    codes = coder.encode(pd.Series([cell]))
    if np.isnan(codes[0]):
        return None
    if coder.kind == "category":
        return level_key(coder.levels[int(codes[0])])
    if coder.kind == "date":
        return coder.decode(codes)[0].to_pydatetime()
    return float(codes[0] + coder.offset)


def _level(case: Case, coder: ColumnCoder, options: dict[str, Any]) -> None:
    own = st.session_state[options["key"]]
    levels = [level_key(level) for level in coder.levels[:_MOST_LEVELS]]
    listed = levels if own is None or own in levels else [own, *levels]
    st.selectbox(_LABEL, listed, index=None, placeholder=BLANK, **options)


def _number(case: Case, coder: ColumnCoder, options: dict[str, Any]) -> None:
    codes = _codes_of(case, coder)
    spread = float(codes.std()) if len(codes) else 0.0
    step = 10.0 ** np.floor(np.log10(spread / 2)) if spread else 1.0
    if ((codes + coder.offset) % 1 == 0).all():
        step = max(step, 1.0)
    st.number_input(
        _LABEL, value=None, step=float(step), format="%.10g", placeholder=BLANK, **options
    )


def _date(case: Case, coder: ColumnCoder, options: dict[str, Any]) -> None:
    st.datetime_input(_LABEL, None, datetime.min, datetime.max, **options)


_WIDGETS: dict[str, Callable[[Case, ColumnCoder, dict[str, Any]], None]] = {
    "category": _level,
    "number": _number,
    "date": _date,
}


def _codes_of(case: Case, coder: ColumnCoder) -> np.ndarray:
    codes = coder.encode(load_table(case.run)[coder.name])
    return codes[~np.isnan(codes)]


def _caution(case: Case, name: str) -> str | None:
    row = case.now.row
    coder, cell = row.coders[name], row.cells[name]
    if name not in case.now.names:
        return f"The network never sees {name}, so changing it changes nothing."
    code = coder.encode(pd.Series([cell]))[0]
    if np.isnan(code):
        return None if pd.isna(cell) else f"No training row has {cell} here, so it counts as blank."
    if coder.kind == "category" or name not in case.edits:
        return None
    codes = _codes_of(case, coder)
    if codes.min() <= code <= codes.max():
        return None
    low, high = map(cell_text, coder.decode(np.array([codes.min(), codes.max()])))
    return f"In your table {name} runs from {low} to {high}; the model knows nothing beyond that."
