"""The run that this tab is looking at. Its id lives in the address, as `?run=`."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.data.problem import Problem
from tabnet_core.display.page import visitor
from tabnet_core.display.page.elements import errors_as_messages, is_narrow, show_error
from tabnet_core.display.page.moving import link_query
from tabnet_core.display.views import Answer, Subject
from tabnet_core.runs.context import Workspace, load_run_model
from tabnet_core.runs.files import stamp
from tabnet_core.runs.pool import Pool
from tabnet_core.runs.run import Run
from tabnet_core.runs.schedule import capacity
from tabnet_core.runs.store import Store


class NothingToShow(Exception):
    """Ends a page early. `st.stop` would end the whole script, and any move to another page."""


def pool() -> Pool:
    """The workers of this server, watched from the first visit on."""
    return _pool_of(str(Store().home))


@st.cache_resource(show_spinner=False)
def _pool_of(home: str) -> Pool:
    workers = Pool(Store(Path(home)), capacity(hosted=visitor.is_hosted()))
    workers.start()
    return workers


def run_id() -> str | None:
    return st.query_params.get("run") or None


def own_runs() -> list[Run]:
    return Store().runs(visitor.owner() if visitor.is_hosted() else None)


def current_run() -> Run | None:
    """The open run, or None. When the address names one that cannot be opened, says why."""
    if chosen := run_id():
        with errors_as_messages():
            run = Store().open(chosen)
            # A folder copied from another machine arrives without its ticket.
            if any(job.status.state == "queued" for job in run.jobs()):
                run.mark_queued()
            return run if visitor.owns(run) else run.shared()
    return None


def require_run() -> Run:
    """The open run. Without one, says what to do and ends the page."""
    run = current_run()
    if run is None:
        show_no_run()
        raise NothingToShow
    return run


def opening_page(run: Run) -> str:
    return "summary" if run.job("tabnet").status.done else "train"


def show_no_run() -> None:
    with st.container(border=True):
        st.markdown("#### No run is open", anchors=False)
        st.markdown("Upload a table or pick a sample, then press **Analyse**.")
        link_to("data", "Choose a table", icon=":material/arrow_forward:")
        link_to("export", "Import a run", icon=":material/upload:")
        if own_runs():
            st.caption("Or pick an earlier run in the sidebar.")


def link_to(page: str, label: str, *, icon: str | None = None, **query: object) -> None:
    """A link to pages/<page>.py that keeps the run. The label is Markdown."""
    st.page_link(
        f"pages/{page}.py", label=f":blue[{label}]", icon=icon, query_params=link_query(**query)
    )


def require_subject() -> Subject:
    """The open run, for its views. Under a model of no use, the page says that first."""
    subject = load_subject(require_run())
    if subject.warning:
        show_error(subject.warning)
    return subject


def load_subject(run: Run) -> Subject:
    return _CachedSubject(run, narrow=is_narrow())


def load_table(run: Run) -> pd.DataFrame:
    return load_subject(run).table


class _CachedSubject(Subject):
    """Every visitor gets the same objects, so never change one in place."""

    @cached_property
    def _kept(self) -> Workspace:
        return _workspace(str(self.run.folder), self.run.is_shared, self.run)

    @property
    def table(self) -> pd.DataFrame:
        return self._kept.table

    @property
    def problem(self) -> Problem:
        return self._kept.problem

    def model(self, name: str = "tabnet") -> Any:
        return _model(str(self.run.folder), name, self.run)

    def recall(self, question: tuple, find: Callable[[], Answer]) -> Answer:
        """Until any file of the run changes, for questions that are made of plain values."""
        if not all(isinstance(part, str | int | float | None) for part in question):
            return find()
        paths = (Path(at, name) for at, _, names in os.walk(self.run.folder) for name in names)
        state = [(path, stamp(path)) for path in paths if not path.name.startswith(".")]
        return _answer(repr((question, self.run.is_shared, self.narrow, state)), find)


@st.cache_resource(max_entries=200, ttl="10m", show_spinner=False)
def _answer(key: str, _find: Callable[[], Answer]) -> Answer:
    found = _find()
    return replace(found, figure=cache(found.figure)) if found.figure else found


# Keys are folders: Streamlit's own hashing reads only a sample of a large table.
@st.cache_resource(max_entries=12, ttl="30m", show_spinner=False)
def _workspace(folder: str, is_shared: bool, _run: Run) -> Workspace:
    return Workspace(_run)


@st.cache_resource(max_entries=12, ttl="30m", show_spinner="Loading the model…")
def _model(folder: str, name: str, _run: Run) -> Any:
    return load_run_model(_run, name)
