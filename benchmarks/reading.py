"""Time `read_table` against `pandas.read_csv` on clean CSV files.

    python benchmarks/reading.py                 # generated files of 100 MB
    python benchmarks/reading.py my_table.csv    # your own

Each figure is the best of a few runs. Both readers may use several cores, so CPU time is
compared as well as wall time.
"""

import argparse
import csv
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from tabnet_core import read_table

BLOCK_ROWS = 50_000


def tables(rng: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame, dict]]:
    """One block of each kind of file, with the options to write it."""
    n = BLOCK_ROWS
    floats = pd.DataFrame(rng.normal(size=(n, 20))).add_prefix("x")
    yield "floats", floats, {}
    yield "small integers", pd.DataFrame(rng.integers(0, 100, (n, 40))).add_prefix("x"), {}
    mixed = floats.iloc[:, :5].round(3).mask(rng.random((n, 5)) < 0.05)
    mixed = mixed.assign(
        count=rng.integers(0, 10_000, n),
        city=rng.choice(["Zürich", "New York", "Lagos", "São Paulo", "Osaka"], n),
        product=pd.Series(rng.integers(0, 2_000, n)).map("item {}".format),
        member=rng.choice(["yes", "no"], n),
        day=np.datetime64("2020-01-01") + rng.integers(0, 1_500, n),
    )
    yield "mixed, with blanks", mixed, {}
    yield "mixed, text quoted", mixed, {"quoting": csv.QUOTE_NONNUMERIC}
    yield "5,000 columns", pd.DataFrame(rng.normal(size=(100, 5_000))).round(4).add_prefix("x"), {}


def generated(folder: Path, megabytes: int) -> Iterator[tuple[str, Path]]:
    path = folder / "table.csv"
    for name, block, options in tables(np.random.default_rng(0)):
        header, _, rows = block.to_csv(index=False, **options).encode().partition(b"\n")
        path.write_bytes(header + b"\n" + rows * max(1, round(megabytes * 1e6 / len(rows))))
        yield name, path


def best_times(path: Path, repeats: int) -> np.ndarray:
    """(pandas and ours, wall and CPU seconds). They take turns, since a machine's speed drifts."""
    times = []
    for read in [pd.read_csv, read_table] * repeats:
        wall, cpu = time.perf_counter(), time.process_time()
        read(path)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.reshape(times, (repeats, 2, 2)).min(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    print("| File | MB | pandas, s | read_table, s | Ratio | Ratio of CPU time |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        given = [(path.name, path) for path in arguments.files]
        for name, path in given or generated(Path(folder), arguments.megabytes):
            theirs, ours = best_times(path, arguments.repeats)
            figures = " | ".join(f"{value:.2f}" for value in (theirs[0], ours[0], *ours / theirs))
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
