"""Taking a file from the visitor, and starting a run from a button."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd
import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tabnet_core.data.reading.limits import MAX_FILE_BYTES, MEGABYTE
from tabnet_core.display.page import moving, visitor
from tabnet_core.display.page.address import as_query
from tabnet_core.display.page.current import load_table, own_runs
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.display.page.moving import link_query, set_off, this_tab
from tabnet_core.runs.run import Run, problem_of
from tabnet_core.runs.spec import RunSpec, distinct_name
from tabnet_core.runs.store import Store


def ask_for_file(
    label: str,
    save: Callable[[str, bytes], Mapping[str, object]],
    *,
    key: str,
    page: str | None = None,
    **options: Any,
) -> None:
    """An uploader that hands each file once to `save(name, content)`, and then lets go of it.

    `save` writes it to disk and returns the parameters that show it on `page`, or on this page. It
    must not use Streamlit, which could interrupt it. A refusal is shown, and leaves the file in the
    widget. Tests find the uploader under `.st-key-<key>`.
    """
    tab, context, query = this_tab(), get_script_run_ctx(), link_query()
    with st.container(key=key), errors_as_messages():
        # A new key empties the widget.
        number = tab.uploads
        file = st.file_uploader(
            label, key=f"file{number}-{key}", max_upload_size=MAX_FILE_BYTES // MEGABYTE, **options
        )
        with tab.lock:
            if file and context and number == tab.uploads:
                saved = save(file.name, file.getvalue())
                tab.destination = page or tab.page, as_query({**query, **saved})
                tab.uploads += 1
                memory = cast(MemoryUploadedFileManager, context.uploaded_file_mgr)
                memory.remove_file(context.session_id, file.file_id)
                set_off()


def new_run_button(
    label: str, run: Run, spec: RunSpec | Callable[[], RunSpec], *, key: str, **options: Any
) -> None:
    """A button that analyses this run's table under another spec, and opens the new run.

    A function for `spec` is called on the press, and may refuse with a `TabNetLensError`.
    `options` go to `start_button`.
    """

    def create(owner: str) -> Run:
        chosen = spec() if callable(spec) else spec
        return create_run(load_table(run), chosen, owner, run.original)

    start_button(label, create, key=key, **options)


def start_button(
    label: str,
    create: Callable[[str], Run],
    *,
    key: str,
    page: str = "train",
    in_form: bool = False,
    **options: Any,
) -> None:
    """A button that starts the run of `create(owner)`, once, and opens it on `page`."""
    tab, owner = this_tab(), visitor.owner()
    button = st.form_submit_button if in_form else st.button
    button(label, **moving.keeping_press(key), **options)
    if tab.pressed != key:
        return
    with errors_as_messages(), st.spinner("Starting…"), tab.lock:
        if tab.pressed == key and not tab.destination:
            try:
                run = create(owner)
                run.start()
            except Exception:  # not Streamlit's interruptions, which are BaseExceptions
                tab.pressed = None
                raise
            tab.destination = page, {"run": [run.id]}
            moving.set_off()


def create_run(table: pd.DataFrame, spec: RunSpec, owner: str, original: Path | None = None) -> Run:
    """Check and store a run, under a name that none of its owner's others has."""
    problem_of(table.rename(columns=str), spec)
    name = distinct_name(spec, [run.spec for run in own_runs()])
    return Store().create(table, replace(spec, name=name, owner=owner), original=original)
