"""The contestants on one split or on each fold: what they predict, and what that costs."""

import timeit
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features.comparison.compute.scoreboard import (
    LABELS,
    RIVALS,
    USUAL,
    Cost,
    FoldResult,
    Outputs,
    label_of,
)
from tabnet_core.measures.any_model import OwnModel
from tabnet_core.models.registry import MODELS, Model, Models, fit_model
from tabnet_core.parallel import Tick, fan_out, thread_count
from tabnet_core.training.progress import Callback

_TIMED_ROWS, _RETIMINGS, _STEADY_SECONDS = 1000, 2, 0.05
_FURTHER_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Contestant:
    outputs: np.ndarray  # (test rows, outputs)
    cost: Cost
    history: pd.DataFrame | None = None  # seconds, valid_loss (log loss or RMSE)


# A user's own models by name: each plays on a problem, with a seed.
OwnModels = Mapping[str, Callable[[Problem, int], Contestant]]


@dataclass(frozen=True)
class Recipe:
    """How to fit the contestants again on other rows."""

    seed: int = 0
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by model
    pretrain: bool = False
    own: OwnModels = field(default_factory=dict)

    def models(self, problem: Problem) -> Models:
        loaders = {"tabnet": partial(self.fit, "tabnet", problem)}
        return Models(problem, seed=self.seed, settings=self.settings, loaders=loaders)

    def fit(self, name: str, problem: Problem, progress: Callback | None, **changes: Any) -> Any:
        if name == "tabnet" and self.pretrain:
            changes["pretrained"] = self.fit_pretrainer(problem, progress, **changes)
        settings = {**self.settings.get(name, {}), **changes}
        return fit_model(name, problem, self.seed, progress, **settings)

    def fit_pretrainer(self, problem: Problem, progress: Callback | None, **changes: Any) -> Any:
        """On the training rows alone, without their labels."""
        from tabnet_core.models.tabnet.pretrainer import FittedPretrainer

        settings = {**self.settings.get("tabnet", {}), **changes, "exclude": problem.excluded}
        table = problem.X.iloc[problem.split.train]
        return FittedPretrainer.fit(table, self.seed, progress, **settings)


def optional_models() -> list[str]:
    """The keys of those that can be added on this machine."""
    return [name for name, entry in MODELS.items() if name not in USUAL and entry.is_installed]


def checked_extras(names: Iterable[Any]) -> list[str]:
    asked, offered = list(names), optional_models()
    for name in asked:
        if isinstance(name, str) and name in MODELS and not MODELS[name].is_installed:
            raise TabNetLensError(
                f"{LABELS[name]} is not installed. Run `pip install {MODELS[name].needs}`."
            )
        if name not in offered:
            raise TabNetLensError(
                f"There is no extra model {name!r}. Use {quote_some(offered, len(offered))}; "
                "in Python, an estimator of your own goes in as {'its name': estimator}."
            )
    return [name for name in offered if name in asked]


def play(
    models: Models, names: Sequence[str], tick: Tick = lambda *_: None, own: OwnModels | None = None
) -> dict[str, Contestant]:
    """Fit and measure each on `models.problem`. All but the two rivals may fail.

    `tick` gets the fraction done, and the model at work.
    """
    played = {}
    for done, name in enumerate(names):
        label = label_of(name)

        def tell(progress: Any = None, done: int = done, label: str = label) -> None:
            tick((done + (progress.fraction if progress else 0)) / len(names), label)

        tell()
        try:
            if own and name in own:
                played[name] = own[name](models.problem, models.seed)
            else:
                played[name] = measure(models.get(name, tell), models.problem)
        except Exception as error:
            if name in RIVALS:
                raise
            warnings.warn(f"{label} is left out. {error}", TabNetLensWarning, stacklevel=2)
    return played


