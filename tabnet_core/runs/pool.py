"""The dashboard's side of the workers: start as many as the queue needs, up to a bound."""

import logging
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import tabnet_core
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs import files
from tabnet_core.runs.run import queue_lock
from tabnet_core.runs.schedule import Capacity, Queue
from tabnet_core.runs.store import Store, remove_expired

WORKER_MODULE = "tabnet_core.worker"

_TICK_SECONDS = 0.3
# A worker that dies at once, say on a full disk, is not restarted in a tight loop.
_RESPAWN_SECONDS = 3.0
_SWEEP_SECONDS = 600.0
_LONGEST_LOG_BYTES = 1 << 20
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")

_log = logging.getLogger(__name__)


def slot_lock_path(store: Store, slot: int) -> Path:
    """A worker holds one of these for life, which bounds them across servers and restarts."""
    return store.home / "workers" / f"{slot}.lock"


def heartbeat_path(store: Store) -> Path:
    """Touched while a dashboard is up. Workers leave when it stops changing."""
    return store.home / "workers" / "heartbeat"


class Pool:
    def __init__(self, store: Store, capacity: Capacity) -> None:
        self.store = store
        self.capacity = capacity
        # The latest look at the queue and the latest reason why it cannot move, for pages.
        self.queue: Queue | None = None
        self.trouble = ""
        self.processes: dict[int, subprocess.Popen[bytes]] = {}
        self._spawned: dict[int, float] = {}
        self._expects_work = False
        self._next_sweep = 0.0

    def start(self) -> None:
        threading.Thread(target=self._watch, name="tabnet-lens-pool", daemon=True).start()

    def expect_work(self) -> None:
        """Have a worker import torch now, while someone is still choosing a table."""
        self._expects_work = True

    def _watch(self) -> None:
        while True:
            try:
                self.tick()
                self.trouble = ""
            except TabNetLensError as error:
                self.trouble = str(error)
            except Exception:
                _log.exception("Could not look at the queue")
            time.sleep(_TICK_SECONDS)

    def tick(self) -> None:
        heartbeat = heartbeat_path(self.store)
        with files.writing_to(self.store.home):
            files.private_folder(heartbeat.parent)
            heartbeat.touch()
        files.require_room(self.store.home)
        if time.monotonic() > self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            remove_expired(self.store)
        self.queue = queue = Queue(self.store)
        workers = self.capacity.workers
        if background := queue.should_give_way(workers):
            with queue_lock(self.store.home):
                background.stop("queued")
        free = [slot for slot in range(workers) if not self._is_taken(slot)]
        wanted = len(queue.running) + len(queue.startable(workers))
        for slot in free[: max(0, wanted - (workers - len(free)))]:
            self._spawn(slot)
        if self._expects_work and not wanted and len(free) == workers:
            self._spawn(free[0], "warm")
        self._expects_work = False

    def _is_taken(self, slot: int) -> bool:
        own = self.processes.get(slot)
        is_alive = own is not None and own.poll() is None
        return is_alive or files.is_locked(slot_lock_path(self.store, slot))

    def _spawn(self, slot: int, *options: str) -> None:
        if time.monotonic() < self._spawned.get(slot, -_RESPAWN_SECONDS) + _RESPAWN_SECONDS:
            return
        self._spawned[slot] = time.monotonic()
        arguments = [str(self.store.home), str(slot), str(self.capacity.workers), *options]
        log = slot_lock_path(self.store, slot).with_suffix(".log")
        with files.writing_to(self.store.home):
            is_long = log.exists() and log.stat().st_size > _LONGEST_LOG_BYTES
            with log.open("wb" if is_long else "ab") as output:
                # -P keeps the working directory, which is the user's, off the import path.
                self.processes[slot] = subprocess.Popen(
                    [sys.executable, "-P", "-m", WORKER_MODULE, *arguments],
                    env=self._environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )

    def _environment(self) -> dict[str, str]:
        threads = str(self.capacity.threads)
        # A checkout is not installed, so say where the package is.
        paths = [str(Path(tabnet_core.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
        return {
            **os.environ,
            **{f"{library}_NUM_THREADS": threads for library in _THREAD_VARIABLES},
            "LOKY_MAX_CPU_COUNT": threads,
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        }
