"""`compare_models`: TabNet against XGBoost on any table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.bar import progress_bar
from tabnet_core.data.encoding import typed_table
from tabnet_core.data.problem import make_problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.compute import contest
from tabnet_core.features.comparison.compute.contest import Recipe, play
from tabnet_core.features.comparison.compute.scoreboard import USUAL, Scoreboard, cautions, verdict
from tabnet_core.features.rankings import row_keys
from tabnet_core.models.arguments import check_whole, seed_from


@dataclass(frozen=True, eq=False)
class Comparison:
    """Printing it gives the verdict and the summary."""

    summary: pd.DataFrame  # models × metrics; NaN where a metric is undefined
    costs: pd.DataFrame  # fit_seconds, predict_seconds (1,000 rows), size_bytes, device, threads
    metric: str  # the column of `summary` that decides
    difference: float  # how much better TabNet scores than XGBoost; negative when it is worse
    interval: tuple[float, float]  # 95%, of the difference
    winner: str | None  # "tabnet", "xgboost", an added model that beats both, or None
    verdict: str
    cautions: list[str]

    @classmethod
    def of(cls, board: Scoreboard, metric: str | None = None) -> Self:
        metric = metric or board.default_metric
        gain = board.gain(metric)
        costs = {name: asdict(board.costs[name]) for name in board.models if name in board.costs}
        frame = pd.DataFrame.from_dict(costs, orient="index").rename_axis("model")
        return cls(
            summary=board.summary(),
            costs=frame.drop(columns=["note", "is_cut_short"]),
            metric=metric,
            difference=gain.estimate,
            interval=(gain.low, gain.high),
            winner=board.winner(metric),
            verdict=verdict(board, metric),
            cautions=cautions(board, metric),
        )

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.cautions, "", self.summary.round(4).to_string()])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(caution)}</p>" for caution in self.cautions)
        table = self.summary.round(4).join(self.costs["fit_seconds"].round(2))
        return f"<p><b>{escape(self.verdict)}</b></p>{notes}{table.to_html(na_rep='')}"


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
        metric: The one that decides. By default "auc" for two classes or where one class
            dominates, "accuracy" for other classes, and "r2" for regression.
        extra_models: A list of "catboost", "lightgbm", "san" and "tabnet_paper", or
            `{"name": estimator}` for scikit-learn estimators and pipelines, which get `X` as it
            is. The list may hold such a dictionary too.
        sample_weight: One a row. They weigh every model's fit, and the scores.
        groups: One label a row. No group is split between training and testing.
        times: One date or number a row. Models are tested on rows later than all they saw.
        random_state: Seeds the splits and the models.
    """
    folds, seed = check_whole("folds", folds, least=1), seed_from(random_state)
    ours, estimators = _extras(extra_models)
    frame = typed_table(X)
    if groups is not None and times is not None:
        raise TabNetLensError("A split is by groups or by times. Pass only one of them.")
    groups, times = row_keys("group", groups, frame), row_keys("time", times, frame)
    problem = make_problem(
        frame, y, task=task, sample_weight=sample_weight, groups=groups, times=times, seed=seed
    )
    problem.target.find_metric(metric)
    recipe = Recipe(seed, own=contest.own_models(estimators, X, problem, "extra_models"))
    names = [*USUAL, *ours, *estimators]
    with progress_bar("Comparing") as show:
        if folds == 1:
            found = contest.outputs_and_costs(play(recipe.models(problem), names, show, recipe.own))
            return Comparison.of(Scoreboard.of_split(problem, *found), metric)
        played: list = []

        def tick(fraction: float = 1, model: str = "") -> None:
            show((len(played) + fraction) / folds, f"Fold {len(played) + 1} of {folds} {model}")

        splits = contest.fold_splits(problem, folds, seed)
        for result in contest.play_folds(problem, splits, names, recipe, tick):
            played.append(result)
    return Comparison.of(Scoreboard.of_folds(problem, played), metric)


def _extras(extra_models: Any) -> tuple[list[str], dict[Any, Any]]:
    """Our keys, and the user's own estimators by name."""
    is_many = isinstance(extra_models, list | tuple | set | np.ndarray)
    items = list(extra_models) if is_many else [] if extra_models is None else [extra_models]
    own = {k: v for item in items if isinstance(item, Mapping) for k, v in item.items()}
    return contest.checked_extras(item for item in items if not isinstance(item, Mapping)), own