def own_models(estimators: Mapping[Any, Any], X: Any, problem: Problem, argument: str) -> OwnModels:
    """`X` is as the user gave it, and `argument` names their dictionary in messages."""
    for name in estimators:
        if not isinstance(name, str) or name in LABELS or name in LABELS.values():
            raise TabNetLensError(
                f"Your model cannot be named {name!r}. Use a text that is not one of our names, "
                "such as 'mine'."
            )
    checked = {n: OwnModel.checked(n, own, X, problem, argument) for n, own in estimators.items()}
    return {name: partial(_play_own, model) for name, model in checked.items()}


def _play_own(model: OwnModel, problem: Problem, seed: int) -> Contestant:
    start = timeit.default_timer()
    fitted = model.fit(problem, seed)
    fit_seconds = timeit.default_timer() - start
    outputs, seconds = timed_outputs(problem, partial(fitted.inputs, problem), fitted.outputs)
    return Contestant(outputs, Cost(fit_seconds, seconds, fitted.size_bytes, "cpu", thread_count()))


def outputs_and_costs(played: Mapping[str, Contestant]) -> tuple[Outputs, dict[str, Cost]]:
    return {n: c.outputs for n, c in played.items()}, {n: c.cost for n, c in played.items()}


def measure(model: Model, problem: Problem) -> Contestant:
    outputs, seconds = timed_outputs(problem, problem.codes.__getitem__, model.outputs)
    hardware = model.size_bytes, model.device, model.threads
    cost = Cost(model.fit_seconds, seconds, *hardware, model.note, model.is_cut_short)
    return Contestant(outputs, cost, model.curve())


def timed_outputs(
    problem: Problem, inputs_of: Callable[[np.ndarray], Any], predict: Callable[[Any], np.ndarray]
) -> tuple[np.ndarray, float]:
    """The outputs for the test rows, and the seconds that 1,000 rows take."""
    test = problem.split.test
    outputs, timed = predict(inputs_of(test)), inputs_of(np.resize(test, _TIMED_ROWS))
    if not np.isfinite(outputs).all():
        raise TabNetLensError("Some of its predictions are blank or infinite.")
    timer = timeit.Timer(lambda: predict(timed))
    first = timer.timeit(1)
    return outputs, min([first, *timer.repeat(_RETIMINGS * (first < _STEADY_SECONDS), 1)])


def fold_splits(problem: Problem, count: int, seed: int) -> list[Split]:
    try:
        return [fold.split for fold in problem.folds(count, seed)]
    except TabNetLensError as error:
        raise TabNetLensError(f"{count} folds do not fit this table; try fewer. {error}") from error


def further_splits(problem: Problem, seed: int) -> list[Split]:
    """Folds that test the rows which the problem's own split does not, so that it counts as one.

    There are none when the rows are too few.
    """
    test, rest = problem.split.test, np.union1d(problem.split.train, problem.split.valid)
    strata = problem.target.strata(problem.y[rest])
    try:
        folds = problem.design.take(rest).folds(strata, _FURTHER_FOLDS, seed)
    except TabNetLensError:
        return []
    if problem.design.kind == "time":
        # The earlier folds would learn from too few rows to stand for the model.
        folds, test = folds[-2:], test[:0]
    return [Split(np.union1d(rest[f.train], test), rest[f.valid], rest[f.test]) for f in folds]


def play_folds(
    problem: Problem,
    splits: Sequence[Split],
    names: Sequence[str],
    recipe: Recipe,
    tick: Tick,
    brief: bool = False,
) -> Iterator[FoldResult]:
    """In order. `tick` is `play`'s, for a fold in this process."""
    return fan_out(partial(_play_fold, problem, names, recipe), splits, tick, brief=brief)


def _play_fold(
    whole: Problem, names: Sequence[str], recipe: Recipe, split: Split, tick: Tick
) -> FoldResult:
    problem = whole.with_split(split)
    played = play(recipe.models(problem), names, tick, recipe.own)
    return FoldResult.of(problem, *outputs_and_costs(played))
