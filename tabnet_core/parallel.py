"""Independent fits, on this machine's cores or on a Dask cluster. joblib does the scheduling."""

import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.parallel import get_active_backend

from tabnet_core.errors import TabNetLensError, TabNetLensWarning

Item = TypeVar("Item")
Result = TypeVar("Result")
# Called often during a task, with anything, so that it serves as a fit's progress. It stops the
# task by raising.
Tick = Callable[..., None]

CLUSTER_VARIABLE = "TABNET_LENS_CLUSTER"

_MOST_PROCESSES = 8  # each holds torch and a copy of the table
_CONNECT_SECONDS = 4
_is_in_task = ContextVar("is_in_task", default=False)


class _Cancelled(BaseException):
    """Not an Exception, so that no task swallows it."""


def thread_count() -> int:
    """`OMP_NUM_THREADS` where set, as torch and XGBoost read it; else one a physical core."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(setting)) if setting.isdigit() else cpu_count(only_physical_cores=True)


def fan_out(
    work: Callable[[Item, Tick], Result],
    items: Sequence[Item],
    tick: Tick = lambda *_: None,
    *,
    brief: bool = False,
    threads: bool = False,
) -> Iterator[Result]:
    """Yield `work(item, tick)` for each item, in order, as they finish.

    `work` is a `partial` that holds the table, so that it travels to a cluster once. It may run
    twice, so it must change nothing, and it must return no tensors. `tick` reaches it only when it
    runs in this process; elsewhere it gets one that raises once nobody waits for the result.
    `brief` work takes less than starting processes would, so only a cluster shares it out.
    With `threads`, this machine uses those instead: for compiled work that gives no warnings.
    """
    if len(items) < 2 or _is_in_task.get():
        yield from (work(item, tick) for item in items)
        return
    with _cluster_of_environment():
        parallel, client = _parallel()
        if client is None and (brief or parallel.n_jobs == 1):
            yield from (work(item, tick) for item in items)
            return
        # Inside a partial, since Dask rebuilds the containers among a task's arguments.
        tasks = [partial(_task, item=item, is_remote=client is not None) for item in items]
        if client is not None:
            results = _on_dask(client, work, tasks)
        elif threads:
            pool = Parallel(parallel.n_jobs, "threading", return_as="generator", batch_size=1)
            results = pool(delayed(lambda i: (work(i, lambda *_: None), []))(i) for i in items)
        else:
            results = parallel(delayed(task)(work) for task in tasks)
        try:
            for result, notes in results:
                for note in notes:
                    warnings.warn(note, TabNetLensWarning, stacklevel=2)
                tick()
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that a stop cancels the rest
                results.close()


def slots() -> int:
    """How many tasks run at once, for a search that must choose its batches."""
    with _cluster_of_environment():
        parallel, _ = _parallel()
        return get_active_backend()[0].effective_n_jobs(parallel.n_jobs)


def _parallel() -> tuple[Parallel, Any]:
    """By the caller's `parallel_config` if there is one, and with its Dask client if it has one."""
    backend, jobs = get_active_backend()
    # Copies, not read-only maps: torch wants to own its arrays.
    options: dict[str, Any] = {"return_as": "generator", "batch_size": 1, "max_nbytes": None}
    if client := getattr(backend, "client", None):
        return Parallel(jobs or -1, **options), client
    if jobs is not None:
        return Parallel(**options), None
    # One thread each, as on a Dask worker: sums then run in the same order, and results are equal.
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(min(thread_count(), _MOST_PROCESSES), **options), None


def _on_dask(client: Any, work: Callable, tasks: list[partial]) -> Generator[Any, None, None]:
    """By the back end's client, because joblib would keep a lone worker's tasks in this process."""
    # As a task and not by `scatter`: the scheduler can then give it to a dead worker's heir.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large graph
        sent = client.submit(lambda: work, pure=False)
    futures = [
        client.submit(task, sent, pure=False, priority=-turn) for turn, task in enumerate(tasks)
    ]
    try:
        yield from (future.result() for future in futures)
    finally:
        client.cancel(futures)


def _task(work: Callable, item: Any, is_remote: bool) -> tuple[Any, list[str]]:
    """The result, and our warnings, which would otherwise stay in the other process."""
    token = _is_in_task.set(True)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TabNetLensWarning)
            result = work(item, _stop_if_cancelled if is_remote else lambda *_: None)
    finally:
        _is_in_task.reset(token)
    return result, [str(w.message) for w in caught if issubclass(w.category, TabNetLensWarning)]


def _stop_if_cancelled(*_: object) -> None:
    """Dask does not end a running task when it is cancelled or its client leaves, but marks it."""
    from distributed import get_worker

    worker = get_worker()
    if worker.state.tasks[worker.get_current_task()].state == "cancelled":
        raise _Cancelled


def _cluster_of_environment() -> Any:
    is_chosen = get_active_backend()[1] is not None
    return nullcontext() if is_chosen else on_cluster(os.environ.get(CLUSTER_VARIABLE))


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send independent fits to the Dask scheduler at this address, if there is one."""
    if not address:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise TabNetLensError(
            'A cluster needs Dask. Install it with `pip install "dask[distributed]"`.'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TabNetLensError(
            f"No Dask scheduler answers at {address}. Check that it is running, and that the "
            "address is the one it printed, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        _require_workers(client, address)
        with parallel_config("dask", n_jobs=-1, client=client):
            yield


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        raise TabNetLensError(
            f"The cluster at {address} has no workers. Start one with `dask worker {address}`."
        ) from error
