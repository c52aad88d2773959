"""Starting a run from a button.

Streamlit abandons a script when the browser sends anything new, such as a cell's late edit, and
forgets that a button was pressed. So a press is kept in the session until the run is on screen.
A second attempt finds the run that the first one stored.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from tabnet_core.runs.run import problem_of
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.store import Store
from tabnet_core.ui import visitor
from tabnet_core.ui.current import go_to
from tabnet_core.ui.text import errors_as_messages

_PRESSED, _PAGE = "pressed_start", "page_of_last_script"


def keeping_press(key: str) -> dict[str, Any]:
    """The arguments of a button that `is_pressed` asks about. `key` names what it starts from."""
    return {"on_click": lambda: st.session_state.update({_PRESSED: key})}


def is_pressed(key: str) -> bool:
    """A page has one such button, so a press under another key is out of date."""
    if st.session_state.get(_PRESSED) != key:
        forget_press()
    return _PRESSED in st.session_state


def forget_press() -> None:
    st.session_state.pop(_PRESSED, None)


def enter_page(title: str) -> None:
    """Leaving a page answers its press: coming back must not start anything."""
    if st.session_state.get(_PAGE) != title:
        forget_press()
        st.session_state[_PAGE] = title


@contextmanager
def answering_press() -> Iterator[None]:
    """Wraps `start_run` and its preparation. A refusal is shown, and ends the press."""
    with errors_as_messages(), st.spinner("Starting…"):
        try:
            yield
        except Exception:  # not Streamlit's interruptions, which are BaseExceptions
            forget_press()
            raise


def start_run(table: pd.DataFrame, spec: RunSpec) -> NoReturn:
    """Check, store and queue a new run, then open it on Train."""
    problem_of(table.rename(columns=str), spec)
    run = Store().create(table, replace(spec, owner=visitor.owner()))
    run.start()
    st.session_state["run_id"] = run.id
    go_to("train")
