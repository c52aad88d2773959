"""The stages behind the TabNet vs XGBoost page, and reading what they found."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.display.trust import read_trust
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.compute import contest, effort
from tabnet_core.features.comparison.compute.contest import Contestant, Recipe, play
from tabnet_core.features.comparison.compute.scoreboard import (
    RIVALS,
    USUAL,
    FoldResult,
    Outputs,
    Scoreboard,
    all_scores,
)
from tabnet_core.features.train import is_small, train, training_summary
from tabnet_core.measures.baseline import BaselineCheck, check_folds
from tabnet_core.parallel import fan_out
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage

SHARED_SPLIT = "Shared split"

_REDRAW_SECONDS = 2.0

_BRIEF_COLUMNS = 100  # With more, the folds of a small table are worth starting processes for.


@dataclass(frozen=True)
class CrossValidation:
    folds: list[FoldResult]
    # Once all folds are in.
    scoreboard: Scoreboard | None = None
    check: BaselineCheck | None = None  # of TabNet


@dataclass(frozen=True, eq=False)
class SharedSplit:
    scoreboard: Scoreboard
    outputs: Outputs
    histories: pd.DataFrame  # model, seconds, valid_loss
    folded: CrossValidation | None = None  # of a small table; this split is its first fold

    @property
    def check(self) -> BaselineCheck | None:
        return self.folded.check if self.folded else None


@dataclass(frozen=True, eq=False)
class MoreData:
    scores: pd.DataFrame
    # By metric and model, from the last doubling; empty until the curve is whole.
    gains: dict[str, dict[str, Interval]] = field(default_factory=dict)


@dataclass(frozen=True)
class Tuning:
    trials: list[effort.Trial]
    scoreboard: Scoreboard | None = None  # of the best two, at the end


@dataclass(frozen=True)
class DecidingMetric:
    """The choice on the page, which the report and the command line follow."""

    key: str


@dataclass(frozen=True)
class OwnRivals:
    """What a user's own estimators predicted. A run never holds the estimators themselves."""

    played: dict[str, dict[str, Contestant]]  # by name, and by the digest of the split


# Last of the first pass: on a small table, its folds take longer than all the rest.
@stage("comparison", "XGBoost comparison", needs=(train,), place=80, models=("xgboost",))
def compare(context: Context[SharedSplit]) -> SharedSplit:
    """The verdict need not wait for the models that only give it context."""
    recipe, is_folded = _recipe(context), training_summary(context.run).awaits_folds
    first, rest = USUAL[:3], [*USUAL[3:], *recipe.own]
    share = 0.1 if is_folded else 0.5

    def report(before: int, done: float, model: str) -> None:
        context.report(share * (before + done), model)

    played = play(context.models, first, partial(report, 0))
    if not is_folded:
        context.save(_shared_split(context, played))
    played |= play(context.models, rest, partial(report, 1), recipe.own)
    shared, problem = _shared_split(context, played), context.models.problem
    if not is_folded or not (splits := contest.further_splits(problem, recipe.seed)):
        return shared
    context.save(shared)
    own = FoldResult.of(problem, *contest.outputs_and_costs(played))
    splits = [problem.split, *splits]
    folds = _play_folds(context, splits, list(played), [own])
    return _with_folds(shared, _assessed(problem, splits, folds))


@stage("more_models", "More models", needs=(compare,), slow=True)
def compare_more(context: Context[SharedSplit], extra: Sequence[str]) -> SharedSplit:
    """Only the added models are fitted, on the split and the folds that the others had."""
    usual, problem = context.run.job(compare).result, context.models.problem
    added = play(context.models, contest.checked_extras(extra), context.report)
    costs, curves = usual.scoreboard.costs, dict(list(usual.histories.groupby("model", sort=False)))
    known = {n: Contestant(own, costs[n], curves.get(n)) for n, own in usual.outputs.items()}
    shared = _shared_split(context, known | added)
    if usual.folded is None:
        return shared
    splits = [problem.split, *contest.further_splits(problem, context.spec.seed)]
    own = FoldResult.of(problem, *contest.outputs_and_costs(added))
    more = _play_folds(context, splits, list(added), [own])
    folds = list(map(FoldResult.joined, usual.folded.folds, more))
    return _with_folds(shared, _assessed(problem, splits, folds))


