"""Finding a run, finishing its stages in this process, and what it found: as JSON and as files."""

import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from tabnet_core.bar import progress_bar
from tabnet_core.display.labels import duration
from tabnet_core.display.trust import read_trust
from tabnet_core.display.views import DoesNotApply, Subject
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features import all_features
from tabnet_core.features.export import report_html
from tabnet_core.features.train import train
from tabnet_core.parallel import on_cluster
from tabnet_core.runs.archive import pack_run
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.status import Status
from tabnet_core.runs.store import Store
from tabnet_core.writing import write_file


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


_SHORTEST_ID = 4


def find_run(store: Store, wanted: str) -> Run:
    """By its id, the start of its id, or its name."""
    if store.exists(wanted):
        return store.open(wanted)
    runs = store.runs()
    found = [run for run in runs if run.spec.name == wanted]
    found = found or [r for r in runs if len(wanted) >= _SHORTEST_ID and r.id.startswith(wanted)]
    if len(found) > 1:
        ids = quote_some([run.short_id for run in found])
        raise TabNetLensError(f"{wanted!r} fits {len(found)} runs. Give one of their ids: {ids}.")
    if not found:
        raise TabNetLensError(f"There is no run {wanted!r}. `tabnet-lens runs` lists them.")
    return found[0]


def require_model(run: Run) -> Path:
    if not run.job(train).status.done:
        run.refuse_damage()
        raise TabNetLensError(f"This run has no trained model yet. {how_to_resume(run)}")
    return run.model_path("tabnet")


def outline(run: Run) -> dict[str, Any]:
    """What a list of runs shows, as JSON."""
    trust = read_trust(run)
    return {
        "id": run.id,
        "name": run.spec.name,
        "created": datetime.fromtimestamp(run.created).astimezone().isoformat(timespec="seconds"),
        "rows": run.rows,
        "target": run.spec.target,
        "task": run.spec.task,
        "stages": {job.key: job.status.state for job in run.jobs() if not job.parameters},
        "test": trust and trust.as_json(),
    }


def results_of(run: Run) -> dict[str, Any]:
    """All that the run has found so far, as JSON."""
    run.refuse_damage()
    workspace, results = Subject(run), outline(run)
    with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
        for feature in all_features():
            results |= feature.as_json(workspace)
    return results | {"answers": answers_of(workspace), "warnings": warnings_of(run)}


def answers_of(subject: Subject) -> dict[str, str]:
    told = {}
    for view in (view for feature in all_features() for view in feature.views):
        if view.answer and view.is_ready(subject.run):
            with (
                suppress(DoesNotApply),
                warnings.catch_warnings(action="ignore", category=TabNetLensWarning),
            ):
                sentence = view(subject).sentence
                told[view.answer] = subject.warning if view.is_withheld(subject) else sentence
    return {key: sentence for key, sentence in told.items() if sentence}


def warnings_of(run: Run) -> list[str]:
    raised = [warning for job in run.automatic_jobs() for warning in job.status.warnings]
    return list(dict.fromkeys([*run.spec.warnings, *raised]))


def write_files(
    run: Run, paths: Mapping[str, Path], *, include_rows: bool = False, include_upload: bool = False
) -> None:
    """`paths` are by kind: report, export or model."""
    run.refuse_damage()
    contents = {
        "report": lambda: report_html(run, include_rows=include_rows).encode(),
        "export": lambda: pack_run(run, include_upload=include_upload),
        "model": lambda: require_model(run).read_bytes(),
    }
    with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
        for kind, path in paths.items():
            write_file(path, contents[kind]())
