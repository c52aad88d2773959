"""What if: change one of the row's values, or several at once."""

from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from tabnet_core.data.encoding import level_key
from tabnet_core.display.labels import shorten
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import is_narrow, safe
from tabnet_core.features.one_row.page.address import set_edits
from tabnet_core.features.one_row.page.loading import Case
from tabnet_core.features.one_row.row import as_edit
from tabnet_core.features.one_row.sentences import edit_caution
from tabnet_core.measures.cells import BLANK

_MOST_LEVELS = 2_000
_MOST_FIELDS, _MOST_UNDO_BUTTONS = 60, 6
_ROWS_FOR_A_STEP = 2_000
_WIDTH, _NARROW_WIDTH, _FIELD_WIDTH = 220, 170, 156


def show_editor(case: Case) -> str:
    """Returns the column under What if. It starts on the one that moved this row most."""
    before, row, names = case.before, case.now.row, case.before.by_effect
    width = _NARROW_WIDTH if is_narrow() else _WIDTH
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        name = st.selectbox("What if", names, width=width, **kept("what_if_column", names))
        unit = before.row.unit(name)
        label = safe(f"were, in {shorten(unit, 16)}" if unit else "were")
        change = partial(_apply, case, "what_if_value", [name])
        _field(case, name, label, "what_if_value", width=width, on_change=change)
        several = st.toggle("Edit several", **kept("editing", default=row.number is None))
        if row.number is not None:
            _show_undo(case)
    if several:
        _show_form(case, names[: min(len(before.names), _MOST_FIELDS)])
    for cautioned in dict.fromkeys([name, *row.edits]):
        if note := edit_caution(case.now, cautioned, load_table(case.run)[cautioned]):
            st.caption(f":orange[:material/info:] {safe(note)}")
    return name


def _show_undo(case: Case) -> None:
    edits = case.now.row.edits
    for name in list(edits)[:_MOST_UNDO_BUTTONS]:
        old, new = (shorten(each.row.text(name), 18) for each in (case.before, case.now))
        st.button(
            safe(f"{shorten(name, 18)}: {old} → {new}"),
            key=f"undo-{name}",
            icon=":material/undo:",
            help="Undo this edit",
            on_click=set_edits,
            args=({other: value for other, value in edits.items() if other != name},),
        )
    if len(edits) > 1:
        st.button(f"Undo all {len(edits)}", type="tertiary", on_click=set_edits, args=({},))


def _show_form(case: Case, chosen: list[str]) -> None:
    row = case.now.row
    names = [name for name in row.coders if name in chosen]
    with st.form("several"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            for name in names:
                _field(case, name, safe(shorten(row.titled(name), 22)), "field", width=_FIELD_WIDTH)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button(
                "Predict", type="primary", on_click=_apply, args=(case, "field", names)
            )
            notes = ["An empty field is a blank."]
            if len(names) < len(case.now.names):
                notes.append(f"These {len(names)} move this row most; What if has the others.")
            elif len(names) < len(row.coders):
                notes.append("Columns that the network never sees are left out.")
            st.caption(" ".join(notes))


def _key(case: Case, kind: str, name: str) -> str:
    return f"{kind}-{case.run.id}-{case.now.row.number}-{name}"


def _apply(case: Case, kind: str, names: list[str]) -> None:
    edits = dict(case.now.row.edits)
    for name in names:
        value = st.session_state[_key(case, kind, name)]
        if value == case.before.row.editable(name):
            edits.pop(name, None)
        else:
            edits[name] = as_edit(value)
    set_edits(edits)


def _field(case: Case, name: str, label: str, kind: str, **options: Any) -> None:
    # The widget is set from the edits on each run, so that undoing one resets it too.
    coder, key = case.now.row.coders[name], _key(case, kind, name)
    st.session_state[key] = own = case.now.row.editable(name)
    options["key"] = key
    if coder.kind == "category":
        levels = [level_key(level) for level in coder.levels[:_MOST_LEVELS]]
        listed = levels if own is None or own in levels else [own, *levels]
        st.selectbox(label, listed, index=None, placeholder=BLANK, **options)
    elif coder.kind == "date":
        st.datetime_input(label, None, datetime.min, datetime.max, **options)
    else:
        values = coder.encode(load_table(case.run)[name].head(_ROWS_FOR_A_STEP)) + coder.offset
        step = _step(values[~np.isnan(values)])
        st.number_input(label, value=None, step=step, format="%.10g", placeholder=BLANK, **options)


def _step(values: np.ndarray) -> float:
    spread = float(values.std()) if len(values) else 0.0
    step = float(10.0 ** np.floor(np.log10(spread / 2))) if spread else 1.0
    return max(step, 1.0) if (values % 1 == 0).all() else step
