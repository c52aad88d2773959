"""A press on a button that starts a run is answered exactly once, whatever interrupts it."""

import shutil

import pytest
import streamlit as st
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.data.samples import SAMPLES
from tabnet_core.display.page import visitor
from tabnet_core.features.table.drafts import create_draft
from tabnet_core.runs.pool import Pool
from tabnet_core.runs.store import Store


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    """The whole app, without workers. AppTest needs a script that calls `main` itself."""
    for method in ("start", "expect_work"):
        monkeypatch.setattr(Pool, method, lambda self: None)
    shutil.copytree(BUNDLE / "pages", tmp_path / "pages")
    script = tmp_path / "script.py"
    script.write_text(f"import runpy\nrunpy.run_path({str(BUNDLE / 'app.py')!r})['main']()")
    # As under st.App, a page runs through `main` and never alone.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    app = AppTest.from_file(str(script), default_timeout=180)
    content = SAMPLES["penguins"].load().to_csv(index=False).encode()
    app.query_params["table"] = create_draft("penguins.csv", content, visitor.owner()).id
    return app.run()


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def interrupt_next_start(monkeypatch):
    """As a late message from the browser does: after the run is stored, before it is opened."""
    create = Store.create

    def interrupted(*arguments):
        monkeypatch.setattr(Store, "create", create)
        create(*arguments)
        st.rerun()

    monkeypatch.setattr(Store, "create", interrupted)


def destination(app):
    return app.session_state["tab_errands"].destination


def test_an_interrupted_start_still_opens_its_one_run(dashboard, store, monkeypatch):
    interrupt_next_start(monkeypatch)
    press(dashboard, "Analyse")
    (run,) = store.runs()
    assert destination(dashboard) == ("train", {"run": [run.id]})
