"""The worker process: takes jobs from the queue until there are none, then leaves.

Started by `pool.py` as `python -m tabnet_core.worker HOME SLOT WORKERS [warm]`.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from tabnet_core.errors import TabNetLensError
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import begin, execute
from tabnet_core.runs.pool import heartbeat_path, slot_lock_path
from tabnet_core.runs.run import Job, queue_lock
from tabnet_core.runs.schedule import Queue
from tabnet_core.runs.status import WRITING_STATUS, State, read_status
from tabnet_core.runs.store import Store

_POLL_SECONDS = 0.1
# Staying a while saves the next job from importing torch again.
_IDLE_SECONDS = 120.0
_IDLE_ALONE_SECONDS = 3.0
# How long a stage has to notice Cancel before the process is ended around it.
_GRACE_SECONDS = 2.0


def _orphan_seconds() -> float:
    """How long work goes on with no dashboard: long enough to restart one."""
    return float(os.environ.get("TABNET_LENS_ORPHAN_SECONDS", 600))


class Worker:
    def __init__(self, store: Store, workers: int) -> None:
        self.store = store
        self.workers = workers
        self._job: Job | None = None
        self._workspace: Workspace | None = None
        self._dashboard_seen = time.monotonic()

    def work(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        busy_until = time.monotonic()
        while True:
            if claimed := self._claim():
                self._do(*claimed)
                busy_until = time.monotonic()
                continue
            is_alone = self._seconds_alone() > _IDLE_ALONE_SECONDS
            if is_alone or time.monotonic() - busy_until > _IDLE_SECONDS:
                return
            time.sleep(_POLL_SECONDS)

    def _claim(self) -> tuple[Job, FileLock] | None:
        if not self.store.home.is_dir():
            return None
        with queue_lock(self.store.home):
            queue = Queue(self.store)
            for run_id in queue.idle_runs:
                (self.store.home / "queue" / run_id).unlink(missing_ok=True)
            for job in queue.startable(self.workers):
                lock = FileLock(job.lock_path)
                with suppress(Timeout):
                    lock.acquire(timeout=0.05)
                    begin(job)
                    return job, lock
        return None

    def _do(self, job: Job, lock: FileLock) -> None:
        if self._workspace is None or self._workspace.run.id != job.run.id:
            self._workspace = Workspace(job.run)
        self._job = job
        try:
            execute(job, self._workspace)
        except KeyboardInterrupt:
            # Ctrl+C on the dashboard reaches its workers too. The next one carries on.
            self._leave(job, "queued")
        finally:
            self._job = None
            lock.release()
        if not job.status.done:
            self._workspace = None  # It may hold a remembered failure; a retry starts clean.

    def _watch(self) -> None:
        """End the process when a stage ignores Cancel, or outlives its run or the dashboard."""
        heartbeat, calm = 0, time.monotonic()
        while True:
            time.sleep(_POLL_SECONDS)
            with suppress(OSError):
                latest = heartbeat_path(self.store).stat().st_mtime_ns
                if latest != heartbeat:
                    heartbeat, self._dashboard_seen = latest, time.monotonic()
            job = self._job
            stop = job.asked_to_stop if job else None
            if job and (not job.folder.exists() or self._seconds_alone() > _orphan_seconds()):
                self._leave(job, "queued")
            elif not (job and stop):
                calm = time.monotonic()
            elif time.monotonic() - calm > _GRACE_SECONDS:
                self._leave(job, stop)

    def _seconds_alone(self) -> float:
        return time.monotonic() - self._dashboard_seen

    def _leave(self, job: Job, state: State) -> None:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        WRITING_STATUS.acquire()
        status = read_status(job.folder)
        if status.state == "running":
            with suppress(TabNetLensError):
                job.write_status(replace(status, state=state, message="", fraction=None, pid=None))
        os._exit(0)


def _let_pages_go_first() -> None:
    with suppress(OSError, psutil.Error):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(5)


def main(home: str, slot: str, workers: str, warm: str = "") -> None:
    _let_pages_go_first()
    store = Store(Path(home))
    lock = FileLock(slot_lock_path(store, int(slot)))
    with suppress(Timeout, KeyboardInterrupt), lock.acquire(timeout=1):
        if warm:
            import_module("tabnet_core.models.tabnet.model")
            import_module("tabnet_core.training.devices").load_kernels()
        Worker(store, int(workers)).work()
