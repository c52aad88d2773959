"""What a table gives without bends or interactions, and without any column at all."""

import time
import warnings
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.cells import BLANK
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.metrics import row_losses
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.derived import DerivedInputs, level_counts
from tabnet_core.models.registry import Model
from tabnet_core.parallel import thread_count
from tabnet_core.training.progress import Callback, Progress
from tabnet_core.words import counted


@dataclass(frozen=True, eq=False)
class Baseline(Model):
    """Gives every row the training rows' mean target, or their class shares."""

    constant: np.ndarray  # (outputs,)

    @classmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        rows = problem.split.train
        y, weights = problem.y[rows], problem.weights_of(rows)
        if not problem.classes:
            return cls(np.array([np.average(y, weights=weights)]))
        totals = np.bincount(y, weights, minlength=len(problem.classes))
        return cls(totals / totals.sum())

    @property
    def size_bytes(self) -> int:
        return self.constant.nbytes

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        return np.tile(self.constant, (len(codes), 1))


_PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.1)
_MOST_LEVELS = 100  # rarer levels share one indicator
_MOST_ROWS_TIMES_CLASSES = 1_000_000  # of many classes: each of its 1,000 steps scores them all
_MANY_CLASSES = 50
_LARGEST_LOG = 100


@dataclass(frozen=True, eq=False)
class _Terms:
    """Standardised numbers with flags for blanks, and an indicator for each level.

    No number is held to its training range, so a trend goes on. Hours, weekdays and months are
    levels, since they come round.
    """

    inputs: DerivedInputs
    is_level: np.ndarray  # of each input
    mean: np.ndarray
    spread: np.ndarray
    has_blanks: np.ndarray
    one_hot: Any

    @classmethod
    def fit(cls, problem: Problem, rows: np.ndarray) -> Self:
        from sklearn.preprocessing import OneHotEncoder

        # The months say what the day of the year would, and a line through it says nothing.
        parts = problem.encoder.parts(problem.codes[rows])
        inputs = DerivedInputs([part for part in parts if part.name != "day of year"])
        values = inputs(problem.codes[rows])
        # As a number, an excluded column is constant, and gets no coefficient.
        is_level = np.r_[level_counts(problem), [part.is_cycle for part in inputs.parts]] > 0
        numbers = values[:, ~is_level].astype(float)
        blank = np.isnan(numbers)
        numbers[:, blank.all(0)] = 0
        mean, spread = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0)
        one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_LEVELS)
        if is_level.any():
            one_hot.fit(np.nan_to_num(values[:, is_level], nan=-1))
        return cls(inputs, is_level, mean, np.where(spread, spread, 1), blank.any(0), one_hot)

    def __call__(self, codes: np.ndarray) -> Any:
        values = self.inputs(codes)
        numbers = values[:, ~self.is_level]
        scaled = np.nan_to_num((numbers - self.mean) / self.spread)
        dense = np.hstack([scaled, np.isnan(numbers[:, self.has_blanks])])
        if not self.is_level.any():
            return dense
        levels = self.one_hot.transform(np.nan_to_num(values[:, self.is_level], nan=-1))
        return scipy.sparse.hstack([scipy.sparse.csr_array(dense), levels], format="csr")

    def named(self, encoder: TableEncoder) -> list[tuple[str, str, str, float]]:
        """Each term's column, part and level, and how many of its units make one of the term."""
        sources = [(column, "") for column in encoder.columns]
        sources += [(encoder.columns[part.column], part.name) for part in self.inputs.parts]
        numbers = list(compress(sources, ~self.is_level))
        terms = [(c.name, part, "", s) for (c, part), s in zip(numbers, self.spread, strict=True)]
        terms += [(c.name, part, BLANK, 1) for c, part in compress(numbers, self.has_blanks)]
        for index, (column, part) in enumerate(compress(sources, self.is_level)):
            rare = self.one_hot.infrequent_categories_[index]
            codes = np.setdiff1d(self.one_hot.categories_[index], [] if rare is None else rare)
            cells = np.where(codes < 0, np.nan, codes) if part else column.decode(codes)
            levels = [column.text(cell) for cell in cells]
            levels += [] if rare is None else [f"({counted(len(rare), 'rare level')})"]
            terms += [(column.name, part, level, 1) for level in levels]
        return terms


