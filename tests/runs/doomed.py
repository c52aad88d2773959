"""The real worker, killed without warning the first time that each stage saves a result."""

import sys

import psutil

from tabnet_core.runs import worker
from tabnet_core.runs.context import Context

save = Context.save


def save_and_die(context, name, value):
    save(context, name, value)
    mark = context.run.home / f"killed-{context.job.key}"
    if not mark.exists():
        mark.touch()
        psutil.Process().kill()


if __name__ == "__main__":
    Context.save = save_and_die
    worker.main(*sys.argv[1:])
