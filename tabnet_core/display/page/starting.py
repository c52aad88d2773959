"""Starting a run from a button."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.display.page import moving, visitor
from tabnet_core.display.page.current import load_table, own_runs
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.display.page.moving import this_tab
from tabnet_core.runs.run import Run, problem_of
from tabnet_core.runs.spec import RunSpec, distinct_name
from tabnet_core.runs.store import Store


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
