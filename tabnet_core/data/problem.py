"""A table made ready for learning: the one input of every model, ranker and comparison."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.cells import Level
from tabnet_core.data.columns import Record, Supervision
from tabnet_core.data.design import Design, stratified_sample
from tabnet_core.data.encoding import TableEncoder, as_frame
from tabnet_core.data.intervals import PairedBootstrap
from tabnet_core.data.metrics import Metric
from tabnet_core.data.splitting import Split, SplitRule, split_keys
from tabnet_core.data.target import (
    Target,
    Task,
    as_target,
    is_labelled,
    resolve_task,
    wild_rows,
    wild_sentence,
)
from tabnet_core.data.weights import as_weights, column_weights, weight_of_classes
from tabnet_core.errors import TabNetLensError, TabNetLensWarning

FEWEST_ROWS = 10
MOST_CLASSES = 50  # in work that takes many fits


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that have a target. All arrays, and `split`, go by position in `X`."""

    X: pd.DataFrame  # column names are text
    y: np.ndarray  # class codes 0..K-1, or floats
    target: Target
    design: Design
    weights: np.ndarray | None  # of the loss: the design's, times the classes'; None if all equal
    split: Split
    source_rows: np.ndarray  # each row's position in the user's table
    reading: Record = field(default_factory=dict)  # how the table was read, for new rows
    excluded: tuple[str, ...] = ()  # columns whose codes are constant, so that nothing uses them

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def classes(self) -> list[Level]:
        return self.target.classes

    @cached_property
    def names(self) -> list[str]:
        return list(self.X.columns)

    @cached_property
    def encoder(self) -> TableEncoder:
        """Fitted on the training rows, and shared with the models fitted on them."""
        train = self.split.train
        X, groups = self.X.iloc[train], self.design.take(train).groups
        target = Supervision(self.y[train], len(self.classes), self.weights_of(train), groups)
        return TableEncoder.fit(X, self.reading, self.excluded).learn(X, target)

    @cached_property
    def codes(self) -> np.ndarray:
        """Float32 (rows, features), of all rows."""
        codes = self.encoder.transform(self.X, learned=self.split.train)
        return blank_out(codes, self.names, self.excluded)

    @cached_property
    def given_rows(self) -> np.ndarray:
        """The rows over which a model sums up its importances."""
        train = self.split.train
        return train if self.weights is None else train[self.weights[train] > 0]

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def with_split(self, split: Split) -> Self:
        return replace(self, split=split)

    def with_features(self, X: pd.DataFrame) -> Self:
        """The same rows, target and split with other columns."""
        return replace(self, X=X)

    def excluding(self, names: Iterable[str]) -> Self:
        excluded = tuple(dict.fromkeys([*self.excluded, *names]))
        return self if excluded == self.excluded else replace(self, excluded=excluded)

    def folds(self, count: int, seed: int) -> list[Self]:
        """The same problem under each cross-validation split, by the same rule."""
        splits = self.design.folds(self.target.strata(self.y), count, seed)
        return [self.with_split(split) for split in splits]

    def score(
        self, outputs: np.ndarray, metric: Metric | None = None, rows: np.ndarray | None = None
    ) -> float:
        """Of outputs for the test rows, or for `rows`; by the deciding metric unless given."""
        rows = self.split.test if rows is None else rows
        y, weights = self.y[rows], self.design.take(rows).weights
        metric = metric or self.target.metric_for(y)
        return metric.score(y, outputs, self.target.default_class, weights)

    def bootstrap(
        self,
        outputs: Mapping[str, np.ndarray],
        metric: Metric | None = None,
        rows: np.ndarray | None = None,
    ) -> PairedBootstrap:
        """As `score`, for several models by name, with intervals for scores and gains."""
        rows = self.split.test if rows is None else rows
        y, design = self.y[rows], self.design.take(rows)
        metric = metric or self.target.metric_for(y)
        return design.bootstrap(metric, y, outputs, self.target.default_class)

    def sample(
        self, rows: np.ndarray, most: float, rng: np.random.Generator, least: float = 1
    ) -> np.ndarray:
        """About `most` of `rows`. Classes keep their shares, and at least `least` rows each."""
        return stratified_sample(rows, self.target.strata(self.y[rows]), most, rng, least)

    def take(self, parts: Sequence[np.ndarray]) -> Self:
        """The problem of these training, validation and test rows."""
        rows = np.concatenate(parts)
        ends = np.cumsum([len(part) for part in parts])
        return replace(
            self,
            X=self.X.iloc[rows].reset_index(drop=True),
            y=self.y[rows],
            design=self.design.take(rows),
            weights=self.weights_of(rows),
            split=Split(*np.split(np.arange(len(rows)), ends[:2])),
            source_rows=self.source_rows[rows],
        )

    def thinned(self, *, train: int, held_out: int, rng: np.random.Generator) -> Self:
        """About `train` training rows at most, and `held_out` each of validation and test rows."""
        parts = zip(vars(self.split).values(), (train, held_out, held_out), strict=True)
        return self.take([self.sample(rows, most, rng) for rows, most in parts])

    def commonest_classes(self, most: int = MOST_CLASSES) -> Self:
        """The rows of that many classes, since every fit costs in proportion to their number."""
        if len(self.classes) <= most:
            return self
        kept = np.sort(np.argsort(-np.bincount(self.y), kind="stable")[:most])
        parts = [rows[np.isin(self.y[rows], kept)] for rows in vars(self.split).values()]
        if not all(map(len, parts)):  # classes of a row or two
            return self
        small = self.take(parts)
        y, classes = kept.searchsorted(small.y), [self.classes[code] for code in kept]
        return replace(small, y=y, target=Target.of(classes, y, self.target.name))


