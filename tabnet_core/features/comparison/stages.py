"""The stages behind the TabNet vs XGBoost page."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.comparison.contest import USUAL, Contest, outputs_of
from tabnet_core.features.comparison.folds import Recipe, play_folds, split_into_folds
from tabnet_core.features.comparison.learning_curve import LearningCurve
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, FoldResult, Scoreboard
from tabnet_core.features.comparison.trials import Trial
from tabnet_core.measures.metrics import METRICS
from tabnet_core.runs.context import Context

_REDRAW_SECONDS = 2.0


def compare(context: Context, extra: Sequence[str] = ()) -> None:
    """Saves "scoreboard", "outputs" for the test rows and "histories", once XGBoost is in."""
    contest, names = Contest(context.models), [*USUAL, *extra]
    for done, name in enumerate(names):
        context.report(done / len(names), LABELS[name])
        contest.enter([name])
        # The verdict need not wait for the models that only give it context.
        if name == names[-1] or (name == "baseline" and not extra):
            _save_contest(context, contest)


def _save_contest(context: Context, contest: Contest) -> None:
    entries = contest.entries
    histories = {name: e.history for name, e in entries.items() if e.history is not None}
    context.save("outputs", {name: entry.outputs for name, entry in entries.items()})
    context.save("histories", pd.concat(histories, names=["model"]).reset_index("model"))
    context.save("scoreboard", contest.scoreboard())


def cross_validate(context: Context, folds: int, extra: Sequence[str] = ()) -> None:
    """Saves "folds" as they finish, and carries on from them; then "scoreboard"."""
    saved = context.job.read("folds") if context.job.has("folds") else []
    results = [FoldResult.from_dict(fold) for fold in saved]
    waiting = split_into_folds(context.problem, folds, context.spec.seed)[len(results) :]
    context.report(len(results) / folds, f"Fold {min(len(results) + 1, folds)} of {folds}")
    for result in play_folds(waiting, [*USUAL, *extra], _recipe(context)):
        results.append(result)
        context.save("folds", results)
        left = (folds - len(results)) * sum(cost.fit_seconds for cost in result.costs.values())
        context.report(
            len(results) / folds, f"Fold {min(len(results) + 1, folds)} of {folds}", left
        )
    context.save("scoreboard", Scoreboard.of_folds(context.problem, results))


def trace_learning_curve(context: Context) -> None:
    """Saves "scores" as they come, then "gains" from the last doubling."""
    problem, recipe = context.problem, replace(_recipe(context), pretrain=False)
    pretrained = recipe.fit_pretrainer(
        problem, callback=lambda epoch: context.report(0.1 * epoch.fraction, "Pretraining")
    )
    curve = LearningCurve(problem)

    def fit(sample: Problem, draw: int) -> dict[str, np.ndarray]:
        rows = len(sample.split.train) + len(sample.split.valid)
        context.report(0.1 + 0.9 * curve.fraction_done, f"Training on {rows:,} labelled rows")
        seeded = replace(recipe, seed=recipe.seed ^ draw)
        # With every label, the run's own models are the answer.
        is_own = sample is problem and not context.spec.pretrain
        contest = Contest(context.models if is_own else seeded.models(sample))
        fitted = {name: contest.contestant(name) for name in RIVALS}
        fitted["tabnet_pretrained"] = seeded.fit_tabnet(sample, pretrained=pretrained), sample
        return {name: outputs_of(*found, sample.split.test) for name, found in fitted.items()}

    for scores in curve.trace(fit, recipe.seed):
        context.save("scores", scores)
    context.save("gains", curve.doubling_gains())


def tune(context: Context, seconds: float, metric: str) -> None:
    """Saves "trials" as they finish, and carries on from them; then the best two's "scoreboard"."""
    from tabnet_core.features.comparison.tuning import Search

    earlier = [Trial(**t) for t in context.job.read("trials")] if context.job.has("trials") else []
    contest, recipe = Contest(context.models), _recipe(context)
    search = Search(contest, recipe, METRICS[metric], seconds=seconds, earlier=earlier)
    shown, shown_at = 0, 0.0

    def report(fraction: float) -> None:
        nonlocal shown, shown_at
        # Each save redraws the page, and XGBoost can finish many trials a second.
        if len(search.trials) > shown and time.monotonic() - shown_at > _REDRAW_SECONDS:
            context.save("trials", search.trials)
            shown, shown_at = len(search.trials), time.monotonic()
        context.report(fraction, f"Trial {len(search.trials) - 1}", 2 * seconds * (1 - fraction))

    try:
        search.run(report)
    finally:
        context.save("trials", search.trials)
    context.report(1, "Scoring the two best on the test rows")
    context.save("scoreboard", search.scoreboard())


def _recipe(context: Context) -> Recipe:
    return Recipe(context.spec.seed, context.models.settings, context.spec.pretrain)
