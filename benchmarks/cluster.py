"""The speed-up of a Dask cluster on this machine, and an estimate for larger ones.

    python benchmarks/cluster.py adult --folds 4

It cross-validates the comparison on one worker and on two, and checks that the scores equal those
without a cluster. The estimates replay the measured tasks on more workers.
"""

import argparse
import time

import numpy as np
from _tables import TABLE_HELP, load
from distributed import Client, LocalCluster, get_task_stream
from joblib import parallel_config

from tabnet_core import compare_models


def replayed(tasks: list[float], serial: float, workers: int) -> float:
    """Each task goes to the worker that is free first."""
    busy = np.zeros(workers)
    for seconds in tasks:
        busy[busy.argmin()] += seconds
    return serial + busy.max()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", help=TABLE_HELP)
    parser.add_argument("--folds", type=int, default=4)
    arguments = parser.parse_args()
    problem = load(arguments.table).problem

    def work(rows: int | None = None, folds: int = arguments.folds):
        return compare_models(problem.X[:rows], problem.y[:rows], folds=folds, task=problem.task)

    local, seconds, tasks = work().summary, {}, []
    for workers in (1, 2):
        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster):
            with parallel_config(backend="dask"):
                work(200, folds=2)  # so that importing is not timed
                with get_task_stream() as stream:
                    start = time.perf_counter()
                    summary = work().summary
                    seconds[workers] = time.perf_counter() - start
            spans = [span for task in stream.data for span in task["startstops"]]
            tasks = tasks or [span["stop"] - span["start"] for span in spans]
        gap = (summary - local).abs().max().max()
        print(f"{workers} on the cluster: {seconds[workers]:.1f} s; scores differ by {gap:g}")
    print(f"Speed-up of two over one: {seconds[1] / seconds[2]:.2f}")
    for workers in (8, 32):
        estimate = replayed(tasks, max(seconds[1] - sum(tasks), 0), workers)
        print(f"Estimate for {workers} workers: {seconds[1] / estimate:.1f}")


if __name__ == "__main__":
    main()
