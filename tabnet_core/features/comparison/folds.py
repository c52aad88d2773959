"""Cross-validation: the whole contest, afresh on each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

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

    def changed(self, model: str, changes: Mapping[str, Any]) -> Self:
        return replace(
            self, settings={**self.settings, model: {**self.settings_of(model), **changes}}
        )

    def settings_of(self, model: str) -> dict[str, Any]:
        return dict(self.settings.get(model, {}))

    def models(self, problem: Problem) -> Models:
        loaders = {"tabnet": partial(self.fit_tabnet, problem)}
        return Models(problem, seed=self.seed, settings=self.settings, loaders=loaders)

    def fit_tabnet(
        self, problem: Problem, callback: Callback | None = None, pretrained: Any = None
    ) -> Any:
        from tabnet_core.models.on_problem import fit_on, tabnet_for

        if self.pretrain and pretrained is None:
            pretrained = self.fit_pretrainer(problem, callback)
        model = tabnet_for(problem, **self.settings_of("tabnet") | {"random_state": self.seed})
        return fit_on(model, problem, callback=callback, pretrained=pretrained)

    def fit_pretrainer(self, problem: Problem, callback: Callback | None = None) -> Any:
        """On the training rows alone, without their labels."""
        from tabnet_core.models.pretrainer import TabNetPretrainer

        pretrainer, settings = TabNetPretrainer(), self.settings_of("tabnet")
        shared = {name: settings[name] for name in pretrainer.get_params() if name in settings}
        pretrainer.set_params(**{**shared, "random_state": self.seed})
        return pretrainer.fit(problem.X.iloc[problem.split.train], callback=callback)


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
