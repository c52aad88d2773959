"""The queue and its faults, with real worker processes."""

import psutil
import pytest

from tabnet_core.data.samples import SAMPLES
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.schedule import Capacity, Queue, capacity
from tests.browser.driving import wait_until


def states(run):
    return [job.status.state for job in run.automatic_jobs()]


def held(toys, job):
    toys.gate(job).touch()
    return job


def is_waiting(job):
    return job.status.state == "running" and job.status.message == "Waiting"


def test_a_killed_worker_keeps_finished_stages_and_resumes(toys, pool, store, make_run):
    run = make_run(store)
    second = held(toys, run.job("second"))
    run.start()
    pool.until(lambda: is_waiting(second))
    psutil.Process(second.status.pid).kill()
    pool.until(lambda: states(run) == ["done", "interrupted", "blocked"])

    toys.gate(second).unlink()
    run.start()
    pool.until(lambda: states(run) == ["done"] * 3)
    assert [job.result.attempts for job in run.automatic_jobs()] == [1, 2, 1]
    assert second.result.given["threads"] == "1"


def test_every_real_stage_survives_its_worker_being_killed(pool, store, make_run, monkeypatch):
    monkeypatch.setattr("tabnet_core.runs.pool.WORKER_MODULE", "tests.runs.doomed")
    pool.capacity = Capacity(workers=1, threads=1)
    run = make_run(store, SAMPLES["penguins"].load()[::3], pretrain=True)
    finished = {}
    for job in run.automatic_jobs():
        job.request()
        pool.until(lambda job=job: not job.status.active)
        assert job.status.state == "interrupted", (job.key, job.status)
        job.request()
        pool.until(lambda job=job: not job.status.active)
        assert job.status.done, (job.key, job.status)
        finished[job] = job.status
    assert all(job.status == status for job, status in finished.items())


def test_cancel_stops_a_stage_whether_or_not_it_listens(toys, pool, store, make_run):
    run = make_run(store)
    listening, deaf = held(toys, run.job("first")), run.job("deaf")
    run.start()
    deaf.request()
    pool.until(lambda: is_waiting(listening) and deaf.status.state == "running")
    deaf_worker = next(p for p in pool.processes.values() if p.pid == deaf.status.pid)
    run.cancel()
    pool.until(lambda: deaf_worker.poll() is not None)
    assert {job.status.state for job in run.jobs()} == {"cancelled"}
    assert listening.result.given is None


def test_resuming_before_a_cancel_takes_effect_loses_nothing(toys, store, make_run):
    run = make_run(store)
    first = held(toys, run.job("first"))

    def change_of_mind(job, status):
        if status.message == "Waiting" and status.state == "running":
            run.cancel()
            run.start()

    run_here(run, observer=change_of_mind)
    assert first.status.state == "queued"


def test_deleting_a_running_run_stops_it(toys, pool, store, make_run):
    run = make_run(store)
    deaf = run.job("deaf")
    deaf.request()
    pool.until(lambda: deaf.status.state == "running")
    store.delete(run.id)
    assert pool.processes[0].wait(60) == 0
    assert list(store.folder.iterdir()) == []


def test_a_new_run_does_not_wait_for_slow_stages(toys, pool, store, make_run):
    old = make_run(store)
    repeats, search = held(toys, old.job("repeats")), held(toys, old.job("search", trials=9))
    old.start()
    search.request()
    pool.until(lambda: is_waiting(repeats) and is_waiting(search))

    new = make_run(store, name="New")
    new.start()
    pool.until(lambda: new.job("second").status.done)
    assert search.status.state == "running"
    assert search.result.attempts == 1

    toys.gate(repeats).unlink()
    pool.until(lambda: states(old) == states(new) == ["done"] * 3)
    assert repeats.result.attempts > 1


def test_jobs_queue_behind_a_bounded_number_of_workers(toys, pool, store, make_run):
    runs = [make_run(store, name=str(number)) for number in range(5)]
    jobs = [held(toys, run.job("first")) for run in runs]
    for run in runs:
        run.start()
    pool.until(lambda: is_waiting(jobs[0]) and is_waiting(jobs[1]))
    assert [Queue(store).place_of(job) for job in jobs] == [None, None, 1, 2, 3]
    for job in jobs:
        toys.gate(job).unlink()
    pool.until(lambda: all(states(run) == ["done"] * 3 for run in runs))
    assert len(pool.processes) == 2
    assert {job.result.attempts for run in runs for job in run.automatic_jobs()[:2]} == {1}


def test_no_worker_outlives_the_dashboard_for_long(toys, pool, store, make_run, monkeypatch):
    monkeypatch.setenv("TABNET_LENS_ORPHAN_SECONDS", "2")
    run = make_run(store)
    busy = held(toys, run.job("first"))
    run.start()
    run.job("faulty", kind="bug").request()
    pool.until(lambda: is_waiting(busy) and len(pool.processes) == 2)
    # No more ticks: the dashboard is gone, with one worker busy and one idle.
    wait_until(lambda: all(process.poll() is not None for process in pool.processes.values()))
    assert busy.status.state == "queued"

    toys.gate(busy).unlink()
    pool.until(lambda: states(run) == ["done"] * 3)


@pytest.mark.parametrize("hosted", [False, True])
@pytest.mark.parametrize("cores", [2, 3, 4, 6, 8, 12, 64])
def test_workers_never_use_more_threads_than_there_are_cores(cores, hosted, monkeypatch):
    monkeypatch.delenv("TABNET_LENS_WORKERS", raising=False)
    shared = capacity(hosted=hosted, cores=cores)
    assert shared.workers >= 2
    assert shared.workers * shared.threads <= cores


def test_a_lower_thread_limit_of_the_user_is_kept(monkeypatch):
    monkeypatch.setenv("TABNET_LENS_WORKERS", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert capacity(hosted=False, cores=16) == Capacity(workers=1, threads=1)


def test_torch_and_xgboost_share_one_thread_on_macos(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    assert capacity(hosted=False, cores=16).threads == 1


@pytest.mark.parametrize(
    ("kind", "message"),
    [("refusal", "No good."), ("bug", "Unexpected KeyError"), ("memory", "out of memory")],
)
def test_a_stage_fails_alone_and_says_why(toys, store, make_run, kind, message):
    run = make_run(store)
    faulty = run.job("faulty", kind=kind)
    run_here(run, [faulty, run.job("second")])
    assert faulty.status.state == "failed"
    assert message in faulty.status.message
    assert faulty.status.warnings == ["Mind this."]
    assert states(run) == ["done", "done", "absent"]


def test_parameters_name_a_job_and_reach_its_stage(toys, store, make_run):
    run = make_run(store)
    run_here(run, [run.job("search", sizes=(1, 2), depth=3), run.job("search", depth=4)])
    assert run.job("search", depth=3, sizes=[1, 2]).result.given["sizes"] == [1, 2]
    assert [job.parameters["depth"] for job in store.open(run.id).requested_jobs()] == [3, 4]
    assert run.job("search", depth=5).status.state == "absent"
