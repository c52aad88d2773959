"""What ranking costs, in wall seconds and memory.

    python benchmarks/rankings.py first-pass adult --pytorch-tabnet
    python benchmarks/rankings.py first-pass wide.csv --repeats 5
    python benchmarks/rankings.py first-pass 300000        # a generated table of that many rows
    python benchmarks/rankings.py shap adult

`--pytorch-tabnet` needs `pip install pytorch-tabnet`.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from _tables import TABLE_HELP, load, report
from model import fit_pytorch_tabnet
from scale import make_table, peak_gigabytes

from tabnet_core.data.problem import Problem, make_problem
from tabnet_core.features.rankings.compute.noise_floor import run_repeat
from tabnet_core.features.rankings.compute.scores import FirstPass
from tabnet_core.features.rankings.methods import find_methods
from tabnet_core.models.boosting import import_xgboost
from tabnet_core.models.registry import Models
from tabnet_core.models.shapley import background_rows, tabnet_shap


def seconds(work: Callable, *arguments) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def first_pass(problem: Problem, arguments: argparse.Namespace) -> None:
    """A model's fit is counted with the first method that needs it."""
    models, first, rows = Models(problem), FirstPass(), []
    for method in find_methods(None):
        taken = seconds(first.add, method, models)
        used = first.rankings[method.key].rows if method.key in first.rankings else 0
        rows.append({"step": method.key, "s": taken, "rows": used, "peak GB": peak_gigabytes()})
    rows.append({"step": "first pass", "s": sum(row["s"] for row in rows)})
    for repeat in range(arguments.repeats):
        plan = models, list(first.rankings), arguments.repeats
        taken = seconds(run_repeat, *plan, repeat, lambda *_: None)
        rows.append({"step": f"repeat {repeat + 1}", "s": taken, "peak GB": peak_gigabytes()})
    if arguments.pytorch_tabnet:
        rows.append(
            {"step": "one pytorch-tabnet fit", "s": seconds(fit_pytorch_tabnet, problem, 0)}
        )
    report(rows, ["step"])
    for key, reason in first.skipped.items():
        print(f"{key}: {reason}")


def against_shap(problem: Problem, arguments: argparse.Namespace) -> None:
    """CPU seconds, and the error as a share of the values' size, on the same rows and background.

    TabNet's reference is the package's own sampler with forty times the evaluations.
    """
    import shap
    from xgboost import XGBRegressor

    def timed(work: Callable) -> tuple[np.ndarray, float]:
        start = time.process_time()
        return work(), time.process_time() - start

    model, codes = Models(problem)["tabnet"], problem.codes[problem.split.test[:20]]
    background, steps = background_rows(model, problem, 0), 2 * len(problem.names) + 1

    def package(rounds: int) -> np.ndarray:
        explainer = shap.PermutationExplainer(model.outputs, background, seed=rounds)
        found = explainer(codes, max_evals=rounds * steps, silent=True).values
        return found.reshape(*codes.shape, -1)

    def ours(rounds: int) -> np.ndarray:
        evaluations = rounds * steps * len(background)
        return tabnet_shap(model, codes, background, evaluations=evaluations).values

    _, first_call = timed(partial(package, 1))
    reference, rows = package(40), [{"way": "shap, first call", "CPU s": first_call}]
    for name, work in (("ours", ours), ("shap", package)):
        values, taken = timed(partial(work, 1))
        error = np.abs(values - reference).mean() / np.abs(reference).mean()
        rows.append({"way": name, "CPU s": taken, "error": error})

    trees, many = XGBRegressor().fit(problem.codes, problem.y), problem.codes[:500]
    matrix = import_xgboost().DMatrix(many)
    own, taken = timed(lambda: trees.get_booster().predict(matrix, pred_contribs=True)[:, :-1])
    rows.append({"way": "trees, XGBoost's own", "CPU s": taken})
    theirs, taken = timed(lambda: shap.TreeExplainer(trees).shap_values(many))
    rows.append({"way": "trees, shap", "CPU s": taken, "error": np.abs(theirs - own).max()})
    report(rows, ["way"])


def main() -> None:
    suites = {"first-pass": first_pass, "shap": against_shap}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", choices=suites)
    parser.add_argument("tables", nargs="+", help=f"a number of rows to generate, or {TABLE_HELP}")
    parser.add_argument("--repeats", type=int, default=0)
    parser.add_argument("--pytorch-tabnet", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.tables:
        problem = make_problem(*make_table(int(name))) if name.isdigit() else load(name).problem
        print(f"\n{name}: {len(problem.y):,} rows, {len(problem.names):,} columns")
        suites[arguments.suite](problem, arguments)


if __name__ == "__main__":
    main()