def make_problem(
    X: Any,
    y: Any,
    *,
    task: str = "auto",
    sample_weight: Any = None,
    class_weight: Any = None,
    groups: np.ndarray | None = None,
    times: np.ndarray | None = None,
    set_aside: Sequence[int] | None = None,
    reading: Record | None = None,
    seed: int = 0,
) -> Problem:
    """Check a table and its target, drop rows without a target, and split the rest.

    `groups` and `times` hold each row's group code and time rank; see `split_keys`.
    `set_aside` are the positions of further rows to drop; by default, those of wild targets.
    """
    frame = as_frame(X)
    if frame.shape[1] == 0:
        raise TabNetLensError(
            "There is no column to learn from. Use at least one beside the target."
        )
    cells = as_target(y, frame)
    resolved = resolve_task(cells, task)
    rows = np.setdiff1d(labelled_rows(cells), set_aside or ())
    if set_aside is None and resolved == "regression":
        rows = without_wild(rows, cells, frame)
    unit = (reading or {}).get("types", {}).get(cells.name, {}).get("unit", "")
    target = Target.fit(cells.iloc[rows], resolved, unit)
    values = target.encode(cells.iloc[rows])
    if len(rows) < FEWEST_ROWS:
        raise TabNetLensError(
            f"Only {len(rows)} rows have a target, and an analysis needs at least {FEWEST_ROWS}. "
            "Add more rows."
        )
    weights = as_weights(sample_weight, len(frame))
    design = Design(len(frame), groups, times, weights if np.ptp(weights[rows]) else None)
    frame = frame.iloc[rows].rename(columns=str).reset_index(drop=True)
    design, weights = design.take(rows).following(values, frame), weights[rows]
    split = design.split(target.strata(values), seed)
    if target.classes:
        weights *= weight_of_classes(class_weight, values[split.train], target.classes)[values]
    if not weights[split.train].any():
        raise TabNetLensError(
            "Every training row has a weight of zero. Give more rows a weight, or leave out the "
            "rows that have none."
        )
    return Problem(
        X=frame,
        y=values,
        target=target,
        design=design,
        weights=None if np.ptp(weights) == 0 else weights,
        split=split,
        source_rows=rows,
        reading=reading or {},
    )


def problem_of_table(
    table: pd.DataFrame,
    inputs: Sequence[str],
    target: str,
    *,
    split: SplitRule,
    set_aside: Sequence[int],
    weight: str | None,
    exposure: str | None,
    **options: Any,
) -> Problem:
    """As `make_problem`, where columns of the table say it all. Rows without weight are dropped.

    A count becomes a rate that weighs as much as its exposure, as in a Poisson regression.
    """
    y, exposures = table[target], column_weights(table, exposure, "exposure")
    weights = column_weights(table, weight, "weight") * exposures
    if target in (weight, exposure) or (weight and weight == exposure):
        raise TabNetLensError("The target, the weight and the exposure need a column each.")
    if exposure:
        if options.get("task") != "regression" or y.dtype.kind not in "iuf" or y.min() < 0:
            raise TabNetLensError(
                f"With an exposure, the target {target!r} must be a count or an amount of 0 or "
                "more, and the task regression. Change these, or remove the exposure."
            )
        y = y / np.where(exposures > 0, exposures, 1)
    keys, is_by_time = split_keys(table, split), split.kind == "time"
    problem = make_problem(
        table[list(inputs)],
        y,
        sample_weight=weights / weights[weights > 0].mean(),
        groups=None if is_by_time else keys,
        times=keys if is_by_time else None,
        set_aside=[*set_aside, *np.flatnonzero(weights == 0)],
        **options,
    )
    return replace(problem, target=problem.target.per(exposure)) if exposure else problem


def blank_out(codes: np.ndarray, names: list[str], excluded: tuple[str, ...]) -> np.ndarray:
    """`codes`, with the excluded columns set to zero in place."""
    codes[:, pd.Index(names).isin(excluded)] = 0
    return codes


def labelled_rows(target: pd.Series) -> np.ndarray:
    """The positions of the rows that have a target, with a warning that counts the others."""
    rows = np.flatnonzero(is_labelled(target))
    if 0 < len(rows) < len(target):
        sentence = unlabelled_sentence(len(target) - len(rows), len(target))
        warnings.warn(sentence, TabNetLensWarning, stacklevel=3)
    return rows


def unlabelled_sentence(count: int, rows: int) -> str:
    return f"{count:,} of {rows:,} rows have a blank or infinite target and are left out."


def without_wild(rows: np.ndarray, target: pd.Series, X: pd.DataFrame) -> np.ndarray:
    """Those of the labelled `rows` whose number is not wild, with a warning that names the rest."""
    if not len(rows):
        return rows
    is_wild = wild_rows(Target.of([]).encode(target.iloc[rows]), X.iloc[rows])
    if is_wild.any():
        warnings.warn(wild_sentence(target.iloc[rows[is_wild]]), TabNetLensWarning, stacklevel=4)
    return rows[~is_wild]
