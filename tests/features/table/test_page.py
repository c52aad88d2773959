"""A run holds its table and its choices, and Data shows them whatever happened since."""

import numpy as np
import pandas as pd
import pytest
import streamlit as st

from tabnet_core.display.views import Subject
from tabnet_core.features.table import views
from tabnet_core.features.table.drafts import create_draft, open_draft, uploads_of
from tabnet_core.runs.archive import pack_run, unpack_run
from tabnet_core.runs.store import Store
from tests.dashboard import Dashboard
from tests.data.test_defaults import people, plain
from tests.data.test_weights import policies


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
    dashboard.open("data", run=first.id).press("Use anyway").press("Use anyway")
    second = analyse(dashboard)
    assert (first.spec.doubtful, second.spec.doubtful) == ((), ("bill",))
    for _ in range(9):
        create_draft("other.csv", b"a,b\n1,2\n", "")

    usual = {"dose", "patient", "day", "cured"}
    assert set(ticked(dashboard.open("data", run=first.id))) == usual
    for run in (second, unpack_run(pack_run(second, include_upload=True), store)):
        assert set(ticked(dashboard.open("data", run=run.id))) == {*usual, "id", "bill"}
        for line in ("'bill' is used anyway", "'id' is used anyway", "'dose' is read as numbers"):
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
    assert "The split is chosen afresh, because patient is now the target" in dashboard.text
    assert dashboard.app.selectbox(key="split").value == "time"  # each patient came in turn
    other = analyse(dashboard)
    assert [run.spec.name for run in (first, by_group, by_time, other)] == [
        "visits",
        "visits · split by patient, 2 columns",
        "visits · split in order of day",
        "visits · predicts patient, split in order of day",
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
    assert (copy.spec.owner, copy.original) == ("guest", None)
    assert "bill" not in copy.table()
    assert copy.spec.reading["types"]["dose"] == run.spec.reading["types"]["dose"]

    dashboard.be("author")
    run.original.write_text("a,b\n1,2\n")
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


def open_table(dashboard, table):
    draft = create_draft("t.csv", table.to_csv(index=False).encode(), "")
    return dashboard.open("data", table=draft.id)


def test_the_chosen_split_shows_its_reason_and_can_be_undone(dashboard):
    open_table(dashboard, people(np.random.default_rng(0)))
    assert dashboard.app.selectbox(key="split_column").value == "who"
    assert "Each 'who' has about 6 rows, with the same target" in dashboard.text
    run = analyse(dashboard)
    assert (run.spec.split.column, "who" in run.spec.columns) == ("who", False)
    dashboard.open("data", run=run.id).press("Undo")
    assert "With a random split, scores will look too good" in dashboard.text
    assert analyse(dashboard).spec.split.kind == "random"


def test_a_doubt_is_asked_about_before_training(dashboard):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.4
    table = plain(rng, 600).assign(flag=np.where(y ^ (np.arange(600) % 40 == 0), "p", "q"), y=y)
    assert open_table(dashboard, table).button("Analyse").disabled
    assert "Would you know 'flag' at the time of predicting?" in dashboard.text
    run = analyse(dashboard.press("Yes, use it"))
    assert ("flag" in run.spec.columns, run.spec.doubtful) == (True, ())
    dashboard.open("data", run=run.id).press("Undo").press("No, leave it out")
    assert "flag" not in analyse(dashboard).spec.columns


def test_deleting_the_runs_and_forgetting_the_file_leave_no_copy(dashboard, store, home):
    def holders():
        stored = [path for path in home.rglob("*") if path.is_file()]
        return [
            path for path in stored if b"p19" in path.read_bytes() or b"PAR1" in path.read_bytes()
        ]

    first = analyse(upload(dashboard))
    dashboard.open("data", run=first.id).choose("split", "time")
    changed = dashboard.app.query_params["table"]
    changed = changed[0] if isinstance(changed, list) else changed
    second = analyse(dashboard)
    assert holders()
    for run in (first, second):
        store.delete(run.id)
    [uploaded] = uploads_of("")
    dashboard.open("data", table=uploaded.id).press("Forget this file")
    assert (holders(), open_draft(changed), list(home.rglob("draft.json"))) == ([], None, [])


def test_an_unreadable_upload_is_not_offered_again(dashboard):
    draft = create_draft("empty.csv", b"", "")
    assert "could not be read" in dashboard.open("data", table=draft.id).text
    assert "empty" not in " ".join(button.label for button in dashboard.open("data").app.button)
    assert not draft.file.exists()


def test_a_changed_table_keeps_the_runs_device(dashboard, store, make_run):
    run = make_run(store, device="cpu")
    changed = analyse(dashboard.open("data", run=run.id).choose("target", "sex"))
    assert (changed.spec.target, changed.spec.device) == ("sex", "cpu")


def test_yes_and_no_are_shown_in_the_files_words(dashboard):
    rng = np.random.default_rng(0)
    open_table(
        dashboard, plain(rng, 60).assign(paid=rng.choice(["ja", "nein"], 60), y=rng.random(60))
    )
    columns, preview = (frame.value for frame in dashboard.app.dataframe)
    assert set(preview["paid"]) == {"ja", "nein"}
    assert "nein (" in columns.set_index("Column").loc["paid", "Values"]


def test_without_rows_the_table_shows_no_one_persons_value(store, make_run):
    rng = np.random.default_rng(0)
    pay = rng.integers(30_000, 60_000, 300)
    pay[:2] = 21_987, 77_123
    run = make_run(store, plain(rng, 300).assign(bonus=pay, pay=pay + 0.0))
    for include_rows in (True, False):
        subject = Subject(run, include_rows=include_rows)
        bins = views.target(subject).figure().data[0].customdata
        shown = views.columns(subject).table().loc["bonus", "Values"]
        assert ("21,987" in shown, "77,123" in shown, bins.min() == 21_987) == (include_rows,) * 3


def test_an_exposure_reaches_the_run_and_can_be_undone(dashboard):
    run = analyse(open_table(dashboard, policies()[:600]).choose("exposure", "years"))
    assert (run.spec.exposure, run.spec.task) == ("years", "regression")
    assert "predict 'y' per unit of 'years'" in dashboard.open("data", run=run.id).text
    spec = analyse(dashboard.press("Undo")).spec
    assert (spec.exposure, spec.task, "years" in spec.columns) == (None, "classification", True)
