"""Running a run's stages in this process, with a bar for each."""

import sys
from collections.abc import Callable
from contextlib import ExitStack

from tabnet_core.bar import progress_bar
from tabnet_core.display.labels import duration
from tabnet_core.errors import TabNetLensError
from tabnet_core.parallel import on_cluster
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.job import Job, Status
from tabnet_core.runs.run import Run


def finish(run: Run, jobs: list[Job], *, cluster: str | None = None, log: bool = False) -> None:
    """With `log`, a line on stderr for each stage that ends."""
    show: Callable[..., None] | None = None

    def observe(job: Job, status: Status) -> None:
        nonlocal show
        if status.state == "running":
            show = show or bars.enter_context(progress_bar(job.stage.title))
            show(status.fraction, status.message)
            return
        bars.close()
        show = None
        if log:
            ending = f"{status.state}, {duration(status.seconds)}"
            print(f"{job.stage.title:<24}{ending}", file=sys.stderr)

    try:
        with on_cluster(cluster), ExitStack() as bars:
            run_here(run, jobs, observe)
    except KeyboardInterrupt:
        print(f"Stopped; finished stages are kept. {how_to_resume(run)}", file=sys.stderr)
        raise


def unfinished_jobs(run: Run) -> list[Job]:
    return [job for job in run.jobs() if not job.stage.private and not job.status.done]


def refuse_failures(jobs: list[Job]) -> None:
    for job in jobs:
        refuse_failures([need for need in job.needs if not need.status.done])
        if job.status.stopped:
            raise TabNetLensError(f"{job.stage.title} did not finish. {job.status.message}")


def how_to_resume(run: Run) -> str:
    return f"`tabnet-lens runs {run.short_id} --resume` carries on with it."
