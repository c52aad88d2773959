"""How well the test of needed columns, or the masks, find a target planted on a real table.

    python benchmarks/needed.py houses.csv loans.csv --seeds 2
    python benchmarks/needed.py houses.csv --additive --rows 1000
    python benchmarks/needed.py houses.csv --classes --hidimstat
    python benchmarks/needed.py houses.csv --masks --rows 4000

`--hidimstat` adds that package's conditional feature importance on the same tables, with the
same false discovery rate. It needs `pip install hidimstat`.
"""

import argparse
import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from _tables import TABLE_HELP, load, report, score
from model import fit, row_precision
from scipy.stats import norm

from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings.compute.needed import FALSE_DISCOVERY_RATE, find_needs
from tabnet_core.models.registry import Models


def plant(
    table: pd.DataFrame, rows: int, seed: int, additive: bool = False
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """One column switches between two formulas of two columns each, or five small effects add up.

    None of the five has a near twin. The last array (rows, columns) marks the cells that count.
    """
    rng = np.random.default_rng(seed)
    X = table.select_dtypes(exclude="datetime").sample(min(rows, len(table)), random_state=seed)
    X = X.loc[:, X.nunique() > 1].reset_index(drop=True)
    scores = X.apply(_scores, rng=rng)
    is_alone = (scores.corr("spearman").abs() > 0.85).sum() == 1
    is_even = X.apply(lambda cells: cells.value_counts(True, dropna=False).max() < 0.6)
    true = rng.choice(X.columns[is_alone & is_even & (X.nunique() > 2)], 5, replace=False)
    if additive:
        y = (scores[true] / scores[true].std()).to_numpy() @ [0.6, 0.4, 0.3, 0.25, 0.2]
        return X, y + rng.normal(size=len(y)), np.tile(X.columns.isin(true), (len(X), 1))
    switch, a, b, c, d = scores[true].to_numpy().T
    is_low = switch <= np.median(switch)
    y = np.where(is_low, a + 1.4 * np.sin(2 * b), c * np.sign(d) + 0.7 * d)
    cells = np.where(is_low[:, None], X.columns.isin(true[:3]), X.columns.isin(true[[0, 3, 4]]))
    return X, y + rng.normal(scale=0.6, size=len(y)), cells


def _scores(cells: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Normal scores of numbers, and of levels put in a random order."""
    if not pd.api.types.is_numeric_dtype(cells):
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        cells = pd.Series(rng.permutation(codes.max() + 1)[codes])
    return pd.Series(norm.ppf((cells.rank() - 0.5) / cells.count())).fillna(0)


def ours(X: pd.DataFrame, y: np.ndarray, seed: int) -> set[str]:
    problem = make_problem(X, y, seed=seed)
    needs = find_needs(Models(problem, seed=seed), problem.names)
    return set(needs.by_column)


def hidimstat(X: pd.DataFrame, y: np.ndarray, seed: int) -> set[str]:
    """It takes neither text nor blanks, so levels become codes and blanks the median."""
    from hidimstat import CFICV
    from sklearn.model_selection import KFold
    from xgboost import XGBRegressor

    codes = pd.DataFrame(make_problem(X, y).codes).rank(pct=True).fillna(0.5).to_numpy()
    test = CFICV(
        XGBRegressor(n_estimators=150, learning_rate=0.1, max_depth=5, n_jobs=1),
        KFold(5, shuffle=True, random_state=seed),
        n_permutations=5,
        feature_types="continuous",
        random_state=seed,
    )
    test.fit_importance(codes, y.astype(float))
    return set(X.columns[test.fdr_selection(FALSE_DISCOVERY_RATE) == 1])


def masks(X: pd.DataFrame, y: np.ndarray, cells: np.ndarray, seed: int) -> Iterator[dict]:
    """TabNet's masks and XGBoost's SHAP values, on the test rows."""
    problem = make_problem(X, y, seed=seed)
    for name in ("default", "xgboost"):
        predict, attribute = fit(name, problem, seed)
        weights = attribute(problem.split.test)
        yield {
            "model": name,
            "on useless columns": weights[:, ~cells.any(axis=0)].sum() / weights.sum(),
            "row precision": row_precision(weights, cells[problem.split.test]),
            "score": score(problem, predict()),
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--classes", action="store_true", help="cut the target at its median")
    parser.add_argument("--additive", action="store_true", help="plant small effects that add up")
    parser.add_argument("--hidimstat", action="store_true")
    parser.add_argument("--masks", action="store_true", help="judge each row's masks instead")
    arguments, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for table in map(load, arguments.tables):
        for seed in range(arguments.seeds):
            X, y, cells = plant(table.problem.X, arguments.rows, seed, arguments.additive)
            y, true = (
                y > np.median(y) if arguments.classes else y,
                set(X.columns[cells.any(axis=0)]),
            )
            if arguments.masks:
                rows += masks(X, y, cells, seed)
                continue
            for test in (ours, hidimstat)[: 1 + arguments.hidimstat]:
                start = time.process_time()
                found = test(X, y, seed)
                counts = {"true": len(true), "found": len(found & true), "false": len(found - true)}
                taken = {"CPU s": time.process_time() - start}
                rows.append({"test": test.__name__, "table": table.name} | counts | taken)
    if arguments.masks:
        report(rows, ["model"])
        return
    results = pd.DataFrame(rows).groupby(["test", "table"]).sum().round(1)
    print(results.to_string(), results.groupby("test").sum().to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
