import os
import time

import pytest

from tabnet_core import TabNetLensError
from tabnet_core.runs.store import KEEP_DAYS, TOTAL_QUOTA, VISITOR_QUOTA, remove_expired


def age(run, days):
    for path in run.folder.rglob("*"):
        os.utime(path, (time.time() - days * 86_400,) * 2)
    return run


def test_one_visitor_cannot_take_the_room_of_others(store, make_run, monkeypatch):
    monkeypatch.setenv(VISITOR_QUOTA, "5")
    runs = [make_run(store, owner="a", seed=seed) for seed in range(3)]
    with pytest.raises(TabNetLensError, match=r"each visitor 5 MB.*Delete earlier runs"):
        make_run(store, owner="a", seed=3)
    make_run(store, owner="b")
    store.delete(runs[0].id)
    make_run(store, owner="a", seed=3)

    monkeypatch.setenv(TOTAL_QUOTA, "0.01")
    with pytest.raises(TabNetLensError, match="ask the host"):
        make_run(store, owner="c")
    make_run(store)  # the host's own
    assert len(store.runs()) == 5


def test_only_visitors_old_idle_runs_expire_and_only_on_request(store, make_run, monkeypatch):
    old = age(make_run(store, owner="a"), 8)
    recent, hosts = age(make_run(store, owner="b"), 6), age(make_run(store), 100)
    (queued := make_run(store, owner="c")).start()
    age(queued, 8)
    remove_expired(store)
    assert store.exists(old.id)
    monkeypatch.setenv(KEEP_DAYS, "7")
    remove_expired(store)
    assert {run.id for run in store.runs()} == {recent.id, hosts.id, queued.id}


@pytest.mark.parametrize("text", ["0", "-1", "a week", "nan"])
def test_a_limit_that_is_no_positive_number_is_refused(text, store, monkeypatch):
    monkeypatch.setenv(KEEP_DAYS, text)
    with pytest.raises(TabNetLensError, match="TABNET_LENS_KEEP_DAYS must be a number above 0"):
        remove_expired(store)
