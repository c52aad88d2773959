"""How long reasons take, and how well they agree with One row's Shapley values.

python benchmarks/reasons.py RUN [RUN ...]    # names or ids of trained runs
"""

import argparse
import time

import numpy as np
import pandas as pd

from tabnet_core.analysis.results import find_run
from tabnet_core.features import all_features
from tabnet_core.features.decide import reasons_in_words
from tabnet_core.models.shapley import background_rows, leading_values, tabnet_shap
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.store import Store


def measure(workspace: Workspace, timed: int, compared: int) -> dict[str, float]:
    model, problem = workspace.models["tabnet"], workspace.problem
    background = background_rows(model, problem, workspace.run.spec.seed)
    rows = np.resize(problem.split.test, timed)
    codes = problem.codes[rows]
    explained = model.outputs(codes).argmax(axis=1)
    started = time.process_time()
    reasons_in_words(model, problem.X.iloc[rows], codes, background, explained, lambda done: None)
    seconds = time.process_time() - started

    codes, explained = codes[:compared], explained[:compared]
    players, values = leading_values(model, codes, background, explained)
    exact = tabnet_shap(model, codes, background).values[np.arange(len(codes)), :, explained]
    ours = np.zeros(exact.shape)
    np.put_along_axis(ours, players, values, axis=1)
    best, named = (np.argsort(-np.abs(values), axis=1)[:, :3] for values in (exact, ours))
    truth = np.take_along_axis(exact, named, axis=1)
    return {
        "columns": len(problem.names),
        "players": players.shape[1],
        "CPU s for 10,000": seconds * 10_000 / timed,
        "same first": (best[:, 0] == named[:, 0]).mean(),
        "same top three": (best[:, :, None] == named[:, None]).any(axis=2).mean(),
        "error of size": np.abs(np.take_along_axis(ours, named, 1) - truth).sum()
        / abs(truth).sum(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--timed", type=int, default=10_000, help="rows to time")
    parser.add_argument("--compared", type=int, default=100, help="rows to compare")
    asked = parser.parse_args()
    all_features()
    runs = {name: Workspace(find_run(Store(), name)) for name in asked.runs}
    found = {name: measure(run, asked.timed, asked.compared) for name, run in runs.items()}
    print(pd.DataFrame(found).T.round(2).to_string())
