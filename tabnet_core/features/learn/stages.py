"""The models behind the lessons. Each lesson has an unlisted run, and one stage that trains it."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import pandas as pd

from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.synthetic import make_synthetic
from tabnet_core.features.learn import filling, forming, layers, rivals
from tabnet_core.runs.context import Context
from tabnet_core.runs.job import Job
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.stage import stage
from tabnet_core.runs.store import Store
from tabnet_core.training.progress import Callback


def _penguins() -> pd.DataFrame:
    """Only complete rows, so that every cell has a true value to show."""
    return SAMPLES["penguins"].load().drop(columns="year").dropna()


# By stage: the table, with its target last, and TabNet's arguments.
_RECIPES: dict[str, tuple[Callable[[], pd.DataFrame], dict[str, Any]]] = {
    "lesson_layers": (_penguins, layers.SETTINGS),
    "lesson_forming": (lambda: make_synthetic("syn4").table, forming.SETTINGS),
    "lesson_filling": (_penguins, filling.SETTINGS),
    "lesson_rivals": (rivals.make_table, rivals.SETTINGS),
}


def lesson_job(store: Store, stage: str) -> Job:
    """The same job for every visitor, until the table or the settings change."""
    make_table, settings = _RECIPES[stage]
    table = make_table()
    *columns, target = table.columns
    spec = RunSpec(
        name=stage,
        target=target,
        task="classification",
        columns=tuple(columns),
        tabnet=settings,
        device="cpu",  # Models this small train before a GPU has started.
        listed=False,
    )
    return store.create(table, spec, reuse_within=float("inf")).job(stage)


@stage("lesson_layers", "The lesson's network", from_format_1=itemgetter("result"))
def record_layers(context: Context) -> layers.LayerPass:
    context.report(0, "Preparing the table")
    problem = context.problem
    model = context.models.fit("tabnet", _epochs(context))
    # The row with the widest first mask has the most to show.
    codes = problem.codes[problem.split.test]
    row = (model.trace(codes, 0).masks[0] > 0.05).sum(axis=1).argmax()
    return layers.record_layers(model, codes[row])


@stage("lesson_forming", "The lesson's networks", from_format_1=itemgetter("result"))
def watch_training(context: Context) -> forming.Forming:
    context.report(0, "Preparing the table")
    truth = make_synthetic("syn4").truth.to_numpy()
    return forming.watch_training(context.problem, truth, _settings(context), context.report)


@dataclass(frozen=True)
class Pretrained:
    """All that this lesson needs is in its model."""


@stage("lesson_filling", "The lesson's pretraining", models=("pretrainer",))
def pretrain(context: Context) -> Pretrained:
    context.report(0, "Preparing the table")
    from tabnet_core.models.tabnet.pretrainer import FittedPretrainer

    seen, _ = filling.seen_and_unseen(context.table, context.problem)
    pretrainer = FittedPretrainer.fit(seen, 0, _epochs(context), **_settings(context))
    context.save_model("pretrainer", pretrainer)
    return Pretrained()


@stage("lesson_rivals", "The lesson's models", from_format_1=itemgetter("result"))
def compare_methods(context: Context) -> rivals.Rivals:
    return rivals.compare_methods(context.problem.X, _settings(context), context.report)


def _settings(context: Context) -> dict[str, Any]:
    return {**context.spec.tabnet, "device": context.spec.device}


def _epochs(context: Context) -> Callback:
    return lambda progress: context.report(progress.fraction, f"Epoch {progress.epoch}")
