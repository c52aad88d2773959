"""Effects and weak segments against truths planted on the columns of real tables.

python benchmarks/planted_truths.py effects  [TABLE ...] [--seeds 2]
python benchmarks/planted_truths.py segments [TABLE ...] [--seeds 10] [--rows 2000]
"""

import argparse
import time

import numpy as np
import pandas as pd
from _tables import TABLE_HELP, load
from scipy.stats import norm

from tabnet_core import TabNetRegressor, column_effect, weak_segments


class Lookup:
    """A model whose outputs are given, so that its errors are exactly those planted."""

    def __init__(self, outputs):
        self.outputs = outputs

    def predict(self, X):
        return self.outputs[: len(X)]


class ClassLookup(Lookup):
    predict_proba = Lookup.predict


def normal_scores(cells):
    return np.nan_to_num(norm.ppf((cells.rank() - 0.5) / cells.count()))


def spread_numbers(X):
    numbers = X.select_dtypes("number").dropna(axis=1)
    commonest = numbers.apply(lambda cells: cells.value_counts(normalize=True).iloc[0])
    return list(numbers.columns[(commonest < 0.5) & (numbers.nunique() > 10)])


def effects(X, rng):
    """TabNet learns a slope in one column and a V in another. The first has a useless twin."""
    if len(spread_numbers(X)) < 2:
        return {}
    strong, bent = rng.choice(spread_numbers(X), 2, replace=False)
    signal, v = normal_scores(X[strong]), np.abs(normal_scores(X[bent]))
    X = X.assign(twin=0.85 * signal + np.sqrt(1 - 0.85**2) * rng.normal(size=len(X)))
    y = 2 * signal + 2 * v + rng.normal(scale=0.5, size=len(X))
    model = TabNetRegressor(random_state=0).fit(X, y)
    curves = {name: column_effect(model, X, name) for name in (strong, bent, "twin")}
    order = np.argsort(X[bent].to_numpy())
    truth = np.interp(curves[bent].value, X[bent].to_numpy()[order], v[order])
    return {
        "twin's span over the strong column's": np.ptp(curves["twin"].effect)
        / np.ptp(curves[strong].effect),
        "correlation with the V": np.corrcoef(truth, curves[bent].effect)[0, 1],
    }


def planted_rows(X, rng):
    """From 4% to 20% of the rows, by conditions on one to three columns."""
    while True:
        inside = np.ones(len(X), dtype=bool)
        for name in rng.choice(X.columns, rng.integers(1, 4), replace=False):
            cells = X[name]
            if cells.dtype.kind in "ifM":
                cut = cells.quantile(rng.uniform(0.1, 0.9))
                meets = cells > cut if rng.random() < 0.5 else cells <= cut
            else:
                meets = cells == cells.iloc[rng.integers(len(X))]
            inside &= meets.to_numpy(dtype=bool, na_value=False)
        if 0.04 <= inside.mean() <= 0.2:
            return inside


def segments(X, rng):
    """Errors are even, or four times as large in a segment. Prices err by a share of the value."""
    inside, result = planted_rows(X, rng), {}
    signal = normal_scores(X[rng.choice(spread_numbers(X) or X.select_dtypes("number").columns)])
    for planted in (False, True):
        factor = np.where(inside & planted, 4, 1)
        noise, price = rng.normal(size=len(X)) * factor, np.exp(signal)
        wrong = rng.random(len(X)) < 0.12 * factor
        cases = {
            "classes": (ClassLookup(np.tile([0.9, 0.1], (len(X), 1))), wrong.astype(int)),
            "numbers": (Lookup(signal), signal + noise),
            "prices": (Lookup(price), price * np.exp(0.1 * noise)),
        }
        for kind, (model, y) in cases.items():
            start = time.process_time()
            found = weak_segments(model, X, y)
            result["CPU seconds"] = time.process_time() - start
            if not planted:
                result[f"{kind}: found in even errors"] = len(found) > 0
                continue
            first = np.isin(np.arange(len(X)), found.positions[0] if len(found) else [])
            overlap = (first & inside).sum() / (first | inside).sum()
            result[f"{kind}: planted is first"] = overlap > 0.5
            result[f"{kind}: further segments"] = len(found) > 1
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", choices=["effects", "segments"])
    parser.add_argument("tables", nargs="*", default=["adult"], help=TABLE_HELP)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--rows", type=int, default=2000)
    args = parser.parse_args()
    tables = [load(table).problem.X for table in args.tables]
    results = []
    for index, table in enumerate(tables):
        for seed in range(args.seeds):
            X = table.sample(min(args.rows, len(table)), random_state=seed)
            suite = effects if args.suite == "effects" else segments
            results.append(suite(X.reset_index(drop=True), np.random.default_rng([index, seed])))
    summary = pd.DataFrame(results).astype(float).agg(["count", "mean", "min", "max"]).T
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main()
