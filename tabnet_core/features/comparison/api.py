"""`compare_models`: TabNet against XGBoost on any table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import as_frame
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import OPTIONAL, USUAL, Contest
from tabnet_core.features.comparison.folds import Recipe, play_folds, split_into_folds
from tabnet_core.features.comparison.scoreboard import Scoreboard
from tabnet_core.features.comparison.verdict import cautions, verdict
from tabnet_core.measures.metrics import find_metric
from tabnet_core.models.arguments import check_whole, seed_from


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare_models` found. Printing it gives the verdict and the summary."""

    summary: pd.DataFrame  # models × metrics; NaN where a metric is undefined
    costs: pd.DataFrame  # fit_seconds, predict_seconds (1,000 rows), size_bytes, device, threads
    metric: str  # the column of `summary` that decides
    difference: float  # how much better TabNet scores than XGBoost; negative when it is worse
    interval: tuple[float, float]  # 95%, of the difference
    winner: str | None  # "tabnet", "xgboost", or None when the interval covers zero
    verdict: str
    cautions: list[str]

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.cautions, "", self.summary.round(4).to_string()])


def compare_models(
    X: Any,
    y: Any,
    *,
    folds: int = 5,
    task: str = "auto",
    metric: str | None = None,
    extra_models: Sequence[str] = (),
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
        extra_models: Any of "tabnet_paper" and "san".
        sample_weight: One a row. Every model learns with them; scores count all rows alike.
        groups: One label a row. No group is split between training and testing.
        times: One date or number a row. Models are tested on rows later than all they saw.
        random_state: Seeds the splits and the models.
    """
    folds, seed = check_whole("folds", folds, least=1), seed_from(random_state)
    names = [*USUAL, *_checked_extras(extra_models)]
    frame = as_frame(X)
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
    if folds == 1:
        contest = Contest(Recipe(seed).models(problem))
        contest.enter(names)
        board = contest.scoreboard()
    else:
        played = play_folds(split_into_folds(problem, folds, seed), names, Recipe(seed))
        board = Scoreboard.of_folds(problem, list(played))
    return _comparison(board, metric or board.default_metric)


def _comparison(board: Scoreboard, metric: str) -> Comparison:
    gain = board.gain(metric)
    costs = {name: asdict(board.costs[name]) for name in board.models if name in board.costs}
    return Comparison(
        summary=board.summary(),
        costs=pd.DataFrame.from_dict(costs, orient="index").rename_axis("model"),
        metric=metric,
        difference=gain.estimate,
        interval=(gain.low, gain.high),
        winner=board.winner(metric),
        verdict=verdict(board, metric),
        cautions=cautions(board, metric),
    )


def _checked_extras(extra_models: Sequence[str]) -> list[str]:
    asked = [extra_models] if isinstance(extra_models, str) else list(extra_models)
    for name in asked:
        if name not in OPTIONAL:
            raise TabNetLensError(f"extra_models names {name!r}. Use 'tabnet_paper' or 'san'.")
    return [name for name in OPTIONAL if name in asked]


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
