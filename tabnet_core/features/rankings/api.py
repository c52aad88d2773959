"""`rank_features`: every ranking method on one table, in one call."""

import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from tabnet_core.data.encoding import as_frame
from tabnet_core.data.problem import make_problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.first_pass import FirstPass
from tabnet_core.features.rankings.registry import find_methods
from tabnet_core.features.rankings.repeats import run_repeat
from tabnet_core.features.rankings.result import FeatureRanking
from tabnet_core.features.rankings.sentences import cautions
from tabnet_core.models.arguments import check_whole, seed_from
from tabnet_core.models.fitted import Models


def rank_features(
    X: Any,
    y: Any,
    *,
    methods: Iterable[str] | None = None,
    repeats: int = 1,
    task: str = "auto",
    random_state: int | None = 0,
) -> FeatureRanking:
    """Rank the columns of `X` by how much they matter for `y`.

    Rows are split 70/15/15. Scores come from the training rows (permutation's from the validation
    rows), and the test rows only check that each model has learned.

    Args:
        X: A DataFrame as it comes, with text, dates and blanks, or a 2-d array.
        y: The target. Rows where it is blank are left out.
        methods: Keys such as "tabnet" or "relieff"; all that apply by default.
        repeats: Above 1, rank that many more times, on subsamples with decoy columns, to give
            rank ranges and the noise floor. 5 is a good number. Repeats go through joblib, so
            `joblib.parallel_config` can spread them.
        task: "auto", "classification" or "regression".
        random_state: Decides the split, the samples and the models.
    """
    chosen = find_methods(methods)
    repeats, seed = check_whole("repeats", repeats, least=1), seed_from(random_state)
    frame = as_frame(X)
    models = Models(make_problem(frame, y, task=task, seed=seed), seed=seed)

    first = FirstPass()
    for method in chosen:
        first.add(method, models)
        expected = methods is None and not method.applies_to(models.problem)
        if method.key in first.skipped and not expected:
            _warn(f"{method.key} gave no ranking. {first.skipped[method.key]}")
    first.require_a_ranking()

    repeated = None
    if repeats > 1:
        working = find_methods(first.rankings)
        unfitted = Models(models.problem, seed=seed)
        jobs = (delayed(run_repeat)(unfitted, working, index, repeats) for index in range(repeats))
        repeated = pd.concat(Parallel()(jobs), ignore_index=True)
    findings = Findings(models.problem, first, repeated, repeats)
    for caution in cautions(findings):
        _warn(caution)
    return FeatureRanking(findings, frame.columns, seed)


def _warn(message: str) -> None:
    warnings.warn(message, TabNetLensWarning, stacklevel=3)
