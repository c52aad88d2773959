"""A run's comparison, as the page, the report, the command line and the notebook all read it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.scoreboard import RIVALS, Scoreboard
from tabnet_core.features.comparison.stages import (
    SharedSplit,
    compare,
    compare_more,
    cross_validate,
)
from tabnet_core.measures.metrics import Metric, find_metric
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

SHARED_SPLIT = "Shared split"


@dataclass(frozen=True)
class DecidingMetric:
    """The choice on the page, which the report and the command line follow."""

    key: str


@dataclass(frozen=True, eq=False)
class View:
    run: Run
    problem: Problem
    jobs: dict[str, Job]  # by label: the shared split, and each finished cross-validation
    basis: str  # the label of the one that gives the verdict
    metric: Metric

    @classmethod
    def of(cls, run: Run, problem: Problem, metric: str | None = None) -> Self:
        """On the strongest evidence, of a run whose comparison has saved a result."""
        jobs = scored_jobs(run)
        basis = list(jobs)[-1]
        key = metric or _scoreboard(jobs[basis]).default_metric
        return cls(run, problem, jobs, basis, find_metric(key, len(problem.classes) or 1))

    @cached_property
    def board(self) -> Scoreboard:
        return self.jobs[self.basis].result.scoreboard

    @cached_property
    def shared(self) -> SharedSplit:
        return self.jobs[SHARED_SPLIT].result

    @cached_property
    def outputs(self) -> dict[str, np.ndarray]:
        """TabNet's and XGBoost's, for the test rows of the shared split."""
        return {name: self.shared.outputs[name] for name in RIVALS}

    @cached_property
    def y(self) -> np.ndarray:
        return self.problem.y[self.problem.split.test]


def scored_jobs(run: Run) -> dict[str, Job]:
    """The jobs that hold a scoreboard, by label. The last has the strongest evidence."""
    added = [job for job in run.requested_jobs(compare_more) if job.status.done]
    shared = added[-1] if added else run.job(compare)
    if shared.result_so_far is None:
        return {}
    folded = [job for job in run.requested_jobs(cross_validate) if job.status.done]
    folded.sort(key=lambda job: job.parameters["folds"])
    return {SHARED_SPLIT: shared} | {f"{job.parameters['folds']} folds": job for job in folded}


def strongest_scoreboard(run: Run) -> Scoreboard | None:
    """Its `default_metric` is the one chosen for the run, if one was."""
    jobs = list(scored_jobs(run).values())
    return _scoreboard(jobs[-1]) if jobs else None


def _scoreboard(job: Job) -> Scoreboard:
    board = job.result.scoreboard
    with suppress(TabNetLensError):  # a damaged choice must not hide the control that renews it
        if (chosen := job.run.choice(DecidingMetric)) and chosen.key in board.scores:
            return replace(board, default_metric=chosen.key)
    return board
