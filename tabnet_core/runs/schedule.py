"""Which job runs next, and on how many cores.

There is no scheduler process: the queue is the status files, and any process can read its order.
"""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

from joblib import cpu_count

from tabnet_core.errors import TabNetLensError
from tabnet_core.runs.run import Job
from tabnet_core.runs.status import Status
from tabnet_core.runs.store import Store

_MOST_WORKERS = 8


@dataclass(frozen=True)
class Capacity:
    workers: int
    threads: int  # of each worker


def capacity(*, hosted: bool, cores: int | None = None) -> Capacity:
    """Share the cores out: a few wide workers for one person, many narrow ones for a class."""
    cores = cores or cpu_count()
    # Two even on one core, or a slow job would hold up everything else.
    workers = max(2, min(cores, _MOST_WORKERS) if hosted else min(cores // 3, 4))
    workers = _count_from("TABNET_LENS_WORKERS") or workers
    threads = min(max(1, cores // workers), _count_from("OMP_NUM_THREADS") or cores)
    # On macOS, torch and XGBoost bring two OpenMP runtimes that crash if both start threads.
    return Capacity(workers, 1 if sys.platform == "darwin" else threads)


def _count_from(variable: str) -> int:
    """Zero when it is not set to a whole number."""
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else 0


class Lane(IntEnum):
    QUICK = 0
    SLOW = 1  # asked for by someone
    BACKGROUND = 2  # slow and automatic: gives way to the others


def lane_of(job: Job) -> Lane:
    if not job.stage.slow:
        return Lane.QUICK
    return Lane.BACKGROUND if job.stage.automatic else Lane.SLOW


class Queue:
    """The jobs that are running or waiting at one moment."""

    def __init__(self, store: Store) -> None:
        self.running: list[Job] = []
        # Queued jobs whose needs are met, in the order they will start.
        self.ready: list[Job] = []
        self.idle_runs: list[str] = []
        queued: list[tuple[Job, Status]] = []
        for ticket in (store.home / "queue").glob("[!.]*"):
            active = []
            with suppress(TabNetLensError):
                statuses = [(job, job.status) for job in store.open(ticket.name).jobs()]
                active = [(job, status) for job, status in statuses if status.active]
            if not active:
                self.idle_runs.append(ticket.name)
            self.running += [job for job, status in active if status.state == "running"]
            queued += [(job, status) for job, status in active if status.state == "queued"]
        for job, _ in sorted(queued, key=lambda pair: _order(*pair)):
            if all(need.status.done for need in job.needs):
                self.ready.append(job)

    def startable(self, workers: int) -> list[Job]:
        """The ready jobs, less those whose lane is full: no slow lane may take every worker."""
        lanes = [lane_of(job) for job in self.running]
        jobs = []
        for job in self.ready:
            lane = lane_of(job)
            if lane is Lane.QUICK or lanes.count(lane) < max(1, workers - 1):
                lanes.append(lane)
                jobs.append(job)
        return jobs

    def should_give_way(self, workers: int) -> Job | None:
        """A background job to put back because it holds the worker that a more urgent one needs."""
        urgent = any(lane_of(job) < Lane.BACKGROUND for job in self.startable(workers))
        if not urgent or len(self.running) < workers or any(j.asked_to_stop for j in self.running):
            return None
        return next((job for job in self.running if lane_of(job) is Lane.BACKGROUND), None)

    def place_of(self, job: Job) -> int | None:
        """1 for the next job to start; None while it waits for an earlier stage of its run."""
        folders = [ready.folder for ready in self.ready]
        return folders.index(job.folder) + 1 if job.folder in folders else None


def _order(job: Job, status: Status) -> tuple[int, int, float]:
    # Earlier stages first, so that everyone in a class sees masks before anyone waits for
    # rankings. A quick job that someone asked for goes before them all: they are looking at it.
    position = -1 if job.stage.place is None else job.stage.place
    return lane_of(job), position, status.requested
