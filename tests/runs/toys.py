"""Stages that take no work and end when a test says so, and a worker that knows them."""

import os
import sys
import time
import warnings

from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.runs import worker
from tabnet_core.runs.stage import Stage
from tabnet_core.runs.stages import STAGES

TOYS = {
    stage.name: stage
    for stage in (
        Stage("first", "First", "toys:gated", automatic=True),
        Stage("second", "Second", "toys:gated", ("first",), automatic=True),
        Stage("repeats", "Repeats", "toys:gated", ("second",), automatic=True, slow=True),
        Stage("search", "Search", "toys:gated", ("first",), slow=True),
        Stage("bulky", "Bulky", "toys:bulky"),
        Stage("deaf", "Deaf", "toys:deaf"),
        Stage("faulty", "Faulty", "toys:faulty"),
    )
}
sys.modules["tabnet_core.runs.stages.toys"] = sys.modules[__name__]


def gate(job):
    """The stage waits for as long as this file exists."""
    return job.run.folder / f"gate-{job.stage.name}"


def gated(context, **parameters):
    attempts = context.job.read("attempts") if context.job.has("attempts") else 0
    context.save("attempts", attempts + 1)
    while gate(context.job).exists():
        context.report(0.5, "Waiting")
        time.sleep(0.02)
    context.save("answer", {"threads": os.environ.get("OMP_NUM_THREADS"), **parameters})


def bulky(context):
    context.save("answer", "x" * 2000)


def deaf(context):
    time.sleep(600)


def faulty(context, kind):
    warnings.warn("Mind this.", TabNetLensWarning, stacklevel=1)
    raise {"refusal": TabNetLensError("No good."), "bug": KeyError("x"), "memory": MemoryError}[
        kind
    ]


if __name__ == "__main__":
    STAGES.clear()
    STAGES.update(TOYS)
    worker.main(*sys.argv[1:])
