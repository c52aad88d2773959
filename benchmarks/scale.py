"""How TabNet's time and memory grow with rows, on a generated table of 30 columns.

    python benchmarks/scale.py --rows 30000 300000 1000000

Each size runs in a fresh process. Peak memory includes Python, torch and the table itself.
"""

import argparse
import multiprocessing
import sys
import time

import numpy as np
import pandas as pd
import psutil
from _tables import report

from tabnet_core import TabNetClassifier
from tabnet_core.data.synthetic import make_synthetic


def make_table(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """Syn6's 11 columns, 14 more numbers and 5 text columns."""
    rng, known = np.random.default_rng(1), make_synthetic("syn6", rows)
    levels = pd.array([f"level {number}" for number in range(20)], dtype="str")
    numbers = {f"number {i}": rng.normal(size=rows) for i in range(14)}
    texts = {f"text {i}": levels[rng.integers(0, 20, rows)] for i in range(5)}
    return known.X.assign(**numbers, **texts), known.y


def peak_gigabytes() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def measure(rows: int) -> dict:
    X, y = make_table(rows)
    model = TabNetClassifier(random_state=0).fit(X, y)
    result = {
        "rows": rows,
        "validation AUC": model.history_["valid_metric"].max(),
        "epochs": len(model.history_),
        "s an epoch": model.history_["seconds"].iloc[-1] / len(model.history_),
        "fit s": model.fit_seconds_,
        "peak GB, fit": peak_gigabytes(),
    }
    start = time.perf_counter()
    model.explain(X)
    return result | {"explain s": time.perf_counter() - start, "peak GB, explain": peak_gigabytes()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", type=int, default=[30_000, 300_000, 1_000_000])
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        report(pool.map(measure, parser.parse_args().rows, chunksize=1), ["rows"])


if __name__ == "__main__":
    main()
