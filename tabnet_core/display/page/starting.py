"""Starting a run from a button.

The browser may send a message just after the press, such as a cell's late edit, and Streamlit then
abandons its script for that one. Two things follow:

- It forgets that a button was pressed, so the press is kept in the session. A second attempt
  finds the run that the first one stored.
- If Train is opening already, it goes back to the message's page, so that is sent on again.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from tabnet_core.display.page import visitor
from tabnet_core.display.page.current import go_to
from tabnet_core.display.page.text import errors_as_messages
from tabnet_core.runs.run import problem_of
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.store import Store

_PRESSED, _STARTED, _PAGE = "pressed_start", "last_start", "page_of_last_script"
# After this long, the old address means the browser's Back button and not a late message.
_LATE_SECONDS = 3.0


@dataclass(frozen=True)
class _Start:
    run_id: str
    page: str | None
    earlier_run_id: str | None  # in that page's address
    time: float

    def is_undone_by(self, page: str) -> bool:
        """Whether this script comes from a message sent before the browser reached the run."""
        if page != self.page or time.monotonic() - self.time >= _LATE_SECONDS:
            return False
        if st.query_params.get("run") != self.run_id:
            return st.query_params.get("run") == self.earlier_run_id
        # The browser takes the new address a moment before it leaves the page. A link to Data
        # would have named the table.
        return page == "Data" and "table" not in st.query_params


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
    """Comes first in every script."""
    if st.session_state.get(_PAGE) != title:
        forget_press()  # coming back must not start anything
        st.session_state[_PAGE] = title
    if (start := st.session_state.get(_STARTED)) and start.is_undone_by(title):
        _open(start.run_id)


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
    page, earlier_run_id = st.session_state.get(_PAGE), st.query_params.get("run")
    st.session_state[_STARTED] = _Start(run.id, page, earlier_run_id, time.monotonic())
    forget_press()
    _open(run.id)


def _open(run_id: str) -> NoReturn:
    st.session_state["run_id"] = run_id
    # `is_undone_by` tells this address from a link by its lack of a table.
    go_to("train", table=None)
