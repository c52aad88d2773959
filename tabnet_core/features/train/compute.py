"""Pretraining and training: the stages that every other one builds on."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.intervals import COVERAGE, effective_count
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import split_keys
from tabnet_core.measures.baseline import BaselineCheck, check_against_baseline
from tabnet_core.measures.calibration import (
    ProbabilityCheck,
    RangeCheck,
    check_probabilities,
    check_ranges,
)
from tabnet_core.runs.context import Context, Workspace, load_run_model
from tabnet_core.runs.files import damaged
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage
from tabnet_core.training.progress import Progress

_CURVE_SECONDS = 0.4
# With fewer independent rows, or fewer outside the commonest class, one test set is mostly luck.
_ENOUGH_ROWS, _ENOUGH_RARE_ROWS = 1000, 100
_MOST_ROWS_TO_FOLD = 5000  # beyond this, nobody should wait for folds unasked


@dataclass(frozen=True)
class TrainingSummary:
    check: BaselineCheck  # on the test rows
    device: str
    fit_seconds: float
    rows: dict[str, int]  # train, valid and test
    settings: dict[str, Any]  # as used, with the preset's choices filled in
    screened_out: list[str]
    closed: list[str] = field(default_factory=list)
    ranges: RangeCheck | None = None
    probabilities: ProbabilityCheck | None = None
    awaits_folds: bool = False  # the table is small, so the comparison cross-validates


@dataclass(frozen=True, eq=False)
class Training:
    history: pd.DataFrame  # one row an epoch
    summary: TrainingSummary | None = None  # once it is done


@dataclass(frozen=True)
class PretrainingSummary:
    rows: int
    unlabelled: int


@dataclass(frozen=True, eq=False)
class Pretraining:
    history: pd.DataFrame
    summary: PretrainingSummary | None = None


class _Curves:
    """A training callback that reports progress and keeps the result's history growing."""

    def __init__(self, context: Context, result: type[Training] | type[Pretraining]) -> None:
        self._context, self._result = context, result
        self._epochs: list[Progress] = []
        self._saved = 0.0
        context.save(result(self.history))  # Wipes the curve of an interrupted attempt.

    @property
    def history(self) -> pd.DataFrame:
        return pd.DataFrame(self._epochs)

    def __call__(self, progress: Progress) -> None:
        self._epochs.append(progress)
        if time.monotonic() - self._saved > _CURVE_SECONDS:
            self._context.save(self._result(self.history))
            self._saved = time.monotonic()
            doing = f"Epoch {progress.epoch}"
            if progress.trial:
                doing += ", trying which columns to close"
            self._context.report(progress.fraction, doing, progress.seconds_left)


@stage(
    "pretrain", "Pretraining", place=0, models=("pretrainer",), applies=lambda spec: spec.pretrain
)
def pretrain(context: Context) -> Pretraining:
    context.report(0, "Preparing the table")
    from tabnet_core.models.tabnet.pretrainer import FittedPretrainer

    rows = pretraining_rows(context)
    spec, curves = context.spec, _Curves(context, Pretraining)
    settings = {**context.models.settings["tabnet"], "exclude": list(spec.exclude)}
    table = context.table[list(spec.columns)].iloc[rows]
    pretrainer = FittedPretrainer.fit(table, spec.seed, curves, **settings)
    context.save_model("pretrainer", pretrainer)
    unlabelled = len(rows) - len(context.problem.split.train)
    return Pretraining(curves.history, PretrainingSummary(len(rows), unlabelled))


def pretraining_rows(context: Context | Workspace) -> np.ndarray:
    """The training rows and the rows without a target, as positions in the table.

    Rows of a held-out group, or later than the training rows, stay unseen even without a target.
    """
    problem = context.problem
    train = problem.source_rows[problem.split.train]
    blank = np.setdiff1d(np.arange(len(context.table)), problem.source_rows)
    keys = split_keys(context.table, context.run.spec.split)
    if keys is not None and problem.design.kind == "time":
        blank = blank[keys[blank] <= keys[train].max()]
    elif keys is not None:
        held_out = np.setdiff1d(problem.source_rows, train)
        blank = blank[~np.isin(keys[blank], keys[held_out])]
    return np.union1d(train, blank)


@stage("tabnet", "TabNet", needs=(pretrain,), place=10, models=("tabnet",))
def train(context: Context) -> Training:
    context.report(0, "Preparing the table")
    problem, spec = context.problem, context.spec
    pretrained = load_run_model(context.run, "pretrainer") if spec.pretrain else None
    curves = _Curves(context, Training)
    model = context.models.fit("tabnet", curves, pretrained=pretrained, steps=True)
    context.report(1, "Scoring the test rows")
    context.save_model("tabnet", model)
    context.models["tabnet"] = model
    codes, actual = problem.codes[problem.split.test], problem.y[problem.split.test]
    outputs, design = model.outputs(codes), problem.design.take(problem.split.test)
    ranges = probabilities = None
    if problem.classes:
        probabilities = check_probabilities(design, outputs, actual, problem.target.default_class)
    elif model.has_ranges and not spec.exposure:
        ranges = check_ranges(design, outputs[:, 0], model.interval(codes, COVERAGE), actual)
    summary = TrainingSummary(
        check=check_against_baseline(problem, outputs),
        device=str(model.device),
        fit_seconds=model.fit_seconds,
        rows={part: len(rows) for part, rows in vars(problem.split).items()},
        settings=asdict(model.settings),
        screened_out=[str(name) for name in model.screened_out],
        closed=[str(name) for name in model.closed],
        ranges=ranges,
        probabilities=probabilities,
        awaits_folds=spec.auto_folds and is_small(problem),
    )
    return Training(curves.history, summary)


def is_small(problem: Problem) -> bool:
    rows, groups = len(problem.y), problem.design.groups
    independent = rows if groups is None else effective_count(np.unique_counts(groups).counts)
    rare = rows - np.bincount(problem.y).max() if problem.classes else rows
    return bool(
        rows <= _MOST_ROWS_TO_FOLD and (independent < _ENOUGH_ROWS or rare < _ENOUGH_RARE_ROWS)
    )


def training_summary(run: Run) -> TrainingSummary:
    """Of a run whose training is done."""
    job = run.job(train)
    if job.result.summary is None:
        raise damaged(job.folder)
    return job.result.summary
