import warnings

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.target import Target, Threshold, as_target, decision_margins
from tabnet_core.errors import TabNetLensWarning


@pytest.mark.parametrize(
    ("counts", "meant"),
    [((30, 70), 0), ((50, 50), 1), ((152, 68, 124), 1), ((500, 90, 3), 1), ((9, 30, 4), 1)],
)
def test_the_class_meant_is_the_rarest_with_enough_rows(counts, meant):
    cells = pd.Series(np.repeat(list("abc")[: len(counts)], counts))
    assert Target.fit(cells, "classification").default_class == meant


def test_a_threshold_decides_the_class_the_error_and_who_is_least_sure():
    p, y = np.array([0.05, 0.22, 0.5]), np.array([0, 1, 0])
    outputs, plain = np.column_stack([1 - p, p]), Target.of(["no", "yes"], y)
    target = plain.with_threshold(Threshold(1, 0.2))
    assert target.predicted(outputs).tolist() == [0, 1, 1]
    assert target.errors(y, outputs).tolist() == [False, False, True]
    assert plain.errors(y, outputs).tolist() == [False, True, False]
    assert [decision_margins(t, outputs).argmin() for t in (target, plain)] == [1, 2]


@pytest.mark.parametrize("classes", [["no", "yes"], [False, True], [0, 1]])
@pytest.mark.parametrize("cells", [[1, 0], [1.0, 0.0], [True, False], ["Yes", "No"]])
def test_yes_and_no_are_read_in_any_spelling(classes, cells):
    assert Target.of(classes).encode(pd.Series(cells)).tolist() == [1, 0]
    assert Target.of(["cat", "dog"]).encode(pd.Series(cells)).tolist() == [-1, -1]


def test_mostly_zero_counts_are_judged_by_a_score_that_sees_the_rest():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(-3.4, 1.2, 3000)
    y = rng.poisson(rates).clip(max=3)
    outputs = np.column_stack([np.exp(-rates) * rates**k / [1, 1, 2, 6][k] for k in range(4)])
    assert Target.of(range(4), y).metric.score(y, outputs) > 0.75
    assert Target.of(range(4), np.arange(40) % 4).metric.key == "accuracy"


def test_a_target_in_another_order_than_the_table_is_pointed_out():
    X = pd.DataFrame({"a": [3, 1, 2]})
    with pytest.warns(TabNetLensWarning, match="same index in another order"):
        as_target(X["a"], X.sort_values("a"))
    with warnings.catch_warnings(action="error"):
        assert as_target(X["a"], X.set_axis([7, 8, 9])).tolist() == [3, 1, 2]
