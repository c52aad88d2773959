"""Smaller problems, for work that takes many fits."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split

MOST_CLASSES = 50


def thinned(problem: Problem, *, train: int, held_out: int, rng: np.random.Generator) -> Problem:
    """About `train` training rows at most, and `held_out` each of validation and test rows.

    No row changes its part of the split, and classes keep their shares and at least one row.
    """
    split = problem.split
    parts = [
        _draw(problem, rows, most, rng)
        for rows, most in ((split.train, train), (split.valid, held_out), (split.test, held_out))
    ]
    return take_rows(problem, parts)


def commonest_classes(problem: Problem, most: int = MOST_CLASSES) -> Problem:
    """The rows of that many classes, since every fit costs in proportion to their number."""
    if len(problem.classes) <= most:
        return problem
    kept = np.sort(np.argsort(-np.bincount(problem.y), kind="stable")[:most])
    parts = [rows[np.isin(problem.y[rows], kept)] for rows in vars(problem.split).values()]
    if not all(map(len, parts)):  # classes of a row or two
        return problem
    small = take_rows(problem, parts)
    return replace(small, y=kept.searchsorted(small.y), classes=[problem.classes[k] for k in kept])


def take_rows(problem: Problem, parts: list[np.ndarray]) -> Problem:
    """The problem of these training, validation and test rows."""
    rows = np.concatenate(parts)
    ends = np.cumsum([len(part) for part in parts])
    return replace(
        problem,
        X=problem.X.iloc[rows].reset_index(drop=True),
        y=problem.y[rows],
        weights=problem.weights_of(rows),
        split=Split(*np.split(np.arange(len(rows)), ends[:2])),
        source_rows=problem.source_rows[rows],
        split_keys=None if problem.split_keys is None else problem.split_keys[rows],
    )


def _draw(problem: Problem, rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    strata = problem.y[rows] if problem.is_classification else np.zeros(len(rows))
    draws = pd.Series(rng.random(len(rows))).groupby(strata)
    before = draws.rank(method="first") - 1
    return rows[(before * len(rows) < draws.transform("size") * most).to_numpy()]


def sample_rows(rows: np.ndarray, most: float, seed: int) -> np.ndarray:
    """All of `rows`, or a sorted random `most` of them."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, int(most), replace=False))
