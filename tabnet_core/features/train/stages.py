"""Pretraining and training: the stages that every other one builds on."""

import time
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.splitting import split_keys
from tabnet_core.measures.baseline import BaselineCheck, check_against_baseline
from tabnet_core.runs.context import Context, load_run_model
from tabnet_core.runs.files import damaged
from tabnet_core.runs.run import Run
from tabnet_core.training.progress import Progress

_CURVE_SECONDS = 0.4


@dataclass(frozen=True)
class TrainingSummary:
    check: BaselineCheck  # on the test rows
    device: str
    fit_seconds: float
    rows: dict[str, int]  # train, valid and test
    settings: dict[str, Any]  # as used, with the preset's choices filled in
    screened_out: list[str]

    @classmethod
    def of(cls, run: Run) -> Self:
        """Of a run whose "tabnet" stage is done."""
        job = run.job("tabnet")
        stored = job.read("summary")
        try:
            return cls(**{**stored, "check": BaselineCheck(**stored["check"])})
        except (KeyError, TypeError) as error:
            raise damaged(job.path_of("summary")) from error


class _Curves:
    """A training callback that reports progress and keeps the "history" result growing."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._epochs: list[Progress] = []
        self._saved = 0.0
        self.save()  # Wipes the curve of an interrupted attempt.

    def __call__(self, progress: Progress) -> None:
        self._epochs.append(progress)
        if time.monotonic() - self._saved > _CURVE_SECONDS:
            self.save()
            self._context.report(
                progress.fraction, f"Epoch {progress.epoch}", progress.seconds_left
            )

    def save(self) -> None:
        self._context.save("history", pd.DataFrame(self._epochs))
        self._saved = time.monotonic() if self._epochs else 0.0


def _arguments(context: Context) -> dict[str, Any]:
    return {**context.models.settings["tabnet"], "random_state": context.spec.seed}


def pretrain(context: Context) -> None:
    context.report(0, "Preparing the table")
    from tabnet_core.models.pretrainer import TabNetPretrainer

    rows = pretraining_rows(context)
    pretrainer = TabNetPretrainer(**_arguments(context))
    curves = _Curves(context)
    pretrainer.fit(context.table[list(context.spec.columns)].iloc[rows], callback=curves)
    curves.save()
    context.save_model("pretrainer", pretrainer)
    unlabelled = len(rows) - len(context.problem.split.train)
    context.save("summary", {"rows": len(rows), "unlabelled": unlabelled})


def pretraining_rows(context: Context) -> np.ndarray:
    """The training rows and the rows without a target, as positions in the table.

    Rows of a held-out group, or later than the training rows, stay unseen even without a target.
    """
    problem = context.problem
    train = problem.source_rows[problem.split.train]
    blank = np.setdiff1d(np.arange(len(context.table)), problem.source_rows)
    keys = split_keys(context.table, context.spec.split)
    if keys is not None and problem.split_kind == "time":
        blank = blank[keys[blank] <= keys[train].max()]
    elif keys is not None:
        held_out = np.setdiff1d(problem.source_rows, train)
        blank = blank[~np.isin(keys[blank], keys[held_out])]
    return np.union1d(train, blank)


def train(context: Context) -> None:
    context.report(0, "Preparing the table")
    from tabnet_core.models.on_problem import fit_on, tabnet_for

    problem, spec = context.problem, context.spec
    model = tabnet_for(problem, **_arguments(context))
    pretrained = load_run_model(context.run, "pretrainer") if spec.pretrain else None
    curves = _Curves(context)
    fit_on(model, problem, callback=curves, pretrained=pretrained)
    curves.save()
    context.report(1, "Scoring the test rows")
    context.save_model("tabnet", model)
    context.models["tabnet"] = model
    outputs = context.models.outputs("tabnet", problem.codes[problem.split.test])
    summary = TrainingSummary(
        check=check_against_baseline(problem, outputs),
        device=str(model.device_),
        fit_seconds=model.fit_seconds_,
        rows={part: len(rows) for part, rows in vars(problem.split).items()},
        settings=asdict(model.settings_),
        screened_out=[str(name) for name in model.screened_out_],
    )
    context.save("summary", summary)