@dataclass(frozen=True, eq=False)
class LinearModel(Model):
    """Logistic, ridge or Poisson regression, with the penalty that validation favours."""

    encoder: TableEncoder
    terms: _Terms
    slopes: np.ndarray  # (terms, outputs)
    intercepts: np.ndarray  # (outputs,)
    is_rate: bool  # then the terms add up to its logarithm
    fit_seconds: float
    threads: int

    @classmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

        start = time.perf_counter()
        train, valid = problem.split.train, problem.split.valid
        classes = len(problem.classes)
        if classes > _MANY_CLASSES and classes * len(train) > _MOST_ROWS_TIMES_CLASSES:
            raise TabNetLensError(
                f"With {classes:,} classes and {len(train):,} rows it would take many minutes."
            )
        terms = _Terms.fit(problem, train)
        inputs, checks = terms(problem.codes[train]), terms(problem.codes[valid])
        weights = problem.weights_of(train)
        weights = None if weights is None else weights / weights.mean()
        is_rate = bool(problem.target.exposure)
        logistic = LogisticRegression(max_iter=200, warm_start=True)

        def solve(penalty: float) -> tuple[np.ndarray, np.ndarray]:
            if is_rate:
                unit = np.average(problem.y[train], weights=weights) or 1.0
                poisson = PoissonRegressor(alpha=penalty / len(train), max_iter=200)
                poisson.fit(inputs, problem.y[train] / unit, weights)
                return poisson.coef_[:, None], np.array([poisson.intercept_ + np.log(unit)])
            if not problem.classes:
                ridge = Ridge(penalty).fit(inputs, problem.y[train], weights)
                return ridge.coef_[:, None], np.array([ridge.intercept_])
            logistic.set_params(C=1 / penalty)
            return _solve_logistic(logistic, inputs, problem.y[train], weights, problem.classes)

        solutions = []
        for done, penalty in enumerate(_PENALTIES, 1):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                solutions.append(solve(penalty))
            if progress:
                progress(Progress(done, done / len(_PENALTIES), time.perf_counter() - start))
        losses = [_valid_loss(problem, _link(checks, *each, is_rate)) for each in solutions]
        slopes, intercepts = solutions[int(np.argmin(losses))]
        seconds = time.perf_counter() - start
        return cls(problem.encoder, terms, slopes, intercepts, is_rate, seconds, thread_count())

    @property
    def size_bytes(self) -> int:
        return self.slopes.nbytes + self.intercepts.nbytes

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        return _link(self.terms(codes), self.slopes, self.intercepts, self.is_rate)

    def coefficients(self, output: int = 0) -> pd.DataFrame:
        """One row a term: `column`, `part` of a date, `level`, `coefficient` and `spread`.

        A number's `level` is empty. Its coefficient is for one unit (of a date, one day), and
        `spread` is its standard deviation. Levels count only against each other. For classes,
        coefficients are log-odds of `output` against the mean of the other classes, and for a rate
        the logarithms of rate ratios.
        """
        terms = pd.DataFrame(self.terms.named(self.encoder))
        terms = terms.set_axis(["column", "part", "level", "spread"], axis=1)
        others = np.delete(self.slopes, output, axis=1)
        own = self.slopes[:, output] - (others.mean(axis=1) if others.size else 0)
        terms.insert(3, "coefficient", own / terms["spread"])
        return terms


def _solve_logistic(
    model: Any, inputs: Any, y: np.ndarray, weights: np.ndarray | None, classes: list[Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Scores for a softmax over all classes; those that `y` lacks get no probability."""
    seen = np.unique(y)
    slopes, intercepts = np.zeros((inputs.shape[1], len(classes))), np.full(len(classes), -np.inf)
    intercepts[seen] = 0
    if len(seen) > 1:
        model.fit(inputs, y, weights)
        scored = seen[-len(model.coef_) :]  # of two classes, only the second has coefficients
        slopes[:, scored], intercepts[scored] = model.coef_.T, model.intercept_
    return slopes, intercepts


def _link(inputs: Any, slopes: np.ndarray, intercepts: np.ndarray, is_rate: bool) -> np.ndarray:
    scores = inputs @ slopes + intercepts
    if is_rate:
        return np.exp(scores.clip(-_LARGEST_LOG, _LARGEST_LOG))
    return scores if len(intercepts) == 1 else scipy.special.softmax(scores, axis=1)


def _valid_loss(problem: Problem, outputs: np.ndarray) -> float:
    y, weights = problem.y[problem.split.valid], problem.weights_of(problem.split.valid)
    losses = row_losses(y, outputs)
    if problem.target.exposure:
        losses = outputs[:, 0] - y * np.log(outputs[:, 0])
    return float(losses.sum() if weights is None else losses @ weights)
