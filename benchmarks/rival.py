"""Is our XGBoost a fair rival? Its test score beside a competent user's own, on the same split.

    python benchmarks/rival.py adult cars.parquet,task=regression --seeds 3

That user stops early, splits dates into parts, and tries both native categories and integer codes.
The better of the two on the test rows is the bar, which flatters the user a little.
"""

import argparse
import time

import numpy as np
import pandas as pd
import xgboost
from _tables import TABLE_HELP, load, score

from tabnet_core.data.problem import Problem, make_problem
from tabnet_core.models.registry import fit_model


def users_inputs(X: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    columns, kinds = [], []
    for _, cells in X.items():
        if cells.dtype.kind == "M":
            at = cells.dt
            columns += [(cells - cells.min()).dt.days, at.month, at.day_of_week, at.hour]
            kinds += ["q"] * 4
        elif cells.dtype.kind in "iuf":
            columns.append(cells.astype(float))
            kinds.append("q")
        else:
            columns.append(cells.astype("category").cat.codes + 1)
            kinds.append("c")
    return np.column_stack(columns).astype(np.float32), kinds


def users_scores(problem: Problem, seed: int) -> dict[str, float]:
    (X, kinds), y, split = users_inputs(problem.X), problem.y, problem.split
    scores = {}
    for name, types in {"native": kinds, "codes": None}.items():
        if name == "native" and "c" not in kinds:
            continue
        model = (xgboost.XGBClassifier if problem.classes else xgboost.XGBRegressor)(
            n_estimators=2000, learning_rate=0.05, early_stopping_rounds=50, subsample=0.8,
            enable_categorical=True, feature_types=types, random_state=seed,
        )  # fmt: skip
        checks = [(X[split.valid], y[split.valid])]
        model.fit(X[split.train], y[split.train], eval_set=checks, verbose=False)
        outputs = (model.predict_proba if problem.classes else model.predict)(X[split.test])
        scores[name] = score(problem, outputs.reshape(len(split.test), -1))
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    gaps = []
    for table in map(load, arguments.tables):
        for seed in range(arguments.seeds):
            whole = table.problem
            problem = make_problem(whole.X, whole.y, task=whole.task, seed=seed)
            start = time.process_time()
            model = fit_model("xgboost", problem, seed)
            seconds = time.process_time() - start
            ours = score(problem, model.outputs(problem.codes[problem.split.test]))
            theirs = users_scores(problem, seed)
            gaps.append(ours - max(theirs.values()))
            kept = "+".join(booster.variant for booster in model.boosters)
            others = " ".join(f"{name} {value:.3f}" for name, value in theirs.items())
            print(f"{table.name:24}{ours:.3f} {gaps[-1]:+.3f} {seconds:5.1f} s  {kept:24}{others}")
    print(f"Our lead: mean {np.mean(gaps):+.3f}, least {min(gaps):+.3f}")


if __name__ == "__main__":
    main()