def _with_folds(shared: SharedSplit, folded: CrossValidation) -> SharedSplit:
    """Costs stay those of the run's own models: a fold's TabNet is not taught its steps."""
    assert folded.scoreboard
    board = replace(folded.scoreboard, costs=shared.scoreboard.costs)
    return replace(shared, folded=replace(folded, scoreboard=board))


def _shared_split(context: Context, played: dict[str, Contestant]) -> SharedSplit:
    outputs, costs = contest.outputs_and_costs(played)
    curves = [c.history.assign(model=n) for n, c in played.items() if c.history is not None]
    return SharedSplit(
        Scoreboard.of_split(context.problem, outputs, costs), outputs, pd.concat(curves)
    )


@stage("cross_validation", "Cross-validation", needs=(compare,), slow=True)
def cross_validate(
    context: Context[CrossValidation], folds: int, extra: Sequence[str] = ()
) -> CrossValidation:
    done = saved.folds if (saved := context.saved()) else []
    splits = contest.fold_splits(context.problem, folds, context.spec.seed)
    names = [*USUAL, *contest.checked_extras(extra), *_recipe(context).own]
    results = _play_folds(context, splits, names, done, is_requested=True)
    return _assessed(context.problem, splits, results)


def _play_folds(
    context: Context,
    splits: list[Split],
    names: list[str],
    done: list[FoldResult],
    is_requested: bool = False,
) -> list[FoldResult]:
    """The results of all splits, given those of the first ones."""
    results, count = list(done), len(splits)

    def tick(fraction: float = 0, model: str = "") -> None:
        reached = len(results) + fraction
        a_fold = sum(cost.fit_seconds for cost in results[-1].costs.values()) if results else None
        message = f"Fold {min(len(results) + 1, count)} of {count}"
        context.report(reached / count, message, a_fold and a_fold * (count - reached))

    tick()
    problem, left = context.models.problem, splits[len(done) :]
    brief = not is_requested and len(problem.names) <= _BRIEF_COLUMNS
    for result in contest.play_folds(problem, left, names, _recipe(context), tick, brief):
        results.append(result)
        if is_requested:
            context.save(CrossValidation(results))
        tick()
    return results


def _assessed(problem: Problem, splits: list[Split], folds: list[FoldResult]) -> CrossValidation:
    check = None
    if all(fold.outputs for fold in folds):
        outputs = [fold.outputs["tabnet"] for fold in folds]
        check = check_folds(list(map(problem.with_split, splits)), outputs)
    return CrossValidation(folds, Scoreboard.of_folds(problem, folds), check)


@stage("learning_curve", "Learning curves", needs=(compare,), slow=True)
def trace_learning_curve(context: Context[MoreData]) -> MoreData:
    problem, recipe = context.models.problem, replace(_recipe(context), pretrain=False)
    pretrained = recipe.fit_pretrainer(
        problem, lambda epoch: context.report(0.1 * epoch.fraction, "Pretraining")
    )
    # With every label, the run's own models are the answer, unless its TabNet was pretrained.
    own = context.run.job(compare).result.outputs
    known = {} if context.spec.pretrain else {name: own[name] for name in RIVALS}
    played: dict[effort.CurvePoint, Outputs] = {}
    points, scores = effort.plan(problem), []

    def tick(*_: object) -> None:
        doing = f"Training on {points[len(played)].labels:,} labelled rows"
        context.report(0.1 + 0.9 * len(played) / len(points), doing)

    results = fan_out(partial(effort.learn, problem, recipe, pretrained, known), points, tick)
    for point, outputs in zip(points, results, strict=True):
        played[point] = outputs
        for name, found in outputs.items():
            scores.append({"model": name, **vars(point), **all_scores(problem, found)})
        context.save(MoreData(pd.DataFrame(scores)))
    return MoreData(pd.DataFrame(scores), effort.doubling_gains(problem, played))


