"""Models whose rule is written out here, so that the nearest change is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.one_row.counterfactuals import counterfactuals

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "income": rng.permutation(1000) * 100,
        "age": rng.integers(18, 80, 1000),
        "home": pd.Categorical(rng.choice(["rent", "own", "北京"], 1000, p=[0.6, 0.3, 0.1])),
        "since": pd.date_range("2020-01-01", periods=1000, tz="UTC"),
        "opened": pd.Timestamp("2019-01-01"),
        "note": np.where(rng.random(1000) < 0.2, np.nan, rng.normal(size=1000)),
    }
)
ROW = X.iloc[[0]].assign(income=20_000, age=30, home="rent", note=np.nan)


class Rule:
    def __init__(self, predict):
        self.predict = lambda rows: np.asarray(predict(rows))


class Lender(Rule):
    classes_ = np.array(["approved", "refused"])

    def __init__(self, approves):
        super().__init__(lambda rows: np.where(approves(rows), *self.classes_))


class Scorecard:
    """Approves above 50,000, or an owner above 35,000, or anyone older than 60."""

    classes_ = Lender.classes_

    def predict_proba(self, rows):
        means = (rows["income"] + 15_000 * (rows["home"] == "own") - 50_050) / 10_000
        chance = expit(np.maximum(means, (rows["age"] - 60.5) / 5))
        return np.c_[chance, 1 - chance]


def changes(found, row=ROW):
    own = row.iloc[0]
    return [
        {name: cell for name, cell in each.items() if cell != own[name] and not pd.isna(cell)}
        for each in found.to_dict("records")
    ]


def test_the_nearest_changes_are_found_in_order_with_the_tables_types():
    found = counterfactuals(Scorecard(), ROW, X, to="approved")
    assert changes(found) == [{"income": 50_100}, {"age": 61}]
    assert found.dtypes.equals(X.dtypes) and found["note"].isna().all()
    assert changes(counterfactuals(Scorecard(), ROW.iloc[0], X, fixed="income")) == [{"age": 61}]


def test_columns_that_only_count_together_are_found_without_probabilities():
    def approves(rows):
        return (rows["home"] == "own") & (rows["age"] >= 50) & (rows["since"] >= X["since"][700])

    found = counterfactuals(Lender(approves), ROW, X, to="approved")
    assert changes(found) == [{"age": 50, "home": "own", "since": X["since"][700]}]


def test_a_goal_beyond_every_row_is_reached_by_many_changes():
    flags = pd.DataFrame(np.eye(14, dtype=int))
    found = counterfactuals(Rule(lambda rows: rows.sum(axis=1)), flags.head(1), flags, to=12)
    assert len(found) and (found.sum(axis=1) == 12).all()


@pytest.mark.parametrize("fixed", [["age", "income"], list(X)])
def test_it_says_when_there_is_none(fixed):
    with pytest.warns(TabNetLensWarning, match="No change was found"):
        found = counterfactuals(Scorecard(), ROW, X, to="approved", fixed=fixed)
    assert found.empty and list(found) == list(X)


def test_a_row_that_is_there_already_comes_back_unchanged():
    with pytest.warns(TabNetLensWarning, match="already"):
        assert changes(counterfactuals(Scorecard(), ROW, X, to="refused")) == [{}]


def test_a_lower_threshold_takes_a_smaller_change():
    found = counterfactuals(Scorecard(), ROW, X, to="approved", threshold=expit(-1), count=1)
    assert changes(found) == [{"income": 40_100}]


@pytest.mark.parametrize(
    ("to", "income"), [(70_000, 35_000), (10_000, 5_000), ((90_100, 90_300), 45_100)]
)
def test_a_value_is_reached_from_either_side(to, income):
    found = counterfactuals(Rule(lambda rows: 2 * rows["income"]), ROW, X, to=to)
    assert changes(found)[0] == {"income": income}


def test_a_blank_may_be_filled_and_a_whole_column_may_hold_one():
    row = ROW.assign(age=None)
    found = counterfactuals(Lender(lambda rows: rows["note"] > 1), row, X, count=1)
    assert found["note"][0] in X["note"][X["note"] > 1].tolist() and found["age"].isna().all()


@pytest.mark.parametrize(("classes", "columns"), [(2, 6), (4, 6), (2, 150)])
def test_every_answer_from_arrays_holds_under_the_models_own_predict(classes, columns):
    rng = np.random.default_rng(classes)
    table = rng.integers(-5, 6, (300, columns))
    y = (table[:, -4:] @ rng.normal(size=(4, classes))).argmax(axis=1)
    model = LogisticRegression(C=0.01)
    model = (FixedThresholdClassifier(model, threshold=0.7) if classes == 2 else model).fit(
        table, y
    )
    for row in table[:3]:
        to = (model.predict(row[None])[0] + 1) % classes
        found = counterfactuals(model, row, table, to=to, fixed=[0]).to_numpy()
        assert len(found) and (model.predict(found) == to).all() and (found[:, 0] == row[0]).all()
        assert (
            np.isin(found, table).all() and np.diff((found != row).sum(axis=1)).min(initial=0) == 0
        )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"to": "maybe"}, "no class 'maybe'"),
        ({"fixed": ["height"]}, "no column 'height'"),
        ({"row": X.head(2)}, "one row"),
        ({"row": ROW.drop(columns="age")}, "lacks 'age'"),
        ({"X": X.head(0)}, "X is empty"),
        ({"count": 0}, "count=0"),
        ({"threshold": 0.2}, "name its class"),
        ({"model": Rule(lambda rows: rows["age"]), "to": "high"}, "a value to reach"),
        ({"model": Rule(lambda rows: rows["age"])}, "a value to reach"),
    ],
)
def test_bad_arguments_are_refused_by_name(change, words):
    with pytest.raises(TabNetLensError, match=words):
        counterfactuals(**{"model": Scorecard(), "row": ROW, "X": X} | change)
