"""Repeats with decoys, which are shuffled copies of real columns, and who beats them reliably.

Methods favour some kinds of column whatever the target, so a column is only set against decoys of
its own kind: the same type, a similar number of levels, as lopsided, and as alike within groups or
over time. Its floor is the best score of any such decoy in any repeat. The repeats share most of
their rows, so a lucky likeness to the target follows a useless column through all of them; a floor
from each repeat's own few decoys would let it pass. Against all n, it passes about once in n + 1.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.rankings.compute.likeness import with_text_scored
from tabnet_core.features.rankings.compute.scores import apply_method
from tabnet_core.features.rankings.methods import RepeatModels, all_methods, find_methods
from tabnet_core.models.registry import Models
from tabnet_core.parallel import Tick, fan_out

MATTERS, UNCLEAR, NOISE = "matters", "unclear", "noise"
CONSTANT = -1  # the kind of a column with one value, which needs no decoy
RELIABLY = 0.8  # the share of repeats in which a column must beat its floor

# How many times as far above the decoys' mean as the floor a column must be, to pass the consensus
# on the word of one family.
_WIDE_MARGIN = 2.0
_SHARE_OF_ROWS, _MOST_ROWS, _MOST_HELD_OUT = 0.8, 6_000, 1_500
_MEMBERS, _BATCH = 4, (16, 256)  # of a repeat's TabNet
_IDLE_UPDATES = 80  # before its SAN stops
_TREES_TIMES_ROWS, _TREES = 75_000, (25, 100)  # of its forest
_NETWORKS, _WIDE = ("tabnet", "san"), 100  # and the number of columns above which they screen
_SHORTLIST, _SHORTLISTED_DECOYS = 32, 3
_BRIEF_CELLS = 5_000_000  # times the outputs. Below this, processes cost more than they save
_ROWS_A_COLUMN_COSTS = 1_000  # however few it has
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


def column_kinds(problem: Problem) -> np.ndarray:
    """A number for each column that is equal for columns of the same kind."""
    counts = count_levels(problem)
    band = np.searchsorted(_LEVEL_EDGES, counts["levels"])
    lopsided = counts["top_share"].to_numpy() > _LOPSIDED_SHARE
    rows = problem.split.train[:_ROWS_FOR_BANDS]
    alike = problem.design.take(rows).bands(problem.codes[rows])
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
    problem: Problem, sources: np.ndarray, rng: np.random.Generator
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
            order[part] = part[problem.design.take(part).shuffle(own, rng)]
        copies[f"{prefix}{number}"] = problem.X.iloc[:, source].array.take(order)
    return pd.DataFrame(copies, index=problem.X.index)


def rows_a_repeat(problem: Problem) -> int:
    return min(round(_SHARE_OF_ROWS * len(problem.split.train)), _MOST_ROWS)


def run_repeats(
    shown: Models, keys: list[str], repeats: range, tick: Callable[[float], object]
) -> Iterator[pd.DataFrame]:
    """These repeats of the methods with these keys, each as it finishes.

    `tick` hears how many are done.
    """
    problem, done = with_text_scored(shown.problem), repeats.start
    unfitted = Models(problem, seed=shown.seed, settings=shown.settings)
    work = partial(run_repeat, unfitted, keys, repeats.stop)
    rows = max(rows_a_repeat(problem), _ROWS_A_COLUMN_COSTS)
    brief = rows * len(problem.names) * problem.target.width < _BRIEF_CELLS

    def report(share: float = 0.0) -> None:
        tick(done + share)

    for result in fan_out(work, repeats, report, brief=brief):
        yield result
        done += 1


def run_repeat(
    shown: Models, keys: list[str], repeats: int, repeat: int, tick: Tick
) -> pd.DataFrame:
    """Score the columns and some decoys, with new models on a subsample of the training rows.

    The result has a row for each column, in the table's order, then one for each decoy. It holds
    `repeat`, `is_decoy`, `kind` and each method's scores, which are NaN where the method failed.
    """
    whole, rng = shown.problem, np.random.default_rng([shown.seed, repeat])
    train = whole.design.subsample(whole.split.train, _SHARE_OF_ROWS, rng)
    pool = whole.with_split(replace(whole.split, train=train)).commonest_classes()
    sample = pool.thinned(train=rows_a_repeat(whole), held_out=_MOST_HELD_OUT, rng=rng)
    kinds = column_kinds(whole)
    sources = choose_sources(kinds, repeat, repeats, shown.seed)
    table = pd.concat([sample.X, shuffled_copies(sample, sources, rng)], axis=1)
    is_decoy = np.arange(table.shape[1]) >= len(kinds)
    about = {"repeat": repeat, "is_decoy": is_decoy, "kind": np.append(kinds, kinds[sources])}
    result, seed = pd.DataFrame(about, table.columns), int(rng.integers(2**31))
    settings = _quick(shown.settings, len(sample.split.train))

    def on(names: pd.Index) -> Models:
        # Trees break ties by position, so decoys must not always come last.
        problem = sample.with_features(table[rng.permutation(names)])
        return RepeatModels(problem, seed=seed, settings=settings)

    models = on(table.columns)
    methods = sorted(find_methods(keys), key=lambda method: method.model in _NETWORKS)
    for index, method in enumerate(methods):
        tick(index / len(keys))
        is_wide = len(models.problem.names) > _WIDE
        if is_wide and method.model in _NETWORKS and len(names := _shortlist(result)):
            models = on(names)
        # The first pass has given the warnings already, and these would name decoys.
        with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
            outcome = apply_method(method, models)
        result[method.key] = np.nan
        if not isinstance(outcome, str):
            scores = pd.Series(outcome.scores, models.problem.names)
            result[method.key] = scores.reindex(table.columns, fill_value=0)
    return result.reset_index(drop=True)


def _shortlist(result: pd.DataFrame) -> pd.Index:
    """What the networks see of a wide table, in place of a screening of their own.

    It is the top of each method so far, and the best decoys of those kinds, to set the floors.
    """
    scores = result.drop(columns=["repeat", "is_decoy", "kind"])
    ranked = result.loc[scores.rank(ascending=False).min(axis=1).dropna().sort_values().index]
    top = ranked.head(_SHORTLIST)
    decoys = ranked[ranked["is_decoy"] & ranked["kind"].isin(top["kind"])]
    return top.index.union(decoys.groupby("kind").head(_SHORTLISTED_DECOYS).index)


def _quick(settings: Mapping[str, Mapping[str, Any]], rows: int) -> dict[str, Mapping[str, Any]]:
    """A repeat needs a sound order of columns, not the last digit of the score."""
    tabnet = dict(settings.get("tabnet", {}))
    if tabnet.get("preset") != "paper":
        batch = int(np.clip(rows // 8, *_BATCH))
        tabnet = {"n_members": _MEMBERS, "batch_size": batch, **tabnet, "preset": "fast"}
    return {
        "tabnet": tabnet,
        "san": {**settings.get("san", {}), "patience": _IDLE_UPDATES // max(8, rows // 512)},
        "forest": {"trees": int(np.clip(_TREES_TIMES_ROWS // rows, *_TREES))},
        "xgboost": {"variant": "codes", "learning_rate": 0.2, "patience": 10, "max_bin": 32},
    }


@dataclass(frozen=True, eq=False)
class NoiseFloor:
    """Every frame is columns × methods."""

    floor: pd.DataFrame
    wins: pd.DataFrame  # the share of repeats above the floor
    wide_wins: pd.DataFrame  # the share above it by the wide margin
    repeats: int

    @classmethod
    def from_repeats(cls, repeats: pd.DataFrame, names: list[str], keys: list[str]) -> Self:
        """`repeats` joins the results of `run_repeat`. A failed repeat counts as no win."""
        real, decoys = repeats[~repeats["is_decoy"]], repeats[repeats["is_decoy"]]
        kinds = real["kind"].iloc[: len(names)]
        by_kind = decoys.groupby("kind")[keys]
        # NaN for a constant column, which has no decoys and so never wins.
        floor = by_kind.max().reindex(kinds).clip(lower=0).set_axis(names)
        centre = by_kind.mean().reindex(kinds).to_numpy()
        # Where a method gave nothing to any decoy of a kind, the other kinds show its resolution.
        reach = floor.to_numpy() - centre
        wide = centre + _WIDE_MARGIN * np.where(reach > 0, reach, decoys[keys].max().clip(lower=0))
        scores = real[keys].to_numpy().reshape(-1, len(names), len(keys))

        def share_above(limit: np.ndarray) -> pd.DataFrame:
            return pd.DataFrame((scores > limit).mean(axis=0), index=names, columns=keys)

        return cls(floor, share_above(floor.to_numpy()), share_above(wide), len(scores))

    @property
    def passes(self) -> pd.DataFrame:
        return self.wins >= RELIABLY

    def verdicts(self, counted: list[str]) -> pd.Series:
        """MATTERS when two families pass a column, or one does by the wide margin.

        No majority is asked for, since a column that acts only through an interaction is invisible
        to most methods. UNCLEAR when it is above the floor in most repeats, for two families or
        three times for one: among ten methods, one often has two wins by luck.
        """
        families = [all_methods()[key].family for key in counted]
        votes = self.passes[counted].T.groupby(families).any().sum()
        convincing = (self.wide_wins[counted] >= RELIABLY).any(axis=1)
        matters = (votes >= min(2, len(set(families)))) | convincing
        mostly, is_often = self.wins[counted] > 0.5, self.wins[counted] * self.repeats > 2.5
        possible = (mostly.T.groupby(families).any().sum() > 1) | (mostly & is_often).any(axis=1)
        return pd.Series(np.select([matters, possible], [MATTERS, UNCLEAR], NOISE), votes.index)
