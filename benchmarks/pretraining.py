"""What pretraining buys: the score with few labels, and the error of filled-in blanks.

python benchmarks/pretraining.py labels adult --labels 200 1000
python benchmarks/pretraining.py impute breast_cancer
"""

import argparse
import warnings

import numpy as np
from _tables import TABLE_HELP, Table, load, report, score

from tabnet_core import TabNetPretrainer
from tabnet_core.data.splitting import Split, hold_out
from tabnet_core.models.registry import fit_model

BLANKED_SHARE = 0.1


def with_few_labels(table: Table, pretrainer: TabNetPretrainer, count: int, seed: int) -> dict:
    """Of the `count` labels, 15% are validation rows. Both models get the same ones."""
    problem, classes = table.problem, bool(table.problem.classes)
    train = problem.split.train
    labelled = train[hold_out(problem.y[train], count / len(train), stratify=classes, seed=seed)]
    held = hold_out(problem.y[labelled], 0.15, stratify=classes, seed=seed)
    few = problem.with_split(Split(labelled[~held], labelled[held], problem.split.test))
    alone, pretrained = (
        score(few, fit_model("tabnet", few, seed, pretrained=p).outputs(few.codes[few.split.test]))
        for p in (None, pretrainer.model_)
    )
    return {
        "case": f"{count} labels",
        "alone": alone,
        "pretrained": pretrained,
        "gain": pretrained - alone,
    }


def imputation_errors(table: Table, pretrainer: TabNetPretrainer, seed: int) -> list[dict]:
    """Blank a tenth of the test rows' numbers. Errors are in each column's standard deviations."""
    X, split = table.problem.X, table.problem.split
    known, truth = X.iloc[split.train].select_dtypes("number"), X.iloc[split.test]
    numbers = truth[known.columns].astype(float)
    blanked = np.random.default_rng(seed).random(numbers.shape) < BLANKED_SHARE
    holed = numbers.mask(blanked)
    fills = {
        "median": holed.fillna(known.median()),
        "pretrained": pretrainer.impute(truth.assign(**holed))[known.columns],
    }
    errors = {
        name: ((fill - numbers) / known.std()).to_numpy()[blanked] for name, fill in fills.items()
    }
    results = []
    for case, power in (("MAE", 1), ("RMSE", 2)):
        error = {name: np.nanmean(abs(e) ** power) ** (1 / power) for name, e in errors.items()}
        results.append(
            {"case": case, **error, "lower by": 1 - error["pretrained"] / error["median"]}
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("question", choices=["labels", "impute"])
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--labels", nargs="+", type=int, default=[200, 1000])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    for table in map(load, arguments.tables):
        for seed in range(arguments.seeds):
            rows = table.problem.X.iloc[table.problem.split.train]
            pretrainer = TabNetPretrainer(random_state=seed).fit(rows)
            if arguments.question == "impute":
                found = imputation_errors(table, pretrainer, seed)
            else:
                found = [with_few_labels(table, pretrainer, n, seed) for n in arguments.labels]
            shared = {"table": table.name, "pretraining s": pretrainer.fit_seconds_}
            results += [result | shared for result in found]
    report(results, ["table", "case"])


if __name__ == "__main__":
    main()
