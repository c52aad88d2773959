"""What a stage is given: the run's data and models, and ways to report and to save."""

import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic

import pandas as pd
from filelock import FileLock

from tabnet_core.data.encoding import with_words
from tabnet_core.data.problem import Problem
from tabnet_core.data.target import Target, Threshold
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.registry import Models, load_fitted
from tabnet_core.runs import files
from tabnet_core.runs.results import save_result
from tabnet_core.runs.run import Job, Run, problem_of
from tabnet_core.runs.stage import Result
from tabnet_core.runs.status import Status
from tabnet_core.training.progress import Callback

_REPORT_SECONDS = 0.25


class Stopped(BaseException):
    """Raised by `Context.report` on Cancel. Not an Exception, so that no stage swallows it."""


class Workspace:
    """The table, problem and models of a run, loaded once and kept from stage to stage."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @cached_property
    def table(self) -> pd.DataFrame:
        return with_words(self.run.table(), self.run.spec.reading)

    @cached_property
    def problem(self) -> Problem:
        return problem_of(self.table, self.run.spec)

    @property
    def target(self) -> Target:
        """With the stored threshold, which decides the predicted class."""
        return self.problem.target.with_threshold(self.run.choice(Threshold))

    @cached_property
    def models(self) -> Models:
        loaders = {
            "tabnet": lambda *_: load_run_model(self.run, "tabnet"),
            "xgboost": self._shared_xgboost,
        }
        return self._holder(loaders=loaders)

    def model(self, name: str = "tabnet") -> Any:
        """A fitted model. This imports torch or XGBoost, so a view prefers stored results."""
        return self.models[name]

    def _holder(self, **more: Any) -> Models:
        spec = self.run.spec
        settings = {name: {"device": spec.device} for name in ("tabnet_paper", "san")}
        settings["tabnet"] = {**spec.tabnet, "device": spec.device}
        return Models(self.problem, seed=spec.seed, settings=settings, exclude=spec.exclude, **more)

    def _shared_xgboost(self, progress: Callback | None = None) -> Any:
        """Fitted once for all stages, whichever worker runs them, and again if it is damaged."""
        if "xgboost" in self.run.unusable_models:
            return self._holder().fit("xgboost", progress)
        path = self.run.model_path("xgboost")
        with FileLock(path.with_name(".xgboost.lock")):
            with suppress(TabNetLensError):
                return load_run_model(self.run, "xgboost")
            model = self._holder().fit("xgboost", progress)
            save_run_model(self.run, "xgboost", model)
            return model


def save_run_model(run: Run, name: str, model: Any) -> None:
    with files.atomic(run.model_path(name)) as temporary:
        temporary.parent.mkdir(exist_ok=True)
        model.save(temporary)


def load_run_model(run: Run, name: str) -> Any:
    """A model that a stage saved. This imports torch or XGBoost."""
    path = run.model_path(name)
    if not path.exists():
        raise files.damaged(path)
    return load_fitted(name, path, run.device)


class Context(Generic[Result]):
    """The first argument of every stage."""

    def __init__(
        self,
        job: Job[Result],
        workspace: Workspace,
        observer: Callable[[Job, Status], None] | None = None,
    ) -> None:
        self.job = job
        self.run = job.run
        self.spec = job.run.spec
        self.status = job.status
        self._workspace = workspace
        self._observer = observer
        self._started = time.monotonic()
        self._published = 0.0

    @property
    def table(self) -> pd.DataFrame:
        return self._workspace.table

    @property
    def problem(self) -> Problem:
        return self._workspace.problem

    @property
    def models(self) -> Models:
        return self._workspace.models

    def report(
        self, fraction: float | None = None, message: str = "", seconds_left: float | None = None
    ) -> None:
        """Say how far the stage is. Cheap enough to call often; Cancel takes effect here."""
        if self.job.asked_to_stop:
            raise Stopped
        if message == self.status.message and time.monotonic() - self._published < _REPORT_SECONDS:
            return
        if fraction is not None:
            fraction = min(max(float(fraction), 0.0), 1.0)
        self.publish(fraction=fraction, message=message, seconds_left=seconds_left)

    def save(self, result: Result) -> None:
        """Store the result so far, which pages show at once and which outlives a stop or crash."""
        save_result(self.job.folder, result)
        self.publish(revision=self.status.revision + 1)

    def saved(self) -> Result | None:
        """A copy of what an earlier attempt saved, to carry on from."""
        try:
            return deepcopy(self.job.result_so_far)
        except TabNetLensError:
            return None

    def save_model(self, name: str, model: Any) -> None:
        """Store anything with a `save(path)` at `run.model_path(name)`."""
        save_run_model(self.run, name, model)

    def publish(self, **changes: Any) -> None:
        self._published = time.monotonic()
        self.status = replace(self.status, seconds=self._published - self._started, **changes)
        self.job.write_status(self.status)
        if self._observer:
            self._observer(self.job, self.status)
