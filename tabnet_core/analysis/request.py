"""From the options of `analyse` to a stored run. A wrong one is refused before that."""

import io
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow.parquet as pq

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.stored import frame_table
from tabnet_core.data.review import review_file
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.target import Task
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features.comparison import (
    checked_extras,
    compare_more,
    cross_validate,
    store_rivals,
)
from tabnet_core.features.rankings import add_rankings, checked_rankings
from tabnet_core.features.table import spec_for
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.spec import RunSpec, problem_of
from tabnet_core.runs.store import Store

# These have options of their own.
_NOT_SETTINGS = {"preset", "device", "random_state"}


@dataclass(frozen=True, kw_only=True)
class Request:
    target: str
    name: str | None = None
    quick: bool = False
    folds: int | None = None
    rivals: Sequence[str] = ()
    own_rivals: Mapping[str, Any] = field(default_factory=dict)  # estimators, by name
    rankings: Mapping[str, Any] | None = None  # scores by column, by name
    task: Task | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    split: str | None = None
    weight: str | None = None
    exposure: str | None = None
    keep_wild: bool = False
    balance_classes: bool = False
    preset: str | None = None
    pretrain: bool = False
    seed: int = 0
    device: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict)  # of the estimator
    reading: Mapping[str, Any] = field(default_factory=dict)  # fields of ReadOptions

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From keywords or flags, among which may be others."""
        return cls(**{f.name: given[f.name] for f in fields(cls) if f.name in given})

    def store_run(self, table: Any, dashes: str = "") -> Run:
        """`table` is a path, an open file or a DataFrame. Messages put `dashes` before options."""
        self._check(dashes)
        source, file_name = _as_file(table)
        with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
            review = review_file(source, self._choices())
            spec = self._with_training(spec_for(review, file_name))
            problem_of(review.table, spec)
        rankings = checked_rankings(self.rankings, spec.columns)
        is_file = isinstance(source, str | os.PathLike) and Path(source).expanduser().is_file()
        original = Path(source).expanduser() if is_file else None
        run = Store().create(review.table, spec, original=original, reuse_within=0)
        try:
            if rankings:
                add_rankings(run, rankings)
            if self.own_rivals:
                store_rivals(run, self.own_rivals, self.folds)
        except BaseException:
            Store().delete(run.id)
            raise
        return run

    def jobs_of(self, run: Run) -> list[Job]:
        jobs = [job for job in run.automatic_jobs() if not (self.quick and job.stage.slow)]
        extra = sorted(checked_extras(self.rivals))
        if extra:
            jobs.append(run.job(compare_more, extra=extra))
        if self.folds and self.folds > 1:
            jobs.append(run.job(cross_validate, folds=self.folds, extra=extra))
        return jobs

    def _check(self, dashes: str) -> None:
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**32):
            raise TabNetLensError(f"{dashes}seed must be from 0 to {2**32 - 1}, not {self.seed!r}.")
        if self.folds is not None and not (isinstance(self.folds, int) and self.folds >= 1):
            raise TabNetLensError(f"{dashes}folds must be 1 or more, not {self.folds!r}.")
        if self.task not in (None, "classification", "regression"):
            raise TabNetLensError(f"task is 'classification' or 'regression', not {self.task!r}.")
        checked_extras(self.rivals)
        if self.split not in (None, "auto", "random"):
            raise TabNetLensError(
                f"{dashes}split is 'auto' or 'random', not {self.split!r}. To split by a column, "
                f"name it with {dashes}group or {dashes}time."
            )
        if sum(map(bool, (self.group, self.time, self.split == "random"))) > 1:
            raise TabNetLensError(
                "A run is split by group or by time, or at random. Give only one."
            )

    def _choices(self) -> Choices:
        split = SplitRule() if self.split == "random" else None
        if self.group or self.time:
            split = SplitRule("group" if self.group else "time", self.group or self.time)
        return Choices(
            ReadOptions(**self.reading),
            use=dict.fromkeys(self.use, True) | dict.fromkeys(self.ignore, False),
            target=self.target,
            task=self.task,
            split=split,
            weight=self.weight,
            exposure=self.exposure,
            keep_wild=self.keep_wild,
            balance_classes=self.balance_classes,
        )

    def _with_training(self, spec: RunSpec) -> RunSpec:
        from tabnet_core import TabNetRegressor
        from tabnet_core.models.arguments import check_choice
        from tabnet_core.models.tabnet.settings import PRESETS, checked_arguments
        from tabnet_core.training.devices import choose_device

        known = sorted(set(TabNetRegressor().get_params()) - _NOT_SETTINGS - {"exclude"})
        if unknown := sorted(set(self.settings).difference(known)):
            raise TabNetLensError(
                f"analyse does not know {quote_some(unknown)}. TabNet's settings are "
                f"{', '.join(known)}."
            )
        tabnet = {**self.settings, **({"preset": self.preset} if self.preset else {})}
        check_choice("preset", self.preset or "default", PRESETS)
        checked_arguments(tabnet)
        choose_device(self.device)
        return replace(
            spec,
            name=(self.name or "").strip() or spec.name,
            tabnet=tabnet,
            pretrain=self.pretrain,
            seed=self.seed,
            device=self.device,
            auto_folds=self.folds is None,
        )


def _as_file(table: Any) -> tuple[Any, str]:
    """A DataFrame goes the way of a Parquet file, so that it gets the same checks."""
    if isinstance(table, str | os.PathLike):
        return table, Path(table).name
    if hasattr(table, "read"):
        return table, Path(str(getattr(table, "name", "table"))).name
    frame = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not isinstance(frame, pd.DataFrame):
        raise TabNetLensError(
            f"analyse takes a DataFrame or a file's path, not a {type(table).__name__}. "
            "Put the columns and the target into one DataFrame."
        )
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    if repeated := list(frame.columns[frame.columns.map(str).duplicated()]):
        raise TabNetLensError(f"Several columns are called {quote_some(repeated)}. Rename them.")
    pq.write_table(frame_table(frame), file := io.BytesIO())
    file.seek(0)
    return file, "table"
