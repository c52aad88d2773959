"""One repeat: a new seed, a subsample of the training rows, fresh decoys and models of its own."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.rankings.decoys import choose_sources, column_kinds, shuffled_copies
from tabnet_core.features.rankings.design import Design
from tabnet_core.features.rankings.first_pass import apply_method
from tabnet_core.features.rankings.method import RepeatModels
from tabnet_core.features.rankings.registry import find_methods
from tabnet_core.measures.thinning import commonest_classes, thinned
from tabnet_core.models.fitted import Models
from tabnet_core.parallel import Tick, fan_out

DEFAULT_REPEATS = 5
_SHARE_OF_ROWS, _MOST_ROWS, _MOST_HELD_OUT = 0.8, 8_000, 3_000


def rows_a_repeat(training_rows: int) -> int:
    return min(round(_SHARE_OF_ROWS * training_rows), _MOST_ROWS)


def run_repeats(
    shown: Models,
    design: Design,
    keys: list[str],
    repeats: range,
    progress: Callable[[float, str], object],
) -> Iterator[pd.DataFrame]:
    """Each of these repeats of the methods with these keys, as it finishes."""
    unfitted = Models(shown.problem, seed=shown.seed, settings=shown.settings)
    work = partial(run_repeat, unfitted, design, keys, repeats.stop)
    done = repeats.start

    def tick(share: float = 0.0) -> None:
        progress((done + share) / repeats.stop, f"Repeat {done + 1} of {repeats.stop}")

    tick()
    for result in fan_out(work, repeats, tick):
        yield result
        done += 1


def run_repeat(
    shown: Models, design: Design, keys: list[str], repeats: int, repeat: int, tick: Tick
) -> pd.DataFrame:
    """Score the columns and some decoys. Of `shown`, only the problem and settings are used.

    The result has a row for each column, in the table's order, then one for each decoy. It holds
    `repeat`, `is_decoy`, `kind` and each method's scores, which are NaN where the method failed.
    """
    whole, rng = shown.problem, np.random.default_rng([shown.seed, repeat])
    kept = replace(whole.split, train=design.subsample(whole.split.train, _SHARE_OF_ROWS, rng))
    pool = commonest_classes(whole.with_split(kept))
    rows = rows_a_repeat(len(whole.split.train))
    sample = thinned(pool, train=rows, held_out=_MOST_HELD_OUT, rng=rng)
    own_design = design.take(np.searchsorted(whole.source_rows, sample.source_rows))
    kinds = column_kinds(whole, design)
    sources = choose_sources(kinds, repeat, repeats, shown.seed)
    table = pd.concat([sample.X, shuffled_copies(sample, own_design, sources, rng)], axis=1)
    # Trees break ties by position, so decoys must not always come last.
    order = rng.permutation(table.shape[1])
    problem = sample.with_features(table.iloc[:, order])
    models = RepeatModels(problem, seed=int(rng.integers(2**31)), settings=_quick(shown.settings))

    scores = {}
    for index, method in enumerate(find_methods(keys)):
        tick(index / len(keys))
        # The first pass has given the warnings already, and these would name decoys.
        with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
            outcome = apply_method(method, models)
        scores[method.key] = np.nan if isinstance(outcome, str) else outcome.scores[order.argsort()]
    is_decoy = np.arange(len(order)) >= len(kinds)
    all_kinds = np.concatenate([kinds, kinds[sources]])
    return pd.DataFrame({"repeat": repeat, "is_decoy": is_decoy, "kind": all_kinds, **scores})


def _quick(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """A repeat needs a sound order of columns, not the last digit of the score."""
    tabnet = dict(settings.get("tabnet", {}))
    if tabnet.get("preset") != "paper":
        tabnet["preset"] = "fast"
    xgboost = {"variant": "codes", "learning_rate": 0.15, "patience": 15}
    return {**settings, "tabnet": tabnet, "xgboost": xgboost}
