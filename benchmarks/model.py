"""TabNet beside XGBoost: score, time, agreement between seeds, and how right the masks are.

    python benchmarks/model.py adult syn4 sales.csv,target=revenue,drop=id
    python benchmarks/model.py adult --models default thorough xgboost pytorch-tabnet
    python benchmarks/model.py adult --shuffled-copies age occupation

`pytorch-tabnet` needs `pip install pytorch-tabnet`. Compare times within one run only.
"""

import argparse
import contextlib
import io
import itertools
import time
import warnings
from dataclasses import replace

import numpy as np
from _tables import TABLE_HELP, Table, load, report, score

from tabnet_core.data.problem import Problem
from tabnet_core.models.registry import fit_model
from tabnet_core.models.tabnet.settings import PRESETS

EXPLAINED_ROWS = 300


def fit(name: str, problem: Problem, seed: int):
    """Two functions: the test rows' outputs, and the (rows, features) weights of some rows."""
    if name == "pytorch-tabnet":
        return fit_pytorch_tabnet(problem, seed)
    if name == "xgboost":
        trees = fit_model("xgboost", problem, seed)
        return (
            lambda: trees.outputs(problem.codes[problem.split.test]),
            lambda rows: abs(trees.shap_values(problem.codes[rows])[0]).sum(axis=2),
        )
    model = fit_model("tabnet", problem, seed, preset=name)
    return (
        lambda: model.outputs(problem.codes[problem.split.test]),
        lambda rows: model.masks(problem.codes[rows]).aggregate.to_numpy(),
    )


def fit_pytorch_tabnet(problem: Problem, seed: int):
    """As a careful user runs it: blanks filled, the target scaled, batches that fit the table."""
    from pytorch_tabnet.tab_model import TabNetClassifier, TabNetRegressor

    train, valid, test = problem.split.train, problem.split.valid, problem.split.test
    X = np.where(np.isnan(problem.codes), np.nanmedian(problem.codes[train], 0), problem.codes)
    categories = np.flatnonzero(problem.encoder.is_category).tolist()
    mean, spread = problem.y[train].mean(), problem.y[train].std()
    y = problem.y if problem.classes else ((problem.y - mean) / spread)[:, None]
    with contextlib.redirect_stdout(io.StringIO()):
        model = (TabNetClassifier if problem.classes else TabNetRegressor)(
            seed=seed,
            cat_idxs=categories,
            cat_dims=[int(X[:, index].max()) + 1 for index in categories],
            cat_emb_dim=2,
        )
        model.fit(
            X[train],
            y[train],
            eval_set=[(X[valid], y[valid])],
            max_epochs=200,
            patience=20,
            batch_size=min(1024, len(train) // 8),
            compute_importance=False,
        )

    def predict() -> np.ndarray:
        if problem.classes:
            return model.predict_proba(X[test])
        return model.predict(X[test]) * spread + mean

    return predict, lambda rows: model.explain(X[rows])[0]


def row_precision(weights: np.ndarray, truth: np.ndarray) -> float:
    """The share of each row's k heaviest features that are its k true ones. Ties break by lot."""
    order = np.lexsort((np.random.default_rng(0).random(weights.shape), -weights))
    k = truth.sum(axis=1, keepdims=True)
    return float((((order.argsort(axis=1) < k) & truth).sum(axis=1, keepdims=True) / k).mean())


def measure(table: Table, name: str, seeds: int, copies: int) -> list[dict]:
    problem, rows = table.problem, table.problem.split.test[:EXPLAINED_ROWS]
    results, importances = [], []
    for seed in range(seeds):
        start = time.perf_counter()
        predict, attribute = fit(name, problem, seed)
        fitted = time.perf_counter()
        outputs = predict()
        result = {"fit s": fitted - start, "predict s": time.perf_counter() - fitted}
        weights = attribute(rows)
        importances.append(weights.mean(axis=0))
        if table.truth is not None:
            result["row precision"] = row_precision(weights, table.truth.truth.to_numpy()[rows])
        if copies:
            result["share of copies"] = importances[-1][-copies:].sum() / importances[-1].sum()
        results.append(
            {"table": table.name, "model": name, "score": score(problem, outputs)} | result
        )
    pairs = [np.corrcoef(a, b)[0, 1] for a, b in itertools.combinations(importances, 2)]
    return [result | {"seed r": np.mean(pairs or np.nan)} for result in results]


def with_shuffled_copies(table: Table, names: list[str]) -> Table:
    rng, X = np.random.default_rng(0), table.problem.X
    copies = {f"shuffled {name}": X[name].array[rng.permutation(len(X))] for name in names}
    return replace(table, problem=table.problem.with_features(X.assign(**copies)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    models = [*PRESETS, "xgboost", "pytorch-tabnet"]
    parser.add_argument("--models", nargs="+", choices=models, default=["default", "xgboost"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--shuffled-copies", nargs="+", default=[], metavar="COLUMN")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    for argument in arguments.tables:
        table = with_shuffled_copies(load(argument), arguments.shuffled_copies)
        for name in arguments.models:
            results += measure(table, name, arguments.seeds, len(arguments.shuffled_copies))
    means = [result | {"table": "mean"} for result in results] if arguments.tables[1:] else []
    report(results + means, ["table", "model"])


if __name__ == "__main__":
    main()
