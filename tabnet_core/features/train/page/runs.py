"""The visitor's runs, to reopen, rename or delete."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

import streamlit as st

from tabnet_core.display.labels import shorten
from tabnet_core.display.page import current, visitor
from tabnet_core.display.page.elements import errors_as_messages, safe, show_warning
from tabnet_core.display.page.moving import go_to, keeping_press, this_tab
from tabnet_core.display.trust import read_trust
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.train.compute import pretrain, train
from tabnet_core.runs.run import Run
from tabnet_core.runs.store import Store
from tabnet_core.words import counted

_PAGE_SIZE = 8


def show_runs() -> None:
    runs = current.own_runs()
    # Nobody can be shown to own a damaged run, so a shared server leaves those to its host.
    unreadable = {} if visitor.is_hosted() else Store().unreadable()
    if not runs and not unreadable:
        return
    st.subheader("Your runs", anchor=False)
    listing = st.container(gap="xsmall", key="runs")
    page = st.pagination(-(-len(runs) // _PAGE_SIZE)) if len(runs) > _PAGE_SIZE else 1
    with listing:
        for run in runs[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
            _show_run(run)
        for run_id, reason in unreadable.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                show_warning(f"Run {run_id[:6]} cannot be opened. {reason}")
                _dialog_button("Delete", run_id, partial(_confirm_delete, run_id, run_id[:6]))
    if visitor.is_hosted():
        st.caption(
            "This browser lists only its own runs. Anyone who has a run's address can open it, "
            "and whoever runs this server can read your tables."
        )


def _show_run(run: Run) -> None:
    is_open = run.id == current.run_id()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{safe(shorten(run.spec.name, 60))}**")
            facts = (
                f"{datetime.fromtimestamp(run.created):%d %b %Y, %H:%M}",
                counted(run.rows, "row"),
                f"predicts {shorten(run.spec.target)}",
                f"split {run.spec.split.describe()}",
                _outcome(run),
            )
            st.caption(safe(" · ".join(facts)))
        if is_open:
            st.badge("Open now")
        else:
            opening = partial(go_to, current.opening_page(run), run=run.id, table=None)
            st.button("Open", key=f"open-{run.id}", on_click=opening)
        _dialog_button("Rename", run.id, partial(_ask_name, run))
        _dialog_button("Delete", run.id, partial(_confirm_delete, run.id, run.spec.name))


def _dialog_button(label: str, run_id: str, dialog: Callable[[], None]) -> None:
    """The press is kept, or the dialog would close whenever a stage ends."""
    key = f"{label.lower()}-{run_id}"
    st.button(label, **keeping_press(key))
    if this_tab().pressed == key:
        dialog()


def _close_dialog() -> None:
    this_tab().pressed = None


def _outcome(run: Run) -> str:
    status = run.job(train).status
    if run.job(pretrain).status.state == "running":
        return "pretraining"
    if not status.done:
        return {"absent": "not started", "blocked": "on hold"}.get(status.state, status.state)
    with suppress(TabNetLensError):
        if trust := read_trust(run):
            return trust.short
    return "damaged"


@st.dialog("Rename this run", on_dismiss=_close_dialog)
def _ask_name(run: Run) -> None:
    with st.form("rename", border=False), errors_as_messages():
        name = st.text_input("Name", run.spec.name, max_chars=200)
        if st.form_submit_button("Save", type="primary"):
            run.rename(name)
            _close_dialog()
            st.rerun()


@st.dialog("Delete this run?", on_dismiss=_close_dialog)
def _confirm_delete(run_id: str, name: str) -> None:
    st.markdown(f"This stops **{safe(name)}** and removes its table, models and results for good.")
    if st.button("Delete for good", type="primary"):
        with errors_as_messages(), st.spinner("Deleting…"):
            Store().delete(run_id)
            _close_dialog()
            if run_id == current.run_id():
                go_to(run=None)
            st.rerun()
