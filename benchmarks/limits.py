"""`analyse` on generated tables at the stated limits, under a cap on address space.

    python benchmarks/limits.py wide long classes

Further flags go to `analyse`. It needs a POSIX system, and about 1 GB in the temporary folder.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

SHAPES = {"wide": (200, 49_999, 2), "long": (2_000_000, 100, 2), "classes": (20_000, 20, 1_000)}


def write_table(path: Path, rows: int, columns: int, classes: int) -> None:
    rng = np.random.default_rng(0)
    cells = rng.integers(10 if rows > 100_000 else 1000, size=(columns, rows), dtype=np.int16)
    signal = cells[0] + cells[1] + rng.normal(0, cells[0].std() / classes, rows)
    labels = np.array([f"c{number}" for number in range(classes)])
    target = labels[signal.argsort().argsort() * classes // rows]
    table = {f"x{number}": column for number, column in enumerate(cells)} | {"y": target}
    csv.write_csv(pa.table(table), path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shapes", nargs="+", choices=SHAPES)
    parser.add_argument("--gigabytes", type=float, default=10)
    arguments, flags = parser.parse_known_args()
    cap = (int(arguments.gigabytes * 1e9),) * 2
    for shape in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "table.csv"), *SHAPES[shape])
            words = ["analyse", path, "--target", "y", "--report", Path(folder, "report.html")]
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "tabnet_core", *words, *flags],
                cwd=Path(__file__).parents[1],
                env={**os.environ, "TABNET_LENS_HOME": folder},
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap),
            )
            _, status, usage = os.wait4(process.pid, 0)
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
            print(
                f"{shape}: exit {os.waitstatus_to_exitcode(status)}, "
                f"{time.perf_counter() - start:.0f} s, "
                f"{usage.ru_utime + usage.ru_stime:.0f} CPU s, peak {peak:.1f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
