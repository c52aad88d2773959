"""The real worker, killed without warning the first time that each stage saves a result."""

import os
import sys
from importlib import import_module

import psutil

from tabnet_core.features import all_features
from tabnet_core.runs import worker
from tabnet_core.runs.context import Context

SLOW_IMPORTS = (
    "tabnet_core.models.tabnet.model",
    "tabnet_core.nn.compiled",
    "sklearn.ensemble",
    "xgboost",
)

save = Context.save


def save_and_die(context, result):
    save(context, result)
    mark = context.run.home / f"killed-{context.job.key}"
    if not mark.exists():
        mark.touch()
        psutil.Process().kill()


def fork_after_each_death():
    """Returns in a child. It spares every new worker the seconds of importing the libraries."""
    for module in SLOW_IMPORTS:
        import_module(module)
    while child := os.fork():
        if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            sys.exit()


if __name__ == "__main__":
    all_features()
    Context.save = save_and_die
    if sys.platform == "linux":
        fork_after_each_death()
    worker.main(*sys.argv[1:])
