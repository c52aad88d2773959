"""Finding a run, finishing it, and telling or writing what it found."""

import argparse
import math
import sys
import textwrap
import warnings
from datetime import datetime
from pathlib import Path
from typing import Any

from tabnet_core.cli.output import print_json, printable
from tabnet_core.cli.progress import StageBars
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features import all_features
from tabnet_core.features.export import report_html
from tabnet_core.features.train import train, training_summary
from tabnet_core.runs.archive import pack_run
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.store import Store
from tabnet_core.writing import write_file

all_features()  # registers the stages

SHORT_ID = 8
_SHORTEST_ID = 4


def find_run(store: Store, wanted: str) -> Run:
    """By its id, the start of its id, or its name."""
    if store.exists(wanted):
        return store.open(wanted)
    runs = store.runs()
    found = [run for run in runs if run.spec.name == wanted]
    found = found or [r for r in runs if len(wanted) >= _SHORTEST_ID and r.id.startswith(wanted)]
    if len(found) > 1:
        ids = quote_some([run.id[:SHORT_ID] for run in found])
        raise TabNetLensError(f"{wanted!r} fits {len(found)} runs. Give one of their ids: {ids}.")
    if not found:
        raise TabNetLensError(f"There is no run {wanted!r}. `tabnet-lens runs` lists them.")
    return found[0]


def require_model(run: Run) -> Path:
    if not (run.job(train).status.done and run.model_path("tabnet").is_file()):
        raise TabNetLensError(f"This run has no trained model yet. {how_to_resume(run)}")
    return run.model_path("tabnet")


def how_to_resume(run: Run) -> str:
    return f"`tabnet-lens runs {run.id[:SHORT_ID]} --resume` carries on with it."


def finish(run: Run, jobs: list[Job]) -> None:
    bars = StageBars()
    try:
        run_here(run, jobs, bars)
    except KeyboardInterrupt:
        bars.close()
        print(f"Stopped; finished stages are kept. {how_to_resume(run)}", file=sys.stderr)
        raise


def refuse_failures(jobs: list[Job]) -> None:
    for job in jobs:
        if job.status.stopped:
            raise TabNetLensError(f"{job.stage.title} did not finish. {job.status.message}")


def outline(run: Run) -> dict[str, Any]:
    """What a list of runs shows, as JSON."""
    stages = {job.stage.name: job.status.state for job in run.automatic_jobs()}
    outlined = {
        "id": run.id,
        "name": run.spec.name,
        "created": datetime.fromtimestamp(run.created).astimezone().isoformat(timespec="seconds"),
        "rows": run.rows,
        "target": run.spec.target,
        "task": run.spec.task,
        "stages": stages,
        "test": None,
    }
    if run.job(train).status.done:
        check = training_summary(run).check
        scores = {"score": _finite(check.score), "baseline": _finite(check.baseline)}
        outlined["test"] = {"metric": check.metric, **scores, "learned": check.beats_baseline}
    return outlined


def tell(run: Run, arguments: argparse.Namespace, paths: dict[str, Path]) -> None:
    """Write the files that were asked for, then print the results."""
    contents = {
        "report": lambda: report_html(run, include_rows=arguments.include_rows).encode(),
        "export": lambda: pack_run(run),
        "model": lambda: require_model(run).read_bytes(),
    }
    with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
        for flag, path in paths.items():
            write_file(path, contents[flag]())
        results = _results(run)
    if arguments.json:
        print_json({**results, "files": {flag: str(path) for flag, path in paths.items()}})
        return
    for text in (*results["answers"].values(), *(f"Warning: {w}" for w in results["warnings"])):
        print(textwrap.fill(printable(text), 100, subsequent_indent="  ", break_on_hyphens=False))
    print(f"\nRun {run.id}. `tabnet-lens app` opens it.")
    for path in paths.values():
        print(f"Wrote {printable(path)}")


def _results(run: Run) -> dict[str, Any]:
    workspace = Workspace(run)
    results: dict[str, Any] = outline(run) | {"answers": {}}
    for feature in all_features():
        results |= feature.as_json(workspace)
        results["answers"] |= feature.answers(workspace)
    raised = [warning for job in run.automatic_jobs() for warning in job.status.warnings]
    return results | {"warnings": list(dict.fromkeys([*run.spec.warnings, *raised]))}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
