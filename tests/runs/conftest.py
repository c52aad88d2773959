import pytest


@pytest.fixture
def toys(store, monkeypatch):
    """Swap the real stages for toy ones, here and in workers."""
    from tabnet_core.runs import pool
    from tabnet_core.runs.stage import STAGES
    from tests.runs import toys

    real = dict(STAGES)
    toys.register()
    monkeypatch.setattr(pool, "WORKER_MODULE", toys.__name__)
    yield toys
    STAGES.clear()
    STAGES.update(real)


@pytest.fixture
def pool(store, monkeypatch):
    """Two real workers. `pool.until(condition)` plays the dashboard while it waits."""
    from tabnet_core.runs.pool import Pool
    from tabnet_core.runs.schedule import Capacity
    from tests.browser.driving import wait_until

    monkeypatch.setattr("tabnet_core.runs.pool._RESPAWN_SECONDS", 0)
    workers = Pool(store, Capacity(workers=2, threads=1))
    workers.until = lambda condition: wait_until(lambda: workers.tick() or condition())
    yield workers
    for process in workers.processes.values():
        process.kill()
        process.wait()
