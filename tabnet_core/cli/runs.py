"""`tabnet-lens runs`: list the stored runs, or act on one."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabnet_core.cli.flags import add_decision_flags, add_destination_flags, destinations
from tabnet_core.cli.output import print_json, print_table, printable, tell
from tabnet_core.errors import TabNetLensError

if TYPE_CHECKING:
    from tabnet_core.runs.store import Store

HELP = "List the stored runs; or show, export, import, resume or delete one."
EXAMPLES = (
    "runs",
    "runs sales --report sales.html --export sales.tabnet-run",
    "runs --import sales.tabnet-run",
    "runs 3f9a12c4 --resume",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("run", metavar="RUN", nargs="?", help="a run's name, id or start of its id")
    which.add_argument(
        "--import", dest="source", metavar="FILE", type=Path, help="add an exported run"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--resume", action="store_true", help="run the stages that are not done")
    action.add_argument(
        "--retrain", metavar="FILE", help="a new run on this run's rows and the file's"
    )
    action.add_argument("--delete", action="store_true", help="stop the run and remove it for good")
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, for --resume")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_destination_flags(parser)
    add_decision_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tabnet_core.analysis.results import find_run, finish, refuse_failures, unfinished_jobs
    from tabnet_core.features.export import with_new_rows
    from tabnet_core.runs.archive import read_run_file, unpack_run
    from tabnet_core.runs.store import Store

    store, paths = Store(), destinations(arguments, arguments.source)
    if arguments.delete and (paths or not arguments.run):
        raise TabNetLensError("--delete takes one run and writes no file: runs RUN --delete.")
    if arguments.delete:
        # A damaged run cannot be opened, but its whole id is enough to delete it.
        run_id = arguments.run if store.exists(arguments.run) else find_run(store, arguments.run).id
        store.delete(run_id)
        print(json.dumps({"deleted": run_id}) if arguments.json else f"Deleted run {run_id}.")
    elif arguments.run or arguments.source:
        if arguments.source:
            found = unpack_run(read_run_file(arguments.source), store)
        else:
            found = find_run(store, arguments.run)
        if arguments.retrain:
            found = store.create(*with_new_rows(found, arguments.retrain), reuse_within=0)
        jobs = unfinished_jobs(found) if arguments.resume or arguments.retrain else []
        finish(found, jobs, cluster=arguments.cluster, log=True)
        tell(found, arguments, paths)
        refuse_failures(jobs)
    elif any((paths, arguments.resume, arguments.retrain, arguments.budget, arguments.costs)):
        raise TabNetLensError("Say which run: `tabnet-lens runs` lists their names and ids.")
    else:
        _list(store, arguments.json)


def _list(store: "Store", as_json: bool) -> None:
    from tabnet_core.analysis.results import outline

    outlines, unreadable = [], store.unreadable()
    for stored in store.runs():
        try:
            outlines.append(outline(stored))
        except TabNetLensError as error:
            unreadable[stored.id] = str(error)
    if as_json:
        print_json(outlines)
    elif outlines:
        header = ("Id", "Name", "Made", "Rows", "Target", "Test score", "Stages done")
        print_table(header, [_row(found) for found in outlines])
    else:
        print(f"No runs in {store.home}. `tabnet-lens analyse FILE --target COLUMN` makes one.")
    for run_id, reason in unreadable.items():
        print(f"Run {run_id} cannot be opened. {printable(reason)}", file=sys.stderr)


def _row(found: dict[str, Any]) -> tuple[str, ...]:
    from tabnet_core.data.metrics import METRICS
    from tabnet_core.runs.run import SHORT_ID

    test, states, score = found["test"], list(found["stages"].values()), ""
    if test and test["score"] is not None:
        metric = METRICS[test["metric"]]
        score = f"{metric.label} {metric.format(test['score'])}"
    notable = [
        state for state in ("running", "failed", "interrupted", "damaged") if state in states
    ]
    return (
        found["id"][:SHORT_ID],
        found["name"],
        found["created"][:16].replace("T", " "),
        f"{found['rows']:,}",
        found["target"],
        score,
        ", ".join([f"{states.count('done')} of {len(states)}", *notable]),
    )
