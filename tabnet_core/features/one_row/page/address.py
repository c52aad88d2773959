"""The row and its edits live in the address, as `?row=` and `?edits=`, so a link shares both."""

import json

import streamlit as st

from tabnet_core.data.encoding import Level
from tabnet_core.display.page.text import show_warning
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.one_row.row import Edits
from tabnet_core.runs.run import Run


def current_row(run: Run, default: int) -> int:
    """From the address; a link that dropped it gets it back from the session."""
    remembered = f"row-of-{run.id}"
    number = st.session_state.get(remembered, default)
    text = st.query_params.get("row", str(number))
    if text.isdecimal() and len(text) < 20 and int(text) < run.rows:
        number = int(text)
    else:
        show_warning(f"There is no row {text[:20]}: this table has rows 0 to {run.rows - 1:,}.")
    st.session_state[remembered] = number
    if st.query_params.get("row") != str(number):
        st.query_params["row"] = str(number)
    return number


def select_row(number: int) -> None:
    st.query_params["row"] = str(number)
    set_edits({})


def current_edits() -> Edits:
    try:
        edits = json.loads(st.query_params.get("edits", "{}"))
    except ValueError:
        edits = None
    if not isinstance(edits, dict) or not all(isinstance(v, Level | None) for v in edits.values()):
        raise TabNetLensError("The edits in this address cannot be read. Enter them again.")
    return edits


def set_edits(edits: Edits) -> None:
    if edits:
        st.query_params["edits"] = json.dumps(edits, ensure_ascii=False, separators=(",", ":"))
    else:
        st.query_params.pop("edits", None)
