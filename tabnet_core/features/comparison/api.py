"""`compare_models`: TabNet against XGBoost on any table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.bar import progress_bar
from tabnet_core.data.encoding import as_frame, with_dates
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import USUAL, Contest, checked_extras
from tabnet_core.features.comparison.folds import Recipe, play_folds, split_into_folds
from tabnet_core.features.comparison.own_models import OwnModel
from tabnet_core.features.comparison.result import Comparison
from tabnet_core.features.comparison.scoreboard import LABELS, FoldResult, Scoreboard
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
    ours, own = _extras(extra_models, X)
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
    for model in own:
        model.check(problem)
    names, recipe = [*USUAL, *ours, *(model.name for model in own)], replace(Recipe(seed), own=own)
    with progress_bar("Comparing") as show:
        if folds == 1:
            contest = Contest(recipe.models(problem), own)
            contest.enter(names, show)
            return Comparison.of(contest.scoreboard(), metric)
        played: list[FoldResult] = []

        def tick(fraction: float = 1, model: str = "") -> None:
            show((len(played) + fraction) / folds, f"Fold {len(played) + 1} of {folds} {model}")

        for result in play_folds(
            problem, split_into_folds(problem, folds, seed), names, recipe, tick
        ):
            played.append(result)
    return Comparison.of(Scoreboard.of_folds(problem, played), metric)


def _extras(extra_models: Any, X: Any) -> tuple[list[str], list[OwnModel]]:
    """Our keys, and the user's own estimators."""
    is_many = isinstance(extra_models, list | tuple | set | np.ndarray)
    items = list(extra_models) if is_many else [] if extra_models is None else [extra_models]
    own = {k: v for item in items if isinstance(item, Mapping) for k, v in item.items()}
    for name in own:
        if not isinstance(name, str) or name in LABELS:
            raise TabNetLensError(
                f"Your model cannot be named {name!r}. Use a text that is not one of our keys, "
                "such as 'mine'."
            )
    ours = checked_extras(item for item in items if not isinstance(item, Mapping))
    return ours, [OwnModel(name, estimator, X) for name, estimator in own.items()]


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
