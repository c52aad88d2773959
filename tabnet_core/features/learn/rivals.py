"""Four ranking methods on a table whose signal turns, by degrees, into a pure interaction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import make_split
from tabnet_core.features.rankings import all_methods
from tabnet_core.models.fitted import Models

COLUMNS = [f"x{number}" for number in range(1, 7)]
TRUE_COLUMNS = 2  # the first two
BLENDS = (0.0, 0.7, 0.8, 0.9, 1.0)
SETTINGS = {"preset": "fast", "n_members": 1, "max_epochs": 12, "lambda_sparse": 0.03}
_SAN_SETTINGS = {"max_epochs": 25}
_ROWS = 2000


@dataclass(frozen=True)
class Rivals:
    """The first axis follows `blends`, but for `points`. The rows are the test rows."""

    blends: np.ndarray
    points: np.ndarray  # (rows, features)
    classes: np.ndarray  # (…, rows)
    tabnet: np.ndarray  # (…, rows, features): the aggregate mask
    san: np.ndarray  # (…, rows, features): the attention
    mutual_information: np.ndarray  # (…, features), on the training rows
    relieff: np.ndarray  # (…, features), on the training rows


def make_table() -> pd.DataFrame:
    """Even draws from −1 to 1, with the target of the pure interaction."""
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (_ROWS, len(COLUMNS))), None, COLUMNS)
    return X.assign(y=blended_target(X, 1.0))


def blended_target(X: pd.DataFrame, blend: float) -> pd.Series:
    """The sign of x1 + x2 at blend 0, and of x1 · x2 at blend 1."""
    return ((1 - blend) * (X.x1 + X.x2) + blend * X.x1 * X.x2 > 0).astype(int)


def compare_methods(
    X: pd.DataFrame, settings: dict[str, Any], report: Callable[[float, str], None]
) -> Rivals:
    # One split for all: a stratified one would move with the target, and the points with it.
    split = make_split(np.zeros(len(X)), stratify=False, keys=None, seed=0)
    by_model = {"tabnet": settings, "san": {**_SAN_SETTINGS, "device": settings["device"]}}
    found = []
    for position, blend in enumerate(BLENDS):
        report(position / len(BLENDS), f"TabNet and SAN on table {position + 1} of {len(BLENDS)}")
        problem = make_problem(X, blended_target(X, blend), task="classification")
        found.append(_ask_methods(Models(problem.with_split(split), settings=by_model)))
    stacked = {name: np.array([each[name] for each in found]) for name in found[0]}
    return Rivals(np.array(BLENDS), X.to_numpy()[split.test], **stacked)


def _ask_methods(models: Models) -> dict[str, Any]:
    problem, methods = models.problem, all_methods()
    codes, y = problem.codes[problem.split.test], problem.y[problem.split.test]
    return {
        "classes": y,
        "tabnet": models["tabnet"].masks(codes).aggregate.to_numpy(),
        "san": models["san"].attention_of(codes),
        **{key: methods[key].rank(models).scores for key in ("mutual_information", "relieff")},
    }
