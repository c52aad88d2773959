"""The stages behind the TabNet vs XGBoost page."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import USUAL, Contest, checked_extras
from tabnet_core.features.comparison.folds import Recipe, play_folds, split_into_folds
from tabnet_core.features.comparison.learning_curve import LearningCurve, Point
from tabnet_core.features.comparison.scoreboard import RIVALS, FoldResult, Scoreboard
from tabnet_core.features.comparison.trials import Trial
from tabnet_core.features.train import train
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS
from tabnet_core.parallel import Tick, fan_out
from tabnet_core.runs.context import Context
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage

SHARED_SPLIT = "Shared split"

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


@dataclass(frozen=True)
class DecidingMetric:
    """The choice on the page, which the report and the command line follow."""

    key: str


def _compare(context: Context[SharedSplit], extra: Sequence[str] = ()) -> SharedSplit:
    contest, names = Contest(context.models), [*USUAL, *checked_extras(extra)]
    if not extra:  # The verdict need not wait for the models that only give it context.
        first = [*RIVALS, "baseline"]
        share = len(first) / len(names)
        contest.enter(first, lambda fraction, model: context.report(share * fraction, model))
        context.save(_result_of(contest))
    contest.enter(names, context.report)
    return _result_of(contest)


def _result_of(contest: Contest) -> SharedSplit:
    entries = contest.entries
    histories = {name: e.history for name, e in entries.items() if e.history is not None}
    return SharedSplit(
        contest.scoreboard(),
        {name: entry.outputs for name, entry in entries.items()},
        pd.concat(histories, names=["model"]).reset_index("model"),
    )


compare = stage("comparison", "XGBoost comparison", needs=(train,), place=30, models=("xgboost",))(
    _compare
)
compare_more = stage("more_models", "More models", needs=(compare,), slow=True)(_compare)


@stage("cross_validation", "Cross-validation", needs=(compare,), slow=True)
def cross_validate(
    context: Context[CrossValidation], folds: int, extra: Sequence[str] = ()
) -> CrossValidation:
    results = saved.folds if (saved := context.saved()) else []
    problem, names = context.models.problem, [*USUAL, *checked_extras(extra)]
    waiting = split_into_folds(problem, folds, context.spec.seed)[len(results) :]

    def tick(fraction: float = 0, model: str = "") -> None:
        done = len(results) + fraction
        a_fold = sum(cost.fit_seconds for cost in results[-1].costs.values()) if results else None
        message = f"Fold {min(len(results) + 1, folds)} of {folds}"
        context.report(done / folds, message, a_fold and a_fold * (folds - done))

    tick()
    for result in play_folds(problem, waiting, names, _recipe(context), tick):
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
    curve = LearningCurve(problem)
    # With every label, the run's own models are the answer, unless its TabNet was pretrained.
    own = {} if context.spec.pretrain else context.run.job(compare).result.outputs
    own = {name: own[name] for name in RIVALS if name in own}
    waiting = list(curve.points)

    def tick(*_: object) -> None:
        done = 1 - len(waiting) / len(curve.points)
        context.report(0.1 + 0.9 * done, f"Training on {waiting[0].labels:,} labelled rows")

    for outputs in fan_out(partial(_learn, problem, recipe, pretrained, own), curve.points, tick):
        scores = curve.add(waiting.pop(0), outputs)
        context.save(MoreData(scores))
    return MoreData(scores, curve.doubling_gains())


def _learn(
    problem: Problem,
    recipe: Recipe,
    pretrained: Any,
    with_all_labels: dict[str, np.ndarray],
    point: Point,
    tick: Tick,
) -> dict[str, np.ndarray]:
    sample, seeded = point.of(problem, recipe.seed), replace(recipe, seed=recipe.seed ^ point.draw)
    codes = sample.codes[sample.split.test]
    known = with_all_labels if sample is problem else {}
    outputs = known or {name: seeded.fit(name, sample, tick).outputs(codes) for name in RIVALS}
    started = seeded.fit("tabnet", sample, tick, pretrained=pretrained)
    return outputs | {"tabnet_pretrained": started.outputs(codes)}


@stage("tuning", "Tuning", needs=(compare,), slow=True)
def tune(context: Context[Tuning], seconds: float, metric: str) -> Tuning:
    from tabnet_core.features.comparison.tuning import Search

    earlier = saved.trials if (saved := context.saved()) else []
    search = Search(
        context.models, _recipe(context), METRICS[metric], seconds=seconds, earlier=earlier
    )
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


def scored_jobs(run: Run) -> dict[str, Job]:
    """The jobs that hold a scoreboard, by label. The last has the strongest evidence."""
    added = [job for job in run.requested_jobs(compare_more) if job.status.done]
    shared = added[-1] if added else run.job(compare)
    if shared.result_so_far is None:
        return {}
    folded = [job for job in run.requested_jobs(cross_validate) if job.status.done]
    folded.sort(key=lambda job: job.parameters["folds"])
    return {SHARED_SPLIT: shared} | {f"{job.parameters['folds']} folds": job for job in folded}


def read_scoreboard(job: Job) -> Scoreboard:
    """Its `default_metric` is the one chosen for the run, if one was."""
    board = job.result.scoreboard
    with suppress(TabNetLensError):  # a damaged choice must not hide the control that renews it
        if (chosen := job.run.choice(DecidingMetric)) and chosen.key in board.scores:
            return replace(board, default_metric=chosen.key)
    return board


def strongest_scoreboard(run: Run) -> Scoreboard | None:
    jobs = list(scored_jobs(run).values())
    return read_scoreboard(jobs[-1]) if jobs else None
