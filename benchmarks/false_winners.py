"""How often are two equally good models called different? A 95% interval promises about 5%.

    python benchmarks/false_winners.py [--tables 1000]

Each simulated table has two blocks of columns that matter equally, and each model sees one block.
The splits, metrics and intervals are the product's own; the models are cheap stand-ins.
"""

import argparse
import sys
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from tabnet_core.data.intervals import CorrectedFolds, PairedBootstrap
from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.data.problem import Problem, make_problem

BLOCKS = {"first": slice(0, 3), "second": slice(3, 6)}
Model = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def fixed(_x: np.ndarray, _y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Learns nothing, so the two models are exactly as good as each other on every table."""
    return new.sum(1)


def least_squares(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return new @ np.linalg.lstsq(x, y)[0]


def nearest_row(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Like a deep tree or a network, it changes a lot with its training rows."""
    distances = (x**2).sum(1) - 2 * new @ x.T
    return y[distances.argmin(1)]


@lru_cache(16)
def simulate(seed: int, rows: int, regression: bool, kind: str) -> Problem:
    rng = np.random.default_rng(seed)
    x, keys = rng.normal(size=(rows, 6)), None
    if kind == "group":  # ten rows a group, nearly alike
        keys = np.arange(rows) // 10
        x = 0.3 * x + rng.normal(size=(rows, 6))[keys]
    signal = x.sum(1) + rng.normal(size=rows)
    y = signal if regression else signal > np.quantile(signal, 0.97 if kind == "rare" else 0.5)
    return make_problem(x, y, groups=keys, seed=seed)


@lru_cache(64)
def predict(problem: Problem, model: Model) -> dict[str, np.ndarray]:
    x, train, test = problem.X.to_numpy(), problem.split.train, problem.split.test
    y = 2.0 * problem.y - 1 if problem.classes else problem.y
    outputs = {}
    for name, block in BLOCKS.items():
        raw = model(x[train, block], y[train], x[test, block])[:, None]
        chance = 1 / (1 + np.exp(-raw))
        outputs[name] = np.hstack([1 - chance, chance]) if problem.classes else raw
    return outputs


def one_split(problem: Problem, model: Model, metric: Metric) -> bool:
    return bool(problem.bootstrap(predict(problem, model), metric).gain(*BLOCKS).side)


def ignoring_groups(problem: Problem, model: Model, metric: Metric) -> bool:
    evidence = PairedBootstrap(metric, problem.y[problem.split.test], predict(problem, model))
    return bool(evidence.gain(*BLOCKS).side)


@lru_cache(4)
def folds_of(problem: Problem) -> list[Problem]:
    return problem.folds(5, seed=0)


def five_folds(problem: Problem, model: Model, metric: Metric, ratio: float = 1 / 4) -> bool:
    played = [(fold.y[fold.split.test], predict(fold, model)) for fold in folds_of(problem)]
    scores = {name: np.array([metric.score(y, out[name]) for y, out in played]) for name in BLOCKS}
    return bool(CorrectedFolds(metric, scores, ratio).gain(*BLOCKS).side)


def uncorrected(problem: Problem, model: Model, metric: Metric) -> bool:
    return five_folds(problem, model, metric, ratio=0)


CASES = [
    *((one_split, fixed, rows, "random") for rows in (150, 1000)),
    (one_split, fixed, 1000, "rare"),  # 3% of the rows in one class
    (one_split, fixed, 2000, "group"),
    (ignoring_groups, fixed, 2000, "group"),
    *(
        (interval, model, 1000, "random")
        for interval in (one_split, five_folds, uncorrected)
        for model in (least_squares, nearest_row)
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=1000, help="simulated tables for each figure")
    metrics = [METRICS[key] for key in ("auc", "accuracy", "r2")]
    called = [
        [
            [test(simulate(seed, rows, m.for_regression, kind), model, m) for m in metrics]
            for test, model, rows, kind in CASES
        ]
        for seed in range(parser.parse_args().tables)
    ]
    index = pd.MultiIndex.from_tuples(
        [(test.__name__, model.__name__, rows, kind) for test, model, rows, kind in CASES],
        names=["interval", "model", "rows", "table"],
    )
    table = pd.DataFrame(np.mean(called, axis=0), index, [metric.label for metric in metrics])
    print(table.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
