"""How often `counterfactuals` finds a change, how many columns it takes, and how long.

    python benchmarks/counterfactuals.py penguins adult FILE… [--rows 20] [--model tabnet|boosting]

Each test row is asked for another class, drawn at random, or for a prediction half a standard
deviation of the target nearer to its far end. Every answer is checked with the model's `predict`.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from _tables import TABLE_HELP, load
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from tabnet_core import TabNetClassifier, TabNetRegressor
from tabnet_core.features.one_row.counterfactuals import counterfactuals

MOST_TRAINING_ROWS = 5_000


def new_model(kind: str, is_classification: bool):
    if kind == "tabnet":
        return (TabNetClassifier if is_classification else TabNetRegressor)(random_state=0)
    encoder = make_column_transformer(
        ("passthrough", make_column_selector(dtype_include="number")),
        (
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            make_column_selector(dtype_exclude=["number", "datetime"]),
        ),
    )
    trees = HistGradientBoostingClassifier if is_classification else HistGradientBoostingRegressor
    return make_pipeline(encoder, trees(random_state=0))


def attempt(model, row: pd.DataFrame, X: pd.DataFrame, y: np.ndarray, rng) -> dict:
    now = model.predict(row)[0]
    if hasattr(model, "classes_"):
        to = rng.choice([label for label in model.classes_ if label != now])
    else:
        to = now + np.copysign(y.std() / 2, np.median(y) - now)
    start = time.process_time()
    found = counterfactuals(model, row, X, to=to)
    result = {"seconds": time.process_time() - start, "found": len(found), "columns": np.nan}
    if len(found):
        after = model.predict(found)
        is_there = after == to if hasattr(model, "classes_") else (after - to) * (to - now) >= 0
        assert is_there.all()
        first, own = found.iloc[0], row.iloc[0]
        result["columns"] = ((first != own) & ~(first.isna() & own.isna())).sum()
    return result


def summary(results: pd.DataFrame) -> dict:
    return {
        "success": (results["found"] > 0).mean(),
        "changes offered": results["found"].mean(),
        "median columns": results["columns"].median(),
        "median CPU s": results["seconds"].median(),
        "slowest": results["seconds"].max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--model", choices=["tabnet", "boosting"], default="tabnet")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    results, rng = {}, np.random.default_rng(0)
    for table in map(load, options.tables):
        problem = table.problem
        train, test = problem.split.train[:MOST_TRAINING_ROWS], problem.split.test[: options.rows]
        X, y = problem.X.iloc[train], problem.y[train]
        model = new_model(options.model, bool(problem.classes)).fit(X, y)
        rows = [attempt(model, problem.X.iloc[[row]], X, y, rng) for row in test]
        results[table.name] = pd.DataFrame(rows)
    results["all"] = pd.concat(results.values())
    print(
        pd.DataFrame({name: summary(each) for name, each in results.items()}).T.round(2).to_string()
    )


if __name__ == "__main__":
    main()
