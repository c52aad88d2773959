"""Run folders: what they keep, and what happens when the disk or a file lets us down."""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.splitting import SplitRule
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.store import Store

SPEC = RunSpec(name="Toy", target="y", task="regression", columns=("x",))
TABLE = pd.DataFrame({"x": np.arange(30.0), "y": np.arange(30.0)})
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX limits and permissions")


def test_a_run_comes_back_as_it_was_stored(store):
    table = pd.DataFrame(
        {
            "x": [1.5, np.nan],
            "名前": pd.Categorical(["甲", None]),
            "when": pd.to_datetime(["2024-03-04", None]),
            "flag": pd.array([True, None]),
            "y": pd.array([1, None]),
        },
        index=[7, 3],
    )
    spec = replace(SPEC, split=SplitRule("time", "when"), tabnet={"n_d": 8}, exclude=("x",))
    run = store.open(store.create(table, spec).id)
    assert run.spec == spec
    pd.testing.assert_frame_equal(run.table(), table.reset_index(drop=True))


def test_a_column_of_numbers_and_words_is_kept_as_text(store):
    table = pd.DataFrame({"x": [10.0, "OK", None], "y": [1, 2, 3]})
    assert store.create(table, SPEC).table()["x"].fillna("").tolist() == ["10.0", "OK", ""]


def test_a_double_click_makes_one_run(store):
    with ThreadPoolExecutor(4) as clicks:
        ids = set(clicks.map(lambda _: store.create(TABLE, SPEC).id, range(4)))
    assert len(ids) == len(store.runs()) == 1
    assert store.create(TABLE, SPEC, reuse_within=0).id not in ids


def test_large_tables_that_differ_in_one_cell_are_two_runs(store):
    from tabnet_core.display.page.current import load_table

    table = pd.DataFrame({"x": np.zeros(55_000), "y": np.arange(55_000.0)})
    other = table.copy()
    other.loc[31_415, "x"] = 1
    runs = [store.create(table, SPEC), store.create(other, SPEC)]
    assert [load_table(run)["x"].sum() for run in runs] == [0, 1]


def test_runs_are_listed_by_owner_newest_first(store):
    for name, owner in [("a", "one"), ("b", "two"), ("c", "one")]:
        store.create(TABLE, replace(SPEC, name=name, owner=owner), reuse_within=0)
    store.create(TABLE, replace(SPEC, listed=False))
    assert [run.spec.name for run in store.runs("one")] == ["c", "a"]
    assert len(store.runs()) == 3


@pytest.mark.parametrize("run_id", ["", "..", "../queue", "0" * 24])
def test_only_a_real_id_opens_or_deletes_anything(store, run_id):
    run = store.create(TABLE, SPEC)
    with pytest.raises(TabNetLensError, match="no run with this id"):
        store.open(run_id)
    store.delete(run_id)
    assert run.folder.is_dir()
    assert (store.home / "queue").is_dir()


def edit_record(**changes):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "missing or damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:40]), "missing or damaged"),
        (lambda path: path.write_text("[]"), "missing or damaged"),
        (edit_record(spec={"name": "Toy"}), "missing or damaged"),
        (edit_record(format_version=99, spec="anything"), "Update TabNet Lens"),
    ],
)
def test_a_bad_folder_gives_a_message_and_other_runs_still_open(store, damage, message):
    good, bad = store.create(TABLE, SPEC), store.create(TABLE, replace(SPEC, seed=1))
    damage(bad.folder / "run.json")
    assert [run.id for run in store.runs()] == [good.id]
    assert message in store.unreadable()[bad.id]
    store.delete(bad.id)
    assert store.unreadable() == {}


def test_an_altered_table_fails_the_stage_with_a_message(store):
    run = store.create(TABLE, SPEC)
    TABLE.assign(x=0).to_parquet(run.folder / "table.parquet")
    run_here(run)
    assert "table.parquet is missing or damaged" in run.job("tabnet").status.message


@pytest.mark.parametrize(
    "content", ['{"state": "do', "[]", '{"state": "queued", "requested": "?"}']
)
def test_a_damaged_status_can_be_run_again(toys, store, content):
    run = store.create(TABLE, SPEC)
    run_here(run)
    (run.job("second").folder / "status.json").write_text(content)
    assert run.job("second").status.state == "damaged"
    run_here(run)
    assert run.job("second").status.done


@contextmanager
def room_for(size):
    """Make the system refuse to write past this many bytes of any file."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix_only
def test_a_full_disk_gives_a_message_and_damages_nothing(store):
    run = store.create(TABLE, SPEC)
    with pytest.raises(TabNetLensError, match="no room left"), room_for(100):
        store.create(TABLE + 1, SPEC)
    with pytest.raises(TabNetLensError, match="no room left"), room_for(100):
        run.rename("Other")
    assert [path.name for path in store.folder.iterdir()] == [run.id]
    assert store.open(run.id).spec.name == "Toy"
    with room_for(0):
        store.delete(run.id)
    assert store.runs() == []


@posix_only
def test_a_disk_that_fills_during_a_stage_fails_it_with_a_message(toys, store):
    run = store.create(TABLE, SPEC)
    job = run.job("bulky")
    with room_for(1000):
        run_here(run, [job])
    assert "no room left" in job.status.message
    assert job.result_so_far is None
    run_here(run, [job])
    assert job.status.done


@posix_only
def test_a_read_only_home_gives_a_message_and_its_runs_still_open():
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        run = store.create(TABLE, SPEC)
        run.table()
        for path in [store.home, *store.home.rglob("*")]:
            path.chmod(0o555)
        # Permissions do not bind root.
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            with pytest.raises(TabNetLensError, match=r"Cannot write to .* TABNET_LENS_HOME"):
                store.create(TABLE + 1, SPEC)
            assert store.runs()[0].table().equals(TABLE)
        finally:
            os.seteuid(user)
