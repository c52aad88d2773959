from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor

from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import Split
from tabnet_core.models.boosting import BoostedTrees
from tabnet_core.models.forest import Forest
from tabnet_core.models.linear import LinearModel


def test_it_recovers_a_linear_rule_with_levels_and_blanks():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(9, size=600) * 1e3, "city": rng.choice(list("abc"), 600)})
    X.loc[::5, "x"] = np.nan
    y = 3e5 + X["x"].fillna(-4e3) + 2e3 * (X["city"] == "b")
    problem = make_problem(X.assign(empty=np.nan, constant=1), y, task="regression")
    assert LinearModel.fit(problem).outputs(problem.codes)[:, 0] == pytest.approx(y, abs=20)


@pytest.mark.parametrize("known", [[0, 1, 2], [0, 2], [1]])
def test_classes_missing_from_the_training_rows_get_no_probability(known):
    y = np.arange(150) % 3
    problem = make_problem(pd.DataFrame({"level": y.astype(str)}), y)
    split = problem.split
    train = split.train[np.isin(y[split.train], known)]
    problem = problem.with_split(Split(train, split.valid, split.test))
    outputs = LinearModel.fit(problem).outputs(problem.codes)
    assert outputs[:, known].sum(1) == pytest.approx(1)
    assert outputs[known].argmax(1).tolist() == known


def test_coefficients_are_by_unit_and_a_trend_goes_on():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=300), "kg": rng.uniform(0, 9, 300)}
    )
    X["city"] = rng.choice(["a", "b"], 300)
    y = 0.5 * X.index + 3 * X["kg"] + 7 * (X["city"] == "b") + 20 * (X["day"].dt.day_of_week == 6)
    problem = make_problem(X, y, times=np.arange(300))
    model, test = LinearModel.fit(problem), problem.split.test
    assert model.outputs(problem.codes[test])[:, 0] == pytest.approx(y[test], abs=0.5)
    of = model.coefficients().set_index(["column", "part", "level"])["coefficient"].to_dict()
    assert [of["day", "", ""], of["kg", "", ""]] == pytest.approx([0.5, 3], rel=0.01)
    assert of["city", "", "b"] - of["city", "", "a"] == pytest.approx(7, rel=0.01)
    assert of["day", "weekday", "6"] - of["day", "weekday", "0"] == pytest.approx(20, rel=0.01)


def test_the_forest_sees_weekdays_and_credits_their_date():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(300) * 5, "D")
    X = pd.DataFrame({"noise": np.random.default_rng(0).normal(size=300), "day": days})
    problem = make_problem(X, days.day_of_week > 4)
    forest, test = Forest.fit(problem), problem.split.test
    assert (forest.outputs(problem.codes[test]).argmax(axis=1) == problem.y[test]).all()
    assert forest.feature_importances[1] > 0.85


def test_with_an_exposure_the_rivals_find_the_rate_ratio():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"young": rng.random(12_000) < 0.5, "size": rng.normal(size=12_000)})
    years, rate = rng.uniform(0.1, 2, 12_000), 0.2 * 3.0 ** X["young"] * np.exp(0.3 * X["size"])
    problem = make_problem(X, rng.poisson(rate * years) / years, sample_weight=years)
    problem = replace(problem, target=problem.target.per("years"))
    model, train = LinearModel.fit(problem), problem.split.train
    exact = PoissonRegressor(alpha=0).fit(X.iloc[train], problem.y[train], years[train]).coef_
    size, old, young = model.coefficients()["coefficient"]
    assert [young - old, size] == pytest.approx(exact, abs=0.15)
    trees = BoostedTrees.fit(problem)
    predicted = trees.outputs(problem.codes)[:, 0]
    assert predicted.min() > 0
    assert predicted.mean() == pytest.approx(rate.mean(), rel=0.1)
    assert np.corrcoef(predicted, rate)[0, 1] > 0.8
    values, base = trees.shap_values(problem.codes[:5])
    assert values.sum(axis=1)[:, 0] + base == pytest.approx(predicted[:5], rel=1e-4)
