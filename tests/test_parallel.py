"""Tasks in other processes, and on a Dask cluster on this machine's loopback address."""

import os
import socket
import time
import warnings
from functools import partial

import numpy as np
import psutil
import pytest
from joblib import parallel_config

from tabnet_core import TabNetLensError, TabNetLensWarning
from tabnet_core.parallel import CLUSTER_VARIABLE, fan_out, on_cluster, slots
from tests.browser.driving import wait_until


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


class Table:
    """Counts how often this process packs it for a journey."""

    packed = 0

    def __init__(self):
        self.values = np.arange(1000.0)

    def __getstate__(self):
        Table.packed += 1
        return vars(self)


def weigh(table, item, tick):
    tick()
    if item == 1:
        warnings.warn("Mind this.", TabNetLensWarning, stacklevel=1)
    return table.values.sum() * item, os.getpid()


def die_once(mark, item, tick):
    if item == 2 and not mark.exists():
        mark.touch()
        psutil.Process().kill()
    return item


def wait_for_stop(folder, item, tick):
    try:
        (folder / f"began-{item}").touch()
        while item:
            tick()
            time.sleep(0.02)
    finally:
        (folder / f"ended-{item}").touch()


def echo(item, tick):
    return item


def refuse(item, tick):
    raise TabNetLensError("No good.")


def weighed():
    with pytest.warns(TabNetLensWarning, match="Mind this"):
        sums, processes = zip(*fan_out(partial(weigh, Table()), range(12)), strict=True)
    assert sums == tuple(499_500.0 * item for item in range(12))
    return set(processes)


@pytest.mark.parametrize(("threads", "is_here"), [("1", True), ("2", False)])
def test_the_machines_cores_are_used_by_default(threads, is_here, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert (weighed() == {os.getpid()}) == is_here
    assert slots() == int(threads)


def test_compiled_work_shares_threads_and_is_never_packed(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    Table.packed = 0
    found = list(fan_out(partial(weigh, Table()), [2, 3, 4], threads=True))
    assert found == [(499_500.0 * item, os.getpid()) for item in (2, 3, 4)]
    assert Table.packed == 0


def test_joblibs_own_setting_reaches_a_cluster_and_the_table_travels_once(cluster):
    with cluster.get_client() as client, parallel_config(backend="dask"):
        Table.packed = 0
        assert weighed() <= set(client.run(os.getpid).values())
        assert 1 <= Table.packed <= 3  # Dask may pack a task again to measure it.
        assert slots() == 2


def test_a_stop_ends_the_tasks_that_are_running(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv(CLUSTER_VARIABLE, cluster.scheduler_address)

    def stop():
        wait_until((tmp_path / "began-1").exists)
        raise KeyboardInterrupt

    workers = set(cluster.scheduler.workers)
    with pytest.raises(KeyboardInterrupt):
        list(fan_out(partial(wait_for_stop, tmp_path), [0, 1], stop))
    wait_until((tmp_path / "ended-1").exists)
    weighed()
    assert set(cluster.scheduler.workers) == workers


def test_items_arrive_as_they_were_sent(cluster):
    items = [frozenset({"a", "b"}), (len, "abc"), {"a": [1]}, ()]
    with on_cluster(cluster.scheduler_address):
        assert list(fan_out(echo, items)) == items


def test_a_refusal_comes_back_as_itself(cluster):
    with on_cluster(cluster.scheduler_address), pytest.raises(TabNetLensError, match="No good"):
        list(fan_out(refuse, [0, 1]))


def test_killing_a_worker_loses_nothing(cluster, tmp_path):
    with on_cluster(cluster.scheduler_address):
        assert list(fan_out(partial(die_once, tmp_path / "mark"), range(6))) == list(range(6))
    assert (tmp_path / "mark").exists()


def test_a_lone_worker_gets_the_tasks(cluster):
    cluster.scale(1)
    with cluster.get_client() as client, parallel_config(backend="dask"):
        wait_until(lambda: len(client.nthreads()) == 1)
        assert os.getpid() not in weighed()


def test_an_unreachable_cluster_is_named(monkeypatch):
    monkeypatch.setattr("tabnet_core.parallel._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(TabNetLensError, match=f"answers at {address}"), on_cluster(address):
            pass
