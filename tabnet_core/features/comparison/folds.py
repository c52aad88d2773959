"""Cross-validation: the whole contest, afresh on each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import Contest
from tabnet_core.features.comparison.own_models import OwnModel
from tabnet_core.features.comparison.scoreboard import FoldResult, with_average
from tabnet_core.measures.metrics import positive_class, score_all
from tabnet_core.models.fitted import Models
from tabnet_core.parallel import Tick, fan_out
from tabnet_core.training.progress import Callback


@dataclass(frozen=True)
class Recipe:
    """How to fit the contestants again on other rows."""

    seed: int = 0
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by model
    pretrain: bool = False
    own: Sequence[OwnModel] = ()

    def models(self, problem: Problem) -> Models:
        loaders = {"tabnet": partial(self.fit, "tabnet", problem)}
        return Models(problem, seed=self.seed, settings=self.settings, loaders=loaders)

    def fit(
        self, name: str, problem: Problem, progress: Callback | None = None, **changes: Any
    ) -> Any:
        if name == "tabnet" and self.pretrain:
            changes["pretrained"] = self.fit_pretrainer(problem, progress, **changes)
        return Models(problem, seed=self.seed, settings=self.settings).fit(
            name, progress, **changes
        )

    def fit_pretrainer(
        self, problem: Problem, progress: Callback | None = None, **changes: Any
    ) -> Any:
        """On the training rows alone, without their labels."""
        from tabnet_core.models.tabnet.pretrainer import FittedPretrainer

        settings = {**self.settings.get("tabnet", {}), **changes, "exclude": problem.excluded}
        table = problem.X.iloc[problem.split.train]
        return FittedPretrainer.fit(table, self.seed, progress, **settings)


def split_into_folds(problem: Problem, count: int, seed: int) -> list[Split]:
    try:
        return [fold.split for fold in problem.folds(count, seed)]
    except TabNetLensError as error:
        raise TabNetLensError(f"{count} folds do not fit this table; try fewer. {error}") from error


def play_folds(
    problem: Problem, splits: Sequence[Split], names: Sequence[str], recipe: Recipe, tick: Tick
) -> Iterator[FoldResult]:
    """In order. Where a fold runs in this process, `tick` gets its fraction and its model."""
    return fan_out(partial(_play, problem, names, recipe), splits, tick)


def _play(
    whole: Problem, names: Sequence[str], recipe: Recipe, split: Split, tick: Tick
) -> FoldResult:
    problem = whole.with_split(split)
    contest = Contest(recipe.models(problem), recipe.own)
    contest.enter(names, tick)
    positive = positive_class(problem)
    outputs = with_average({name: entry.outputs for name, entry in contest.entries.items()})
    return FoldResult(
        scores={n: score_all(problem.y[split.test], out, positive) for n, out in outputs.items()},
        costs={name: entry.cost for name, entry in contest.entries.items()},
        test_rows=len(split.test),
        learning_rows=len(split.train) + len(split.valid),
    )
