"""Cross-validation: the whole contest, afresh on each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import OwnModels, play
from tabnet_core.features.comparison.scoreboard import FoldResult, with_average
from tabnet_core.measures.metrics import positive_class, score_all
from tabnet_core.models.fitted import Models
from tabnet_core.models.registry import fit_model
from tabnet_core.parallel import Tick, fan_out
from tabnet_core.training.progress import Callback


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


def play_folds(
    problem: Problem, count: int, names: Sequence[str], recipe: Recipe, tick: Tick, done: int = 0
) -> Iterator[FoldResult]:
    """Those after the first `done`, in order. `tick` is `play`'s, for a fold in this process."""
    try:
        splits = [fold.split for fold in problem.folds(count, recipe.seed)]
    except TabNetLensError as error:
        raise TabNetLensError(f"{count} folds do not fit this table; try fewer. {error}") from error
    return fan_out(partial(_play, problem, names, recipe), splits[done:], tick)


def _play(
    whole: Problem, names: Sequence[str], recipe: Recipe, split: Split, tick: Tick
) -> FoldResult:
    problem = whole.with_split(split)
    entries = play(recipe.models(problem), names, tick, recipe.own)
    y, positive = problem.y[split.test], positive_class(problem)
    outputs = with_average({name: entry.outputs for name, entry in entries.items()})
    return FoldResult(
        scores={name: score_all(y, own, positive) for name, own in outputs.items()},
        costs={name: entry.cost for name, entry in entries.items()},
        test_rows=len(split.test),
        learning_rows=len(split.train) + len(split.valid),
    )
