"""The stages behind the TabNet vs XGBoost page."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from tabnet_core.features.comparison.contest import (
    USUAL,
    Entry,
    checked_extras,
    play,
    scoreboard_of,
)
from tabnet_core.features.comparison.folds import Recipe, play_folds
from tabnet_core.features.comparison.learning_curve import Point, doubling_gains, learn, plan
from tabnet_core.features.comparison.scoreboard import RIVALS, FoldResult, Scoreboard
from tabnet_core.features.comparison.trials import Trial
from tabnet_core.features.train import train
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS, positive_class, score_all
from tabnet_core.parallel import fan_out
from tabnet_core.runs.context import Context
from tabnet_core.runs.stage import stage

_REDRAW_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class SharedSplit:
    scoreboard: Scoreboard
    outputs: dict[str, np.ndarray]  # by model, for the test rows
    histories: pd.DataFrame  # model, seconds, valid_loss


@dataclass(frozen=True)
class CrossValidation:
    folds: list[FoldResult]
    scoreboard: Scoreboard | None = None  # once all folds are in


@dataclass(frozen=True, eq=False)
class MoreData:
    scores: pd.DataFrame
    # By metric and model, from the last doubling; empty until the curve is whole.
    gains: dict[str, dict[str, Interval]] = field(default_factory=dict)


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    scoreboard: Scoreboard | None = None  # of the best two, at the end


@stage("comparison", "XGBoost comparison", needs=(train,), place=30, models=("xgboost",))
def compare(context: Context[SharedSplit]) -> SharedSplit:
    """The verdict need not wait for the models that only give it context."""
    first, rest, report = [*RIVALS, "baseline"], ["linear", "forest"], context.report
    entries = play(context.models, first, lambda done, model: report(0.6 * done, model))
    context.save(_shared_split(context, entries))
    entries |= play(context.models, rest, lambda done, model: report(0.6 + 0.4 * done, model))
    return _shared_split(context, entries)


@stage("more_models", "More models", needs=(compare,), slow=True)
def compare_more(context: Context[SharedSplit], extra: Sequence[str]) -> SharedSplit:
    names = [*USUAL, *checked_extras(extra)]
    return _shared_split(context, play(context.models, names, context.report))


def _shared_split(context: Context, entries: dict[str, Entry]) -> SharedSplit:
    histories = {name: e.history for name, e in entries.items() if e.history is not None}
    return SharedSplit(
        scoreboard_of(context.problem, entries),
        {name: entry.outputs for name, entry in entries.items()},
        pd.concat(histories, names=["model"]).reset_index("model"),
    )


@stage("cross_validation", "Cross-validation", needs=(compare,), slow=True)
def cross_validate(
    context: Context[CrossValidation], folds: int, extra: Sequence[str] = ()
) -> CrossValidation:
    results = saved.folds if (saved := context.saved()) else []
    problem, names = context.models.problem, [*USUAL, *checked_extras(extra)]

    def tick(fraction: float = 0, model: str = "") -> None:
        done = len(results) + fraction
        a_fold = sum(cost.fit_seconds for cost in results[-1].costs.values()) if results else None
        message = f"Fold {min(len(results) + 1, folds)} of {folds}"
        context.report(done / folds, message, a_fold and a_fold * (folds - done))

    tick()
    for result in play_folds(problem, folds, names, _recipe(context), tick, len(results)):
        results.append(result)
        context.save(CrossValidation(results))
        tick()
    return CrossValidation(results, Scoreboard.of_folds(context.problem, results))


@stage("learning_curve", "Learning curves", needs=(compare,), slow=True)
def trace_learning_curve(context: Context[MoreData]) -> MoreData:
    problem, recipe = context.models.problem, replace(_recipe(context), pretrain=False)
    pretrained = recipe.fit_pretrainer(
        problem, lambda epoch: context.report(0.1 * epoch.fraction, "Pretraining")
    )
    # With every label, the run's own models are the answer, unless its TabNet was pretrained.
    own = context.run.job(compare).result.outputs
    known = {} if context.spec.pretrain else {name: own[name] for name in RIVALS}
    points, y, positive = plan(problem), problem.y[problem.split.test], positive_class(problem)
    played: dict[Point, dict[str, np.ndarray]] = {}
    scores = []

    def tick(*_: object) -> None:
        doing = f"Training on {points[len(played)].labels:,} labelled rows"
        context.report(0.1 + 0.9 * len(played) / len(points), doing)

    results = fan_out(partial(learn, problem, recipe, pretrained, known), points, tick)
    for point, outputs in zip(points, results, strict=True):
        played[point] = outputs
        for name, found in outputs.items():
            scores.append({"model": name, **vars(point), **score_all(y, found, positive)})
        context.save(MoreData(pd.DataFrame(scores)))
    return MoreData(pd.DataFrame(scores), doubling_gains(problem, played))


@stage("tuning", "Tuning", needs=(compare,), slow=True)
def tune(context: Context[Tuning], seconds: float, metric: str) -> Tuning:
    from tabnet_core.features.comparison.tuning import Search

    earlier = saved.trials if (saved := context.saved()) else []
    search = Search(context.models, _recipe(context), METRICS[metric], seconds, earlier)
    shown, shown_at = 0, 0.0

    def report(fraction: float) -> None:
        nonlocal shown, shown_at
        # Each save redraws the page, and XGBoost can finish many trials a second.
        if len(search.trials) > shown and time.monotonic() - shown_at > _REDRAW_SECONDS:
            context.save(Tuning(search.trials))
            shown, shown_at = len(search.trials), time.monotonic()
        context.report(fraction, f"Trial {len(search.trials) - 1}", 2 * seconds * (1 - fraction))

    try:
        search.run(report)
    finally:
        context.save(Tuning(search.trials))
    board = search.scoreboard(lambda _: context.report(1, "Scoring the two best on the test rows"))
    return Tuning(search.trials, board)


def _recipe(context: Context) -> Recipe:
    return Recipe(context.spec.seed, context.models.settings, context.spec.pretrain)
