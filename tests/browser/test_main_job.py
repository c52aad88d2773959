"""The whole job as a new user does it, and the things that must not lose it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from filelock import FileLock
from playwright.sync_api import expect

from tabnet_core.features import all_features
from tabnet_core.runs.archive import pack_run, unpack_run
from tests.browser.driving import Server, wait_until

SHOWS_NUMBERS = """() => [...document.querySelectorAll('.js-plotly-plot')].some(plot =>
    (plot._fullData ?? [])
    .flatMap(trace => [trace.x, trace.y, trace.z].flatMap(values => Array.from(values ?? [])))
    .flatMap(value => value?.length && typeof value != 'string' ? Array.from(value) : [value])
    .filter(Number.isFinite).length >= 2)"""


def write_customers(path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "tenure": rng.integers(1, 72, 240),
            "plan": rng.choice(["basic", "plus", ""], 240),
            "![x](http://localhost:1/a.png)": rng.normal(size=240).round(2),
        }
    )
    leaves = table["tenure"] + rng.normal(0, 10, 240) < 30
    table.assign(churn=np.where(leaves, "left", "stayed")).to_csv(path, index=False)
    return path


def real_chart(tab):
    tab.page.wait_for_function(SHOWS_NUMBERS)
    return tab.settle().locator(".js-plotly-plot").first


def test_from_a_csv_to_charts_across_a_refresh_and_a_server_crash(open_tab, store, tmp_path):
    with Server(store.home) as server:
        tab = open_tab(server)
        tab.open().locator("input[type=file]").set_input_files(write_customers(tmp_path / "c.csv"))
        tab.page.get_by_role("button", name="Analyse").dblclick()
        expect(tab.page.get_by_role("heading", name="Train", level=1)).to_be_visible()
        (run,) = store.runs()
        assert tab.run_id == run.id

        wait_until(lambda: run.job("tabnet").status.state in ("running", "done"))
        server.kill()
        with server:
            # The first request to the new server is a deep link.
            tab.open("masks", run=run.id)
            expect(real_chart(tab)).to_contain_text("tenure")
            for feature in all_features():
                tab.go_to(feature.title)
                if feature.page == "rankings":
                    tab.page.get_by_text(re.compile("^tenure .*needed")).first.wait_for()
                    expect(real_chart(tab)).to_contain_text("ReliefF")
                elif feature.page in ("effects", "comparison"):
                    real_chart(tab)
                assert tab.run_id == run.id
                assert not tab.settle().get_by_test_id("stAlertContentError").all_inner_texts()
            # Until a small table's folds are done, its headline is only a first look.
            wait_until(lambda: run.job("comparison").status.done)
            tab.go_to("Export")
            with tab.page.expect_download() as started:
                tab.press("Download the report")
            assert b"TabNet learned to predict churn" in started.value.path().read_bytes()
            expect(tab.go_to("Data").get_by_text("c.csv has 240 rows")).to_be_visible()
            tab.page.reload()
            real_chart(tab)
            expect(
                tab.go_to("Train").get_by_text("TabNet learned to predict churn")
            ).to_be_visible()
            assert len(store.runs()) == 1
            assert not [job.key for job in run.jobs() if job.status.stopped]


def test_the_picker_opens_a_run_on_the_same_page(tab, finished_run, shared_store):
    tab.open("train").get_by_test_id("stSidebar").get_by_role("combobox").click()
    tab.page.get_by_role("option", name="Penguins", exact=True).click()
    wait_until(lambda: tab.run_id)
    assert shared_store.open(tab.run_id).spec.name == "Penguins"


def test_a_page_shows_the_finished_text_when_its_stage_ends(tab, finished_run, shared_store):
    run = unpack_run(pack_run(finished_run), shared_store)
    job = run.job("masks")
    done = job.status
    with FileLock(job.lock_path):
        job.write_status(replace(done, state="running", message="Half way"))
        page = tab.open("masks", run=run.id)
        expect(page.get_by_text("Half way")).to_be_visible()
        job.write_status(done)
    assert tab.chart()
    expect(page.get_by_text("Half way")).to_have_count(0)
    shared_store.delete(run.id)
