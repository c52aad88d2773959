"""`weak_segments` against errors planted on real columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tabnet_core import weak_segments
from tabnet_core.data.samples import SAMPLES
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tests.formulas import Chance, Formula

NEVER = Chance(lambda X: np.full(len(X), 0.1))
AGE = Formula(lambda X: X.age - 40)
PRICE = Formula(lambda X: np.exp(X.age / 12))


@pytest.fixture(scope="module")
def X():
    columns = ["age", "workclass", "education", "sex", "hours-per-week", "capital-gain"]
    return SAMPLES["adult"].load().head(3000)[columns]


def cases(X, factor, seed):
    rng = np.random.default_rng(seed)
    noise = factor * rng.normal(size=len(X))
    return {
        "classes": (NEVER, np.where(rng.random(len(X)) < 0.12 * factor, "yes", "no")),
        "numbers": (AGE, AGE.predict(X) + noise),
        "prices": (PRICE, PRICE.predict(X) * (1 + 0.05 * noise)),
    }


@pytest.mark.parametrize("kind", ["classes", "numbers", "prices"])
def test_a_planted_segment_comes_first_and_alone(X, kind):
    planted = ((X.sex == "Female") & (X["hours-per-week"] <= 35)).to_numpy()
    model, y = cases(X, np.where(planted, 5, 1), 0)[kind]
    found = weak_segments(model, X, y)
    assert found["columns"].tolist() == [["sex", "hours-per-week"]]
    first = found.iloc[0]
    assert first.rows == len(first.positions) == pytest.approx(planted.sum(), rel=0.1)
    assert planted[first.positions].mean() > 0.9
    assert first.ratio == pytest.approx(5, rel=0.25)
    assert first.elsewhere < first.low < first.error < first.high


@pytest.mark.parametrize("kind", ["classes", "numbers", "prices"])
def test_even_errors_give_nothing_however_dear_the_rows(X, kind):
    for seed in range(8):
        model, y = cases(X, 1, seed)[kind]
        found = weak_segments(model, X, y, random_state=seed)
        assert found.empty
    assert list(found.columns[:4]) == ["rule", "columns", "rows", "error"]


def test_two_segments_come_worst_first_and_may_be_blanks_or_dates(X):
    days = pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(np.arange(len(X)) // 10, "D")
    X = X.assign(day=days, score=np.where(np.arange(len(X)) % 9, X.age, np.nan))
    factor = np.where(X.score.isna(), 8, np.where(X.day >= "2020-09-01", 3, 1))
    model, y = cases(X, factor, 0)["numbers"]
    blank, late = weak_segments(model, X, y).rule
    assert blank == "score is (blank)"
    assert abs(pd.Timestamp(late.removeprefix("day ≥ ")) - pd.Timestamp("2020-09-01")).days < 9


def test_a_rule_may_limit_a_duration(X):
    X = X.assign(waited=pd.to_timedelta(np.arange(len(X)) % 600, "min"))
    model, y = cases(X, np.where(X.waited >= "8h", 5, 1), 0)["numbers"]
    first = weak_segments(model, X, y).iloc[0]
    assert first.rule.startswith("waited ≥ ") and first.rows == pytest.approx(600, rel=0.1)


def test_a_few_unlucky_groups_confirm_nothing():
    found = {"rows": 0, "groups": 0}
    for seed in range(5):
        rng, groups = np.random.default_rng(seed), np.arange(1200) // 30
        X = pd.DataFrame({"age": rng.integers(18, 80, 40)[groups]})
        y = AGE.predict(X) + rng.normal(size=40)[groups]
        found["rows"] += not weak_segments(AGE, X, y).empty
        found["groups"] += not weak_segments(AGE, X, y, groups=groups).empty
    assert found == {"rows": 5, "groups": 0}


def test_the_noise_of_a_rare_count_makes_no_segment(X):
    rate = Formula(lambda X: np.exp(X.age / 25) / 30)
    assert weak_segments(rate, X, np.random.default_rng(0).poisson(rate.predict(X))).empty


def test_one_wild_error_makes_no_segment(X):
    model, y = cases(X, 1, 0)["numbers"]
    y[X["capital-gain"].nlargest(4).index] += 1e6
    assert weak_segments(model, X, y).empty


def test_arrays_three_classes_and_blank_targets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = np.digitize(X[:, 0], [-0.5, 0.5]).astype(float)
    model = LogisticRegression().fit(X, y)
    y[X[:, 2] > 1] = rng.integers(3, size=(X[:, 2] > 1).sum())
    y[:5] = np.nan
    with pytest.warns(TabNetLensWarning, match="5 of 2,000"):
        assert weak_segments(model, X, y)["columns"][0] == ["2"]


def test_an_exact_model_and_a_tiny_table_give_nothing(X):
    assert weak_segments(PRICE, X, PRICE.predict(X).astype(np.float32)).empty
    assert weak_segments(AGE, X.head(5), np.arange(5.0)).empty


def test_refusals(X):
    with pytest.raises(TabNetLensError, match="classes are 'no', 'yes'"):
        weak_segments(NEVER, X, X.sex)
    with pytest.raises(TabNetLensError, match="one target value a row"):
        weak_segments(NEVER, X, ["no"])
    with pytest.raises(TabNetLensError, match="target of numbers"):
        weak_segments(AGE, X, X.sex)
