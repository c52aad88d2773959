"""A press on a button that starts a run is answered exactly once, whatever interrupts it."""

import math
import shutil

import pytest
import streamlit as st
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.data.samples import SAMPLES
from tabnet_core.display.page import starting, visitor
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


def test_an_interrupted_start_still_opens_its_one_run(dashboard, store, monkeypatch):
    interrupt_next_start(monkeypatch)
    press(dashboard, "Analyse")
    (first,) = store.runs()
    assert (dashboard.title[0].value, dashboard.session_state["run_id"]) == ("Train", first.id)

    interrupt_next_start(monkeypatch)
    dashboard.switch_page("pages/train.py").run()
    dashboard.toggle[0].set_value(True)
    press(dashboard, "Train as a new run")
    second, _ = store.runs()
    assert second.spec.pretrain
    assert dashboard.session_state["run_id"] == second.id


@pytest.mark.parametrize(
    ("address", "late_seconds", "page"),
    [
        pytest.param(["table"], math.inf, "Train", id="a late message"),
        pytest.param(["run"], math.inf, "Train", id="one sent as the address changes"),
        pytest.param(["table"], 0, "Data", id="the Back button"),
        pytest.param(["run", "table"], math.inf, "Data", id="the menu"),
    ],
)
def test_only_the_user_goes_back_to_data(
    dashboard, store, monkeypatch, address, late_seconds, page
):
    monkeypatch.setattr(starting, "_LATE_SECONDS", late_seconds)
    press(dashboard, "Analyse")
    dashboard.switch_page("pages/data.py")
    dashboard.query_params = {name: dashboard.session_state[f"{name}_id"] for name in address}
    assert dashboard.run().title[0].value == page
    assert len(store.runs()) == 1


def test_a_refusal_ends_the_press(dashboard, store):
    press(dashboard, "Analyse")
    dashboard.switch_page("pages/train.py").run()
    excluded = dashboard.multiselect[0]
    excluded.set_value(excluded.options)
    press(dashboard, "Train as a new run")
    assert "Every column is excluded" in dashboard.error[0].value
    assert not dashboard.run().error
    assert len(store.runs()) == 1
