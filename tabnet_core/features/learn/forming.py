"""TabNet's masks on Syn4 after every epoch, under several sparsity weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.data.synthetic import SWITCH
from tabnet_core.models.registry import fit_model
from tabnet_core.training.progress import Progress

WEIGHTS = (0.0, 0.03, 0.1, 1.0)
# Large batches and a low rate slow learning down enough to watch.
SETTINGS = {
    "preset": "fast",
    "n_members": 1,
    "n_steps": 3,
    "batch_size": 1000,
    "learning_rate": 0.008,
    "max_epochs": 16,
    "patience": 16,
}
_SHOWN_ROWS = 100


@dataclass(frozen=True)
class Forming:
    """The first two axes are (weights, epochs), but for `weights` and `truth`."""

    weights: np.ndarray
    masks: np.ndarray  # (…, steps + 1, shown rows, features); the last one is the aggregate
    truth: np.ndarray  # (shown rows, features); the rows are in the order of x11
    columns_used: np.ndarray  # by a step for a row, on average over the test rows
    on_truth: np.ndarray  # the share of the aggregate mask on the test rows' true features
    auc: np.ndarray  # on the validation rows


def watch_training(
    problem: Problem,
    truth: np.ndarray,
    settings: dict[str, Any],
    report: Callable[[float, str], None],
) -> Forming:
    """Train once for each weight, from the same seed. `truth` covers all of the problem's rows."""
    codes, truth = problem.codes[problem.split.test], truth[problem.split.test]
    order = problem.X[SWITCH].to_numpy()[problem.split.test].argsort()
    shown = order[np.linspace(0, len(order) - 1, _SHOWN_ROWS).astype(int)]

    def watch(position: int, weight: float) -> list[tuple[np.ndarray, float, float, float]]:
        in_training: list[Any] = []
        epochs = []

        def look(progress: Progress) -> None:
            done = (position + progress.fraction) / len(WEIGHTS)
            report(done, f"Sparsity weight {weight:g}, epoch {progress.epoch}")
            seen = in_training[-1].masks(codes)
            aggregate = seen.aggregate.to_numpy("float32")
            masks = np.concatenate([seen.masks, aggregate[None]])[:, shown]
            used, on_truth = (seen.masks > 0).sum(axis=2), (aggregate * truth).sum(axis=1)
            epochs.append((masks, used.mean(), on_truth.mean(), progress.valid_metric))

        options = {**settings, "lambda_sparse": weight, "watch": in_training.append}
        fit_model("tabnet", problem, 0, look, **options)
        return epochs

    fits = [watch(position, weight) for position, weight in enumerate(WEIGHTS)]
    masks, *figures = (np.array([[epoch[i] for epoch in fit] for fit in fits]) for i in range(4))
    return Forming(np.array(WEIGHTS), masks, truth[shown], *figures)
