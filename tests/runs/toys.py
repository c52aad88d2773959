"""Stages that take no work and end when a test says so, and a worker that knows them."""

import os
import sys
import time
import warnings
from dataclasses import dataclass

from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.runs import worker
from tabnet_core.runs.stage import STAGES, stage


@dataclass
class Answer:
    attempts: int = 1
    given: dict | None = None  # once it is done


def gate(job):
    """The stage waits for as long as this file exists."""
    return job.run.folder / f"gate-{job.stage.name}"


def gated(context, **parameters) -> Answer:
    attempts = saved.attempts + 1 if (saved := context.saved()) else 1
    context.save(Answer(attempts))
    while gate(context.job).exists():
        context.report(0.5, "Waiting")
        time.sleep(0.02)
    return Answer(attempts, {"threads": os.environ.get("OMP_NUM_THREADS"), **parameters})


def bulky(context) -> Answer:
    return Answer(given={"text": "x" * 2000})


def deaf(context) -> Answer:
    time.sleep(600)


def faulty(context, kind) -> Answer:
    warnings.warn("Mind this.", TabNetLensWarning, stacklevel=1)
    raise {"refusal": TabNetLensError("No good."), "bug": KeyError("x"), "memory": MemoryError}[
        kind
    ]


def register():
    STAGES.clear()
    first = stage("first", "First", place=1)(gated)
    second = stage("second", "Second", needs=(first,), place=2)(gated)
    stage("repeats", "Repeats", needs=(second,), place=3, slow=True)(gated)
    stage("search", "Search", needs=(first,), slow=True)(gated)
    for function in (bulky, deaf, faulty):
        stage(function.__name__, function.__name__.title())(function)


if __name__ == "__main__":
    register()
    worker.main(*sys.argv[1:])
