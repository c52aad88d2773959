"""Decoys: shuffled copies of real columns, which show what a method gives to pure noise.

Methods favour some kinds of column whatever the target, so a column is only ever set against decoys
of its own kind: the same type, a similar number of levels, as lopsided, and as alike
within groups or over time.
"""

from math import ceil

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.design import Design

CONSTANT = -1  # the kind of a column with one value, which needs no decoy

_LEVEL_EDGES = (3, 12, 60, 300)
_LOPSIDED_SHARE = 0.9
_ROWS_FOR_BANDS = 50_000
# Over all repeats: the decoys that each kind gets at least, and that the table gets at least.
_FEWEST_OF_A_KIND, _FEWEST_IN_ALL = 15, 50
# In one repeat. More would hide real columns from the methods that suffer from useless ones.
_DECOYS_A_COLUMN, _MOST_DECOYS = 0.5, 500


def count_levels(problem: Problem) -> pd.DataFrame:
    """For each column's training rows: its `levels`, with blank as one, and the `top_share`."""
    train = problem.codes[problem.split.train]
    counts = [np.unique(column, return_counts=True)[1] for column in train.T]
    return pd.DataFrame(
        {"levels": [len(c) for c in counts], "top_share": [c.max() / len(train) for c in counts]},
        index=problem.names,
    )


def column_kinds(problem: Problem, design: Design) -> np.ndarray:
    """A number for each column that is equal for columns of the same kind."""
    counts = count_levels(problem)
    band = np.searchsorted(_LEVEL_EDGES, counts["levels"])
    lopsided = counts["top_share"].to_numpy() > _LOPSIDED_SHARE
    rows = problem.split.train[:_ROWS_FOR_BANDS]
    alike = 0 if design.is_independent else design.take(rows).bands(problem.codes[rows])
    kinds = 20 * alike + 4 * band + 2 * lopsided + problem.encoder.is_category
    return np.where(counts["levels"] > 1, kinds, CONSTANT)


def choose_sources(kinds: np.ndarray, repeat: int, repeats: int, seed: int) -> np.ndarray:
    """The columns that this repeat copies. Over the repeats, those of a kind take turns."""
    varying = int((kinds != CONSTANT).sum())
    total = min(max(varying * _DECOYS_A_COLUMN, _FEWEST_IN_ALL / repeats), _MOST_DECOYS)
    rng = np.random.default_rng(seed)
    sources = [np.empty(0, dtype=int)]
    for kind in np.setdiff1d(kinds, CONSTANT):
        members = rng.permutation(np.flatnonzero(kinds == kind))
        count = ceil(max(total * len(members) / varying, _FEWEST_OF_A_KIND / repeats))
        sources.append(members[(repeat * count + np.arange(count)) % len(members)])
    return np.concatenate(sources)


def shuffled_copies(
    problem: Problem, design: Design, sources: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """One decoy a source, under a name of its own. Cells stay in their part of the split."""
    prefix = "decoy "
    while any(name.startswith(prefix) for name in problem.names):
        prefix = f"_{prefix}"
    copies, distinct = {}, np.unique(sources)
    codes = problem.with_features(problem.X.iloc[:, distinct]).codes  # not of a whole wide table
    for number, source in enumerate(sources):
        order = np.arange(len(problem.y))
        for part in (problem.split.train, problem.split.valid, problem.split.test):
            own = codes[part, distinct.searchsorted(source)]
            order[part] = part[design.take(part).shuffle(own, problem.y[part], rng)]
        copies[f"{prefix}{number}"] = problem.X.iloc[:, source].array.take(order)
    return pd.DataFrame(copies, index=problem.X.index)
