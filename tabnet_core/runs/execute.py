"""Running a stage in this process. The worker, the command line and the tests all come here."""

import logging
import os
import time
import warnings
from collections.abc import Callable

from filelock import FileLock

from tabnet_core.errors import MEMORY_REMEDY, TabNetLensError, TabNetLensWarning, is_out_of_memory
from tabnet_core.runs import files
from tabnet_core.runs.context import Context, Stopped, Workspace
from tabnet_core.runs.results import save_result
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.status import State, Status

Observer = Callable[[Job, Status], None]

_log = logging.getLogger(__name__)


def run_here(run: Run, jobs: list[Job] | None = None, observer: Observer | None = None) -> None:
    """Run these jobs (by default the automatic ones) and what they need, skipping finished ones.

    A stage that fails records why in its status and the others go on.
    """
    workspace = Workspace(run)
    tried: set[str] = set()

    def visit(job: Job) -> None:
        if job.key in tried or job.status.done:
            return
        tried.add(job.key)
        for need in job.needs:
            visit(need)
        if all(need.status.done for need in job.needs):
            job.prepare()
            with FileLock(job.lock_path):
                if not job.status.done:  # A worker may have done it while we waited.
                    begin(job)
                    execute(job, workspace, observer)

    for job in run.automatic_jobs() if jobs is None else jobs:
        visit(job)


def begin(job: Job) -> None:
    """Mark a job as running. The caller holds the job's lock until `execute` returns."""
    job.prepare()
    requested = job.status.requested or time.time()
    job.write_status(Status("running", requested=requested, pid=os.getpid()))


def execute(job: Job, workspace: Workspace, observer: Observer | None = None) -> None:
    context = Context(job, workspace, observer)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TabNetLensWarning)
        state, message = _call(job, context)
    notes = [str(w.message) for w in caught if issubclass(w.category, TabNetLensWarning)]
    context.publish(
        state=state,
        message=message,
        fraction=None,
        seconds_left=None,
        pid=None,
        revision=context.status.revision + 1,
        warnings=list(dict.fromkeys(notes)),
        digests=job.digests() if state == "done" else {},
    )


def _call(job: Job, context: Context) -> tuple[State, str]:
    try:
        save_result(job.folder, job.stage.function(context, **job.parameters))
    except Stopped:
        return job.asked_to_stop or "cancelled", ""
    except TabNetLensError as error:
        return "failed", str(error)
    except Exception as error:
        if is_out_of_memory(error):
            return "failed", f"It ran out of memory. {MEMORY_REMEDY}"
        _log.exception("Stage %s of run %s failed", job.key, job.run.id)
        try:
            files.require_room(job.run.home)
        except TabNetLensError as full_disk:
            return "failed", str(full_disk)
        return "failed", f"Unexpected {type(error).__name__}: {error}"
    return "done", ""
