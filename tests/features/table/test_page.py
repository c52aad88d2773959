"""A run holds its table and its choices, and Data shows them whatever happened since."""

import numpy as np
import pandas as pd
import pytest
import streamlit as st

from tabnet_core.features.table.drafts import create_draft
from tabnet_core.runs.archive import pack_run, unpack_run
from tabnet_core.runs.original import original_of
from tabnet_core.runs.store import Store
from tests.dashboard import Dashboard


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


def upload(dashboard, name="visits.csv", owner=""):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(200), "dose": rng.normal(10, 1, 200).round(1).astype(object)})
    table.loc[5, "dose"] = "OK"
    table["patient"] = [f"p{row // 10}" for row in range(200)]
    table["day"] = pd.date_range("2024-01-01", periods=200)
    cured = rng.choice(["yes", "no"], 200)
    table = table.assign(bill=np.where(cured == "yes", "paid", "open"), cured=cured)
    draft = create_draft(name, table.to_csv(index=False).encode(), owner)
    return dashboard.open("data", table=draft.id)


def analyse(dashboard):
    assert dashboard.press("Analyse").app.title[0].value == "Train"
    return Store().open(dashboard.run_id)


def ticked(dashboard):
    columns = dashboard.app.dataframe[0].value
    return list(columns["Column"][columns["Use"]])


def test_data_shows_each_run_as_it_was_made_and_undoes_each_choice(dashboard, store):
    first = analyse(upload(dashboard).press("Make those cells blank"))
    dashboard.open("data", run=first.id).press("Ignore it").press("Use anyway")
    second = analyse(dashboard)
    assert "It ignores bill." in dashboard.text
    for _ in range(9):
        create_draft("other.csv", b"a,b\n1,2\n", "")

    assert ticked(dashboard.open("data", run=first.id)) == [
        "dose",
        "patient",
        "day",
        "bill",
        "cured",
    ]
    for run in (second, unpack_run(pack_run(second), store)):
        assert ticked(dashboard.open("data", run=run.id)) == [
            "id",
            "dose",
            "patient",
            "day",
            "cured",
        ]
        for line in ("'bill' is ignored", "'id' is used anyway", "'dose' is read as numbers"):
            assert line in dashboard.text
        assert "were found" not in dashboard.text
    dashboard.press("Undo").press("Undo").press("Undo")
    third = analyse(dashboard)
    assert third.spec.columns == first.spec.columns
    assert third.table()["dose"][5] == "OK"
    assert store.open(second.id).spec == second.spec


def test_runs_of_one_file_are_named_by_how_they_differ(dashboard):
    first = analyse(upload(dashboard))
    dashboard.open("data", run=first.id).choose("split", "group").choose("split_column", "patient")
    by_group = analyse(dashboard)
    by_time = analyse(dashboard.open("data", run=by_group.id).choose("split", "time"))
    dashboard.open("data", run=by_group.id).choose("target", "patient")
    assert "The split is random again, because patient is now the target" in dashboard.text
    assert dashboard.app.selectbox(key="split").value == "random"
    other = analyse(dashboard)
    assert other.spec.split.kind == "random"
    assert [run.spec.name for run in (first, by_group, by_time, other)] == [
        "visits",
        "visits · split by patient, 3 columns",
        "visits · split in order of day",
        "visits · predicts patient",
    ]


def test_a_run_without_its_file_shows_its_table_and_can_be_changed(dashboard, saved_run):
    before = saved_run.spec
    assert set(ticked(dashboard.open("data", run=saved_run.id))) == {*before.columns, before.target}
    changed = analyse(dashboard.choose("target", before.columns[0]))
    assert changed.spec.target == before.columns[0]
    assert changed.spec.tabnet == before.tabnet
    pd.testing.assert_frame_equal(changed.table(), saved_run.table())


def test_a_guest_and_a_run_whose_file_is_damaged_get_the_stored_table(dashboard):
    dashboard.be("author")
    run = analyse(upload(dashboard, owner="author").press("Make those cells blank"))
    dashboard.be("guest")
    copy = analyse(dashboard.open("data", run=run.id))
    assert (copy.spec.owner, original_of(copy), copy.digest) == ("guest", None, run.digest)
    assert copy.spec.reading["types"] == run.spec.reading["types"]

    dashboard.be("author")
    original_of(run).write_text("a,b\n1,2\n")
    assert "visits.csv has 200 rows" in dashboard.open("data", run=run.id).text


def test_an_interrupted_start_still_opens_its_one_run(dashboard, store, monkeypatch):
    create = Store.create

    def interrupted(*arguments, **options):
        """As by a late message from the browser."""
        monkeypatch.setattr(Store, "create", create)
        create(*arguments, **options)
        st.rerun()

    monkeypatch.setattr(Store, "create", interrupted)
    run = analyse(upload(dashboard))
    assert [stored.id for stored in store.runs()] == [run.id]


def test_a_row_of_totals_is_set_aside_until_that_is_undone(dashboard):
    rows = [f"shop {row % 7},{row},{row % 5}" for row in range(1, 101)]
    content = "\n".join(["shop,sales,staff", *rows, "Total,5050,200"]).encode()
    dashboard.open("data", table=create_draft("shops.csv", content, "").id)
    assert "has 100 rows" in dashboard.text
    run = analyse(dashboard)
    assert "has 101 rows" in dashboard.open("data", run=run.id).press("Undo").text
