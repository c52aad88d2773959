"""Shared fixtures. Imports stay inside them, so that `pytest -m gpu` runs without the dashboard."""

import shutil
import sys

import pytest

# Small enough to train in a second.
QUICK_TABNET = {"n_members": 2, "max_epochs": 8}


def pytest_ignore_collect(collection_path, config):
    """`-m gpu` must not even import the other tests, whose libraries a GPU server may lack."""
    if config.option.markexpr == "gpu" and collection_path.name.startswith("test_"):
        return collection_path.parent.name != "gpu"
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """With two processes, a file stays with its fixtures, and all browser tests share a server."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            group = "browser" if item.path.parent.name == "browser" else item.nodeid.split("::")[0]
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """AppTest leaves its script as `__main__`, which every spawned process would run again."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own runs."""
    monkeypatch.setenv("TABNET_LENS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def store_at(home):
    from tabnet_core.features import all_features
    from tabnet_core.runs.store import Store

    all_features()
    return Store(home)


@pytest.fixture
def store(home):
    return store_at(home)


@pytest.fixture(scope="session")
def make_run():
    """make_run(store, table=penguins, **spec) stores a run whose target is the last column."""
    from tabnet_core.data.samples import SAMPLES
    from tabnet_core.data.target import infer_task
    from tabnet_core.runs.spec import RunSpec

    def make(store, table=None, **changes):
        table = SAMPLES["penguins"].load() if table is None else table
        *columns, target = table.columns
        spec = {
            "name": "Penguins",
            "target": target,
            "task": infer_task(table[target]),
            "columns": tuple(columns),
            "tabnet": QUICK_TABNET,
        }
        return store.create(table, RunSpec(**spec | changes), reuse_within=0)

    return make


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """The home of `finished_run`, and of the browser tests' server."""
    return store_at(tmp_path_factory.mktemp("shared-home"))


@pytest.fixture(scope="session")
def finished_run(shared_store, make_run):
    """Penguins with every automatic stage done. Tests may add jobs to it, but not alter it."""
    from tabnet_core.runs.execute import run_here

    run = make_run(shared_store)
    run_here(run)
    return run


@pytest.fixture
def own_run(finished_run, store):
    """A copy of `finished_run` in this test's home, to alter at will."""
    shutil.copytree(finished_run.folder, store.folder / finished_run.id)
    return store.open(finished_run.id)


@pytest.fixture
def saved_run(store):
    """A run of format version 1 whose every name is awkward, imported into this test's home."""
    from tabnet_core.runs.archive import unpack_run
    from tests.awkward import SAVED_RUN

    return unpack_run(SAVED_RUN.read_bytes(), store)
