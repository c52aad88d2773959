"""The `paper` preset with the paper's own settings, beside the figures that the paper gives.

python benchmarks/paper.py syn2 syn4 adult
"""

import argparse
import math
import warnings

from _tables import load, report, score

from tabnet_core.models.registry import fit_model

SYNTHETIC = {"batch_size": 3000, "virtual_batch_size": 100, "momentum": 0.3}
SYNTHETIC |= {"decay_factor": 0.7, "decay_every": 200}
ADULT = {"batch_size": 4096, "virtual_batch_size": 128, "momentum": 0.02}
ADULT |= {"decay_factor": 0.4, "decay_every": 2500}

# The published figure (AUC; accuracy for Adult), the number of updates, and the settings.
PUBLISHED = {
    "syn2": (0.892, 4000, SYNTHETIC | {"n_steps": 4, "gamma": 2.0, "lambda_sparse": 0.01}),
    "syn4": (0.776, 4000, SYNTHETIC | {"n_steps": 5, "gamma": 1.5, "lambda_sparse": 0.005}),
    "adult": (0.857, 7700, ADULT | {"n_steps": 5, "gamma": 1.5, "lambda_sparse": 0.0001}),
}


def reproduce(name: str, seed: int, stop_early: bool) -> dict:
    published, updates, settings = PUBLISHED[name]
    problem = load(name).problem
    epochs = math.ceil(updates / (len(problem.split.train) // settings["batch_size"]))
    length = {"max_epochs": epochs, "patience": None if stop_early else epochs}
    model = fit_model("tabnet_paper", problem, seed, **settings, **length)
    outputs = model.outputs(problem.codes[problem.split.test])
    accuracy = (outputs.argmax(axis=1) == problem.y[problem.split.test]).mean()
    ours = accuracy if name == "adult" else score(problem, outputs)
    updates_made = len(model.history) / epochs * updates
    figures = {"published": published, "ours": ours, "updates": updates_made}
    return {"table": name, **figures, "fit s": model.fit_seconds}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", choices=list(PUBLISHED))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--stop-early", action="store_true", help="stop after 500 updates without progress"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    results = [reproduce(name, arguments.seed, arguments.stop_early) for name in arguments.tables]
    report(results, ["table"])


if __name__ == "__main__":
    main()
