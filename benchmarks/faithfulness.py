"""Are the decision steps steady, and do they open the columns that a row's prediction rests on?

    python benchmarks/faithfulness.py syn4 syn2 churn FILE…

"reached": the share of the final predictions' variance after 3, 6 and 9 columns.
"shared": the share of a row's first three columns that another seed also opens first.
The other figures are controls. A row keeps its first --columns cells and takes the rest from a
training row. The prediction's move is given as a multiple of that under the row's own steps, so
above 1 the steps choose better than the control.
"""

import argparse
import warnings

import numpy as np
from _tables import TABLE_HELP, load, report

from tabnet_core.data.problem import Problem
from tabnet_core.models.registry import fit_model

ROWS, DONORS = 500, 8


def places(scores: np.ndarray) -> np.ndarray:
    """Each column's place in its row, from 0 for the highest score."""
    return (-scores).argsort(axis=1, kind="stable").argsort(axis=1)


def earliness(masks: np.ndarray) -> np.ndarray:
    """(rows, columns): by the step that opens a column, and then by its share of that step."""
    return ((masks > 0) * np.arange(len(masks), 0, -1)[:, None, None] + masks / 2).sum(axis=0)


def measure(problem: Problem, columns: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    codes = problem.codes[rng.permutation(problem.split.test)[:ROWS]]
    model, other = (fit_model("tabnet", problem, each, steps=True) for each in (seed, seed + 1))
    found, final = model.masks(codes), model.outputs(codes)
    opened = (found.masks[:, 0] > 0).sum(axis=1).cumsum()
    left = ((found.predictions - final) ** 2).mean(axis=1).sum(axis=1) / final.var(axis=0).sum()
    result = {f"reached {count}": 1 - left[opened <= count][-1] for count in (3, 6, 9)}
    own = earliness(found.masks)
    both = (places(own) < 3) & (places(earliness(other.masks(codes).masks)) < 3)
    result["shared"] = both.sum(axis=1).mean() / 3

    donors = problem.codes[rng.choice(problem.split.train, (DONORS, len(codes)))]

    def move(scores: np.ndarray) -> float:
        kept = places(np.broadcast_to(scores, own.shape)) < columns
        mixed = np.where(kept, codes, donors).reshape(-1, codes.shape[1])
        return np.abs(model.outputs(mixed).reshape(DONORS, *final.shape) - final).mean()

    controls = {
        "random": rng.random(own.shape) * (own > 0),
        "another row's steps": rng.permutation(own),
        "one ranking": model.feature_importances,
    }
    return result | {name: move(scores) / move(own) for name, scores in controls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--columns", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    results = [
        {"table": table.name} | measure(table.problem, options.columns, options.seed)
        for table in map(load, options.tables)
    ]
    report(results, ["table"])


if __name__ == "__main__":
    main()