@stage("tuning", "Tuning", needs=(compare,), slow=True)
def tune(context: Context[Tuning], seconds: float, metric: str) -> Tuning:
    earlier = saved.trials if (saved := context.saved()) else []
    search = effort.Tuner(context.models, _recipe(context), METRICS[metric], seconds, earlier)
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
    stored = context.run.choice(OwnRivals) or OwnRivals({})
    own = {name: partial(_recall, by_split) for name, by_split in stored.played.items()}
    return Recipe(context.spec.seed, context.models.settings, context.spec.pretrain, own)


def store_rivals(run: Run, estimators: Mapping[str, Any], folds: int | None = None) -> None:
    """Play a user's own estimators on every split that the run's comparison will use."""
    workspace, spec = Workspace(run), run.spec
    problem, inputs = workspace.problem, [n for n in spec.columns if n not in spec.exclude]
    recipe = Recipe(
        spec.seed, own=contest.own_models(estimators, workspace.table[inputs], problem, "rivals")
    )
    splits = contest.fold_splits(problem, folds, spec.seed) if folds and folds > 1 else []
    if spec.auto_folds and is_small(problem):
        splits += contest.further_splits(problem, spec.seed)
    stored: dict[str, dict[str, Contestant]] = {}
    names = list(estimators)
    for fold in map(problem.with_split, [problem.split, *splits]):
        played = play(recipe.models(fold), names, own=recipe.own)
        names = list(played)
        for name, found in played.items():
            stored.setdefault(name, {})[_digest(fold)] = found
    run.choose(OwnRivals({name: stored[name] for name in names}))


def _recall(by_split: dict[str, Contestant], problem: Problem, seed: int) -> Contestant:
    if _digest(problem) not in by_split:
        raise TabNetLensError("The run holds only its predictions. Pass folds= to analyse.")
    return by_split[_digest(problem)]


def _digest(problem: Problem) -> str:
    return hashlib.sha256(problem.split.test.astype("<i8").tobytes()).hexdigest()[:16]


def shared_split(run: Run) -> SharedSplit:
    """With the models that were added last. The comparison must have saved a result."""
    added = [job for job in run.requested_jobs(compare_more) if job.status.done]
    return (added[-1] if added else run.job(compare)).result


def cross_validations(run: Run) -> dict[str, CrossValidation]:
    """The finished ones by label, from the fewest folds to the most."""
    found = [job.result for job in run.requested_jobs(cross_validate) if job.status.done]
    found = [own, *found] if (own := shared_split(run).folded) else found
    return {f"{len(f.folds)} folds": f for f in sorted(found, key=lambda f: len(f.folds))}


def scoreboards(run: Run) -> dict[str, Scoreboard]:
    """By label, with the strongest evidence last. Their default is the metric chosen, if any."""
    boards = {label: f.scoreboard for label, f in cross_validations(run).items() if f.scoreboard}
    boards = {SHARED_SPLIT: shared_split(run).scoreboard, **boards}
    if (trust := read_trust(run)) and trust.is_useful:
        alike = [label for label, board in boards.items() if board.folds == trust.check.folds]
        boards |= {label: replace(boards[label], learned_on=trust.check.metric) for label in alike}
    with suppress(TabNetLensError):  # a damaged choice must not hide the control that renews it
        if (chosen := run.choice(DecidingMetric)) and chosen.key in boards[SHARED_SPLIT].scores:
            return {label: replace(b, default_metric=chosen.key) for label, b in boards.items()}
    return boards


def strongest_scoreboard(run: Run) -> Scoreboard | None:
    return list(scoreboards(run).values())[-1] if run.job(compare).result_so_far else None
