"""How well the noise floor separates true columns from useless ones, where the truth is known.

python benchmarks/noise_floor.py                      # pure noise, then Syn1 to Syn6
python benchmarks/noise_floor.py noise --seeds 5
python benchmarks/noise_floor.py dependent --seeds 5   # rows in groups or in time
python benchmarks/noise_floor.py walk --seeds 5        # one true random walk among ten
python benchmarks/noise_floor.py gametes.csv --true P1 P2
"""

import argparse
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from _tables import TABLE_HELP, load
from scipy.signal import lfilter

from tabnet_core import TabNetLensWarning, rank_features
from tabnet_core.data import synthetic


class Case(NamedTuple):
    name: str
    X: pd.DataFrame
    y: pd.Series
    true: list[str]
    groups: np.ndarray | None = None
    times: np.ndarray | None = None


def noise_cases(seed: int, rows: int = 1_000) -> Iterator[Case]:
    """Independent numbers, and an awkward mix, each under a target drawn apart from them."""
    rng = np.random.default_rng(seed)
    plain = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("x")
    shared = rng.normal(size=rows)
    mixed = pd.DataFrame(
        {f"correlated{i}": shared + 0.5 * rng.normal(size=rows) for i in range(5)}
        | {f"levels{k}": rng.integers(k, size=rows).astype(str) for k in (2, 3, 5, 10, 30, 100)}
        | {f"flag{share}": rng.random(rows) < share for share in (0.02, 0.1, 0.5)}
        | {f"count{mean}": rng.poisson(mean, rows) for mean in (0.2, 3, 50)}
        | {"skewed": rng.lognormal(0, 2, rows), "gappy": plain["x0"].mask(plain["x1"] > 0.5)}
        | {"id": [f"r{number}" for number in rng.permutation(rows)]}
    )
    for name, X in (("plain", plain), ("mixed", mixed)):
        yield Case(f"noise, {name}, classes", X, pd.Series(rng.integers(2, size=rows)), [])
        yield Case(f"noise, {name}, numbers", X, pd.Series(rng.normal(size=rows)), [])


def dependent_cases(seed: int) -> Iterator[Case]:
    """400 rows of ten columns and a target, all drawn apart. Odd seeds give two classes."""
    rng, rows = np.random.default_rng(seed), np.arange(400)
    steps, copied = rng.normal(size=(400, 11)), rng.permutation(rows // 5)
    trends = 2 * rng.normal(size=(20, 11)).cumsum(axis=0)[rows % 20]
    designs = {
        "customers": (rng.normal(size=(40, 11))[rows // 10] + 0.02 * steps, rows // 10, None),
        "copied rows": (steps[copied], copied, None),
        "random walks": (steps.cumsum(axis=0), None, rows),
        "slow series": (lfilter([1], [1, -0.92], steps, axis=0), None, rows),
        "panel": (
            steps.reshape(20, 20, 11).cumsum(1).reshape(400, 11) + trends,
            rows // 20,
            rows % 20,
        ),
    }
    for name, (cells, groups, times) in designs.items():
        X, y = pd.DataFrame(cells[:, 1:]).add_prefix("x"), pd.Series(cells[:, 0])
        yield Case(name, X, y > y.median() if seed % 2 else y, [], groups, times)


def true_walk(seed: int) -> Case:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(400, 10)).cumsum(axis=0)).add_prefix("x")
    return Case("a true walk", X, X["x0"] + rng.normal(size=400), ["x0"], times=np.arange(400))


def cases_of(name: str, seed: int, args: argparse.Namespace) -> Iterator[Case]:
    if name == "noise":
        yield from noise_cases(seed)
    elif name == "dependent":
        yield from dependent_cases(seed)
    elif name == "walk":
        yield true_walk(seed)
    elif name in synthetic.NAMES:
        table = synthetic.make_synthetic(name, args.rows, seed)
        yield Case(name, table.X, table.y, table.true_features)
    else:
        loaded = load(name)
        yield Case(loaded.name, loaded.problem.X, pd.Series(loaded.problem.y), args.true)


def measure(case: Case, seed: int, methods: list[str] | None) -> dict[str, object]:
    name, X, y, true, groups, times = case
    with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
        result = rank_features(
            X, y, methods=methods, repeats=3, random_state=seed, groups=groups, times=times
        )
    passes, useless = result.above_noise, X.columns.difference(true)
    row = {
        "table": name,
        "true": len(true),
        "true passed": passes.loc[true, "consensus"].sum(),
        "true needed": result.needed[true].sum(),
        "true, no signal": (result.needs.loc[true, "group"] == "no signal").sum(),
        "useless": len(useless),
        "useless passed": passes.loc[useless, "consensus"].sum(),
        "useless needed": result.needed[useless].sum(),
        "useless, no signal": (result.needs.loc[useless, "group"] == "no signal").sum(),
        "useless unclear": (result.verdicts[useless] == "unclear").sum(),
        "useless passed, a method": passes.loc[useless].drop(columns="consensus").sum().mean(),
    }
    print(f"{name}, seed {seed}: {result.summary}", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "tables",
        nargs="*",
        default=["noise", *synthetic.NAMES],
        help=f"noise, dependent, walk, or {TABLE_HELP}",
    )
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--rows", type=int, default=10_000, help="of the Syn tables")
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--true", nargs="+", default=[], help="a file's columns that matter")
    args = parser.parse_args()
    rows = [
        measure(case, seed, args.methods)
        for name in args.tables
        for seed in range(args.seeds)
        for case in cases_of(name, seed, args)
    ]
    print(f"\nColumns, summed over {args.seeds} seed(s):")
    print(pd.DataFrame(rows).groupby("table", sort=False).sum().round(1).to_string())


if __name__ == "__main__":
    main()
