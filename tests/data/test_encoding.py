import datetime
import io
import json

import numpy as np
import pandas as pd
import pytest

from tabnet_core import read_table
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.problem import make_problem
from tabnet_core.data.target import infer_task
from tabnet_core.errors import TabNetLensWarning

TABLE = pd.DataFrame(
    {
        "number": [1.5, np.inf, -2.0],
        "text": ["b", None, "a"],
        "flag": [True, False, None],
        "day": [datetime.date(2024, 1, 3), datetime.date(2024, 1, 1), None],
        "grade": pd.Categorical([10, 9, 10]),
        "mixed": [10.0, "OK", 10],
    }
)


def test_hand_worked_codes_survive_json():
    encoder = TableEncoder.from_json(json.loads(json.dumps(TableEncoder.fit(TABLE).to_json())))
    expected = [[1.5, 1, 1, 2, 1, 0], [np.nan, np.nan, 0, 0, 0, 1], [-2, 0, np.nan, np.nan, 1, 0]]
    np.testing.assert_array_equal(encoder.transform(TABLE), expected)
    fitted = TableEncoder.fit(TABLE).columns
    first = [column.decode(column.encode(TABLE[column.name]))[0] for column in fitted]
    assert first == [1.5, "b", True, pd.Timestamp("2024-01-03"), 10, 10.0]


def test_a_level_is_the_same_as_an_integer_a_float_or_text():
    encoder = TableEncoder.fit(TABLE[["grade"]])
    for cells in ([9, 10], [9.0, 10.0], ["9", "10"]):
        assert encoder.transform(pd.DataFrame({"grade": cells})).ravel().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([0.5, 1.5, None], "classification"),
        ([1, 2, 3] * 5, "classification"),
        ([1, 2, 3, 4], "regression"),
        ([0.1, 0.2, 0.3] * 5, "regression"),
        (list(range(30)) * 5, "regression"),
    ],
)
def test_the_task_follows_the_target(values, task):
    assert infer_task(pd.Series(values)) == task


def test_a_problem_drops_blank_targets_and_balances_on_training_rows():
    y = [None, *["rare"] * 20, *["common"] * 80]
    with pytest.warns(TabNetLensWarning, match="1 of 101"):
        problem = make_problem(np.arange(101)[:, None], y, class_weight="balanced")
    assert problem.codes.ravel().tolist() == problem.source_rows.tolist() == list(range(1, 101))
    train = problem.split.train
    assert np.bincount(problem.y[train], problem.weights[train]) == pytest.approx([35, 35])


def test_a_model_that_learned_units_as_levels_still_knows_them_from_read_table():
    """Releases before units were read gave such a column as text."""
    levels = ["1248 CC", "998 CC", "2494 CC"]
    encoder = TableEncoder.fit(pd.DataFrame({"engine": levels}))
    new = read_table(io.BytesIO(b"id,engine\na,998 CC\nb,1248 CC\nc,5 CC\n"))
    assert new["engine"].tolist() == [998, 1248, 5]
    known = encoder["engine"].decode(encoder.transform(new)[:, 0])
    assert known.fillna("unseen").tolist() == ["998 CC", "1248 CC", "unseen"]
