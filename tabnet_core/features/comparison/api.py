"""`compare_models`: TabNet against XGBoost on any table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.bar import progress_bar
from tabnet_core.data.encoding import as_frame, with_dates
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import USUAL, checked_extras, play, scoreboard_of
from tabnet_core.features.comparison.folds import Recipe, play_folds
from tabnet_core.features.comparison.own_models import own_models
from tabnet_core.features.comparison.result import Comparison
from tabnet_core.features.comparison.scoreboard import FoldResult, Scoreboard
from tabnet_core.measures.metrics import find_metric
from tabnet_core.models.arguments import check_whole, seed_from


def compare_models(
    X: Any,
    y: Any,
    *,
    folds: int = 5,
    task: str = "auto",
    metric: str | None = None,
    extra_models: Sequence[Any] | Mapping[str, Any] = (),
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    random_state: int | None = 0,
) -> Comparison:
    """Compare TabNet with XGBoost, beside a random forest, a linear model and a trivial baseline.

    Args:
        X: A DataFrame as it comes, or a 2d array.
        y: The target, one value a row. Rows where it is blank are left out.
        folds: Cross-validation folds; 1 uses one 70/15/15 split and a paired bootstrap.
        task: "classification", "regression", or "auto" to infer it.
        metric: The one that decides. By default "auc" for two classes, "accuracy" for more,
            and "r2" for regression.
        extra_models: A list of "catboost", "lightgbm", "san" and "tabnet_paper", or
            `{"name": estimator}` for scikit-learn estimators and pipelines, which get `X` as it
            is. The list may hold such a dictionary too.
        sample_weight: One a row. Every model learns with them; scores count all rows alike.
        groups: One label a row. No group is split between training and testing.
        times: One date or number a row. Models are tested on rows later than all they saw.
        random_state: Seeds the splits and the models.
    """
    folds, seed = check_whole("folds", folds, least=1), seed_from(random_state)
    ours, estimators = _extras(extra_models)
    frame = with_dates(as_frame(X))
    kind, keys = _split_by(groups, times, len(frame))
    problem = make_problem(
        frame,
        y,
        task=task,
        sample_weight=sample_weight,
        split_kind=kind,
        split_keys=keys,
        seed=seed,
    )
    if metric is not None:
        find_metric(metric, len(problem.classes) or 1)
    recipe = Recipe(seed, own=own_models(estimators, X, problem))
    names = [*USUAL, *ours, *estimators]
    with progress_bar("Comparing") as show:
        if folds == 1:
            entries = play(recipe.models(problem), names, show, recipe.own)
            return Comparison.of(scoreboard_of(problem, entries), metric)
        played: list[FoldResult] = []

        def tick(fraction: float = 1, model: str = "") -> None:
            show((len(played) + fraction) / folds, f"Fold {len(played) + 1} of {folds} {model}")

        for result in play_folds(problem, folds, names, recipe, tick):
            played.append(result)
    return Comparison.of(Scoreboard.of_folds(problem, played), metric)


def _extras(extra_models: Any) -> tuple[list[str], dict[Any, Any]]:
    """Our keys, and the user's own estimators by name."""
    is_many = isinstance(extra_models, list | tuple | set | np.ndarray)
    items = list(extra_models) if is_many else [] if extra_models is None else [extra_models]
    own = {k: v for item in items if isinstance(item, Mapping) for k, v in item.items()}
    return checked_extras(item for item in items if not isinstance(item, Mapping)), own


def _split_by(groups: Any, times: Any, rows: int) -> tuple[str, np.ndarray | None]:
    if groups is not None and times is not None:
        raise TabNetLensError("A split is by groups or by times. Pass only one of them.")
    if groups is None and times is None:
        return "random", None
    rule = SplitRule("group", "groups") if times is None else SplitRule("time", "times")
    cells = groups if times is None else times
    if np.shape(cells) != (rows,):
        raise TabNetLensError(
            f"{rule.column} has shape {np.shape(cells)}, but X has {rows:,} rows. "
            "Pass one value a row."
        )
    return rule.kind, split_keys(pd.Series(cells).to_frame(rule.column), rule)
