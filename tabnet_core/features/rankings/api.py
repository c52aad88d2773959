"""`rank_features`: every ranking method on one table, in one call."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from tabnet_core.bar import progress_bar
from tabnet_core.data.encoding import as_frame, with_dates
from tabnet_core.data.problem import make_problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.rankings.arguments import check_together, row_keys
from tabnet_core.features.rankings.design import Design
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.first_pass import FirstPass
from tabnet_core.features.rankings.needed.search import find_needs
from tabnet_core.features.rankings.registry import find_methods
from tabnet_core.features.rankings.repeats import run_repeats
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
    groups: Any = None,
    times: Any = None,
    together: Mapping[str, Iterable[Any]] | None = None,
) -> FeatureRanking:
    """Rank the columns of `X` by how much they matter for `y`.

    Rows are split 70/15/15. Scores come from the training rows (permutation's from the validation
    rows), and the test rows only check that each model has learned.

    Args:
        X: A DataFrame as it comes, with text, dates and blanks, or a 2-d array.
        y: The target. Rows where it is blank are left out.
        methods: Keys such as "tabnet" or "relieff"; all that apply by default.
        repeats: Above 1, rank that many more times, on subsamples with decoy columns, to give
            rank ranges and the noise floor, and test which columns are needed. 5 is a good number.
        task: "auto", "classification" or "regression".
        random_state: Decides the split, the samples and the models.
        groups: Each row's customer, site or the like, or the name of a column of `X`.
            A group's rows stay together in every split, shuffle and test.
        times: Each row's date or place in time, or the name of a column of `X`.
        together: Columns to test as one, as in `{"address": ["lat", "long"]}`.
    """
    chosen = find_methods(methods)
    repeats, seed = check_whole("repeats", repeats, least=1), seed_from(random_state)
    frame = with_dates(as_frame(X))
    by_group, by_time = row_keys("group", groups, frame), row_keys("time", times, frame)
    labels, frame = frame.columns, frame.set_axis(list(map(str, frame.columns)), axis=1)
    sets = check_together(together, frame.columns)
    if sets and repeats == 1:
        raise TabNetLensError("`together` is for the test of needed columns. Pass repeats=5 too.")
    kind = "group" if groups is not None else "time" if times is not None else "random"
    keys = by_time if by_group is None else by_group
    problem = make_problem(frame, y, task=task, split_kind=kind, split_keys=keys, seed=seed)
    design, models = Design(by_group, by_time).take(problem.source_rows), Models(problem, seed=seed)

    first, steps = FirstPass(), 1 if repeats == 1 else repeats + 2
    with progress_bar("Ranking") as show:
        for index, method in enumerate(chosen):
            show(index / len(chosen) / steps, method.label)
            first.add(method, models)
            expected = methods is None and not method.applies_to(problem)
            if method.key in first.skipped and not expected:
                _warn(f"{method.key} gave no ranking. {first.skipped[method.key]}")
        first.require_a_ranking()
        findings = Findings(problem, first, None, repeats)
        if repeats > 1:
            needs = find_needs(
                problem,
                design,
                order=findings.order(),
                together=sets,
                seed=seed,
                progress=lambda share: show((1 + share) / steps, "Needed columns"),
            )
            repeated = run_repeats(
                models,
                design,
                list(first.rankings),
                range(repeats),
                lambda share, message: show((2 + share * repeats) / steps, message),
            )
            findings = Findings(problem, first, pd.concat(repeated), repeats, needs)
    for caution in cautions(findings):
        _warn(f"{caution} Pass groups= or times=." if caution == findings.dependence else caution)
    return FeatureRanking(findings, labels, seed)


def _warn(message: str) -> None:
    warnings.warn(message, TabNetLensWarning, stacklevel=3)
