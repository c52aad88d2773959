"""What surrounds every page: the menu, the run picker and the handling of refusals."""

from datetime import datetime
from itertools import groupby
from pathlib import Path

import streamlit as st

from tabnet_core.display.labels import shorten
from tabnet_core.display.page import current
from tabnet_core.display.page.elements import show_error
from tabnet_core.display.page.moving import go_to, link_query, this_tab
from tabnet_core.display.views import Feature
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs.run import Run
from tabnet_core.runs.store import Store

# A lens over three mask cells.
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<g fill="none" stroke="#3b76f0" stroke-width="3" stroke-linecap="round">
<circle cx="14" cy="14" r="11"/><path d="M22.5 22.5 29 29"/></g>
<g fill="#3b76f0"><rect x="8.5" y="8.5" width="5" height="5" rx="1"/>
<rect x="14.5" y="8.5" width="5" height="5" rx="1" opacity=".3"/>
<rect x="8.5" y="14.5" width="5" height="5" rx="1" opacity=".3"/>
<rect x="14.5" y="14.5" width="5" height="5" rx="1" fill="#e08a00"/></g></svg>"""


def show_sidebar(menu: list[tuple[Feature, st.Page]]) -> None:
    st.html(Path(__file__).with_name("style.css"))
    query = link_query()
    with st.sidebar:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.image(LOGO, width=30)
            st.markdown("**TabNet Lens**")
        # Our own links, because Streamlit's menu drops the run from the address.
        with st.container(key="menu", gap=None):
            for group, entries in groupby(menu, lambda entry: entry[0].group):
                st.caption(group)
                for feature, page in entries:
                    icon = f":material/{feature.icon}:"
                    st.page_link(page, icon=icon, query_params=query, width="stretch")
        _pick_run(current.run_id())


def _pick_run(run_id: str | None) -> None:
    labels = _labels(current.own_runs())
    if not labels:
        return
    # One widget a run and name, and no callback: a late message from the last run is no choice.
    chosen = st.selectbox(
        "Run",
        labels,
        index=list(labels).index(run_id) if run_id in labels else None,
        format_func=lambda option: labels.get(option, option),
        key=f"run_picker-{run_id and hash((run_id, labels.get(run_id)))}",
        placeholder="Open a run",
    )
    if chosen not in (None, run_id):
        # With no run open, Data is only the way in.
        is_entering = run_id is None and this_tab().page == "data"
        go_to(
            current.opening_page(Store().open(chosen)) if is_entering else None,
            run=chosen,
            table=None,
        )


def _labels(runs: list[Run]) -> dict[str, str]:
    """Runs of one name differ by their time; the selectbox needs distinct labels."""
    labels: dict[str, str] = {}
    for run in reversed(runs):
        label = shorten(run.spec.name, 40)
        if label in labels.values():
            label = f"{label} · {datetime.fromtimestamp(run.created):%d %b %H:%M:%S}"
        labels[run.id] = label if label not in labels.values() else f"{label} · {run.id[:4]}"
    return dict(reversed(labels.items()))


def show_refusal(error: Exception) -> bool:
    """For errors in callbacks and fragments. True tells Streamlit to show no traceback."""
    if isinstance(error, TabNetLensError):
        show_error(error)
    return isinstance(error, TabNetLensError)
