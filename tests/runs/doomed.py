"""The real worker, killed without warning the first time that each stage saves a result."""

import os
import sys
from importlib import import_module

import psutil

from tabnet_core.features import all_features
from tabnet_core.runs import context, execute, worker
from tabnet_core.runs.results import save_result

SLOW_IMPORTS = (
    "tabnet_core.models.tabnet.model",
    "tabnet_core.nn.compiled",
    "sklearn.ensemble",
    "xgboost",
)


def save_and_die(folder, result):
    save_result(folder, result)
    mark = folder.parents[1] / f"killed-{folder.name}"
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
    context.save_result = execute.save_result = save_and_die
    if sys.platform == "linux":
        fork_after_each_death()
    worker.main(*sys.argv[1:])
