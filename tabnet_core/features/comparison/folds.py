"""Cross-validation: the whole contest, afresh on each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from joblib import Parallel, delayed

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import Contest
from tabnet_core.features.comparison.scoreboard import FoldResult, positive_class, with_average
from tabnet_core.measures.metrics import score_all
from tabnet_core.models.fitted import Models
from tabnet_core.training.progress import Callback


@dataclass(frozen=True)
class Recipe:
    """How to fit the contestants again on other rows."""

    seed: int = 0
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by model
    pretrain: bool = False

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


def split_into_folds(problem: Problem, count: int, seed: int) -> list[Problem]:
    try:
        return problem.folds(count, seed)
    except TabNetLensError as error:
        raise TabNetLensError(f"{count} folds do not fit this table; try fewer. {error}") from error


def play_folds(
    folds: Sequence[Problem], names: Sequence[str], recipe: Recipe
) -> Iterator[FoldResult]:
    """In order. One after another, unless `joblib.parallel_config` says otherwise."""
    # A copy keeps each fold's codes from staying in memory once it is played.
    return Parallel(return_as="generator")(
        delayed(_play)(fold.with_split(fold.split), names, recipe) for fold in folds
    )


def _play(problem: Problem, names: Sequence[str], recipe: Recipe) -> FoldResult:
    contest = Contest(recipe.models(problem))
    contest.enter(names)
    split, positive = problem.split, positive_class(problem)
    outputs = with_average({name: entry.outputs for name, entry in contest.entries.items()})
    return FoldResult(
        scores={n: score_all(problem.y[split.test], out, positive) for n, out in outputs.items()},
        costs={name: entry.cost for name, entry in contest.entries.items()},
        test_rows=len(split.test),
        learning_rows=len(split.train) + len(split.valid),
    )
