import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.comparison import differences
from tabnet_core.features.comparison.importances import (
    rank_moves_sentence,
    shares_of,
    shares_sentence,
)
from tabnet_core.measures.metrics import METRICS


@pytest.fixture
def problem():
    """Each row's target is its position in the table, and some rows have none."""
    y = pd.Series(np.arange(2000.0)).mask(lambda y: y % 10 == 0)
    with pytest.warns(TabNetLensWarning):
        return make_problem(pd.DataFrame({"x": np.arange(2000)}), y)


def test_disagreements_point_at_rows_of_the_users_table(problem):
    y = problem.y[problem.split.test, None]
    rows = differences.disagreements(problem, {"tabnet": y, "xgboost": 2 * y})
    assert rows["Row"].tolist() == y[:-21:-1, 0].tolist()
    assert rows["Actual"][0] == f"{y.max():,.0f}"
    assert set(rows["Closer"]) == {"TabNet"}


@pytest.mark.parametrize(
    ("ours", "theirs", "sentence"),
    [
        ([1], [5], "Both rely most on a."),
        ([1, 1], [2, 2], "Both rely most on a and b."),
        (
            [3, 1],
            [0, 0],
            "TabNet relies most on a, and XGBoost on no column. They differ most on a",
        ),
        ([3, 1, 0], [2, 1, 7], "on a, and XGBoost on c. They differ most on c: 0% of TabNet's"),
    ],
)
def test_what_each_relies_on_with_one_column_and_with_ties(ours, theirs, sentence):
    scores = pd.DataFrame({"ours": ours, "theirs": theirs}, index=list("abc")[: len(ours)])
    found = shares_sentence(shares_of(scores))
    assert found == sentence or ("differ" in sentence and sentence in found)


def test_the_column_that_moved_most_is_named():
    scores = pd.DataFrame({"this": [4, 3, 2, 1], "other": [1, 4, 3, 2]}, index=list("abcd"))
    assert rank_moves_sentence(shares_of(scores)) == (
        "The two rankings correlate -0.20. Of the leading columns, a moved most: "
        "rank 1 in this run, 4 in the other."
    )


def test_slices_find_where_one_model_fails(problem):
    city = pd.Series(["北京", "Oslo", None])[np.arange(2000) % 3]
    y = problem.y[problem.split.test, None]
    outputs = {"tabnet": y + 1, "xgboost": y + np.where(y % 3 == 1, 5, 1)}
    slices = differences.score_by_slice(problem, outputs, city, METRICS["mae"])
    assert slices.set_index("slice")["gain"].to_dict() == {"北京": 0, "Oslo": 4, "(blank)": 0}
    assert (
        differences.slice_sentence(slices) == "Clearly ahead: TabNet in 1 of the 3 slices judged."
    )


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series(np.arange(2000) / 7),
        pd.Series(np.arange(2000).clip(1500), dtype="Int64").mask(lambda v: v % 9 == 0),
        pd.Series(pd.date_range("2020-01-01", periods=2000, tz="UTC")),
        pd.Series(np.arange(2000) % 50).astype(str).astype("category"),
        pd.Series([True, False, None, True] * 500, dtype="boolean"),
        pd.Series(np.full(2000, np.nan)),
    ],
)
def test_every_test_row_is_in_exactly_one_slice(problem, cells):
    y = problem.y[problem.split.test, None]
    slices = differences.score_by_slice(problem, {"tabnet": y, "xgboost": y}, cells, METRICS["r2"])
    assert slices["rows"].sum() == len(y)
    assert slices["slice"].is_unique
    assert len(slices) <= 14
