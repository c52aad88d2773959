import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import d2_tweedie_score, r2_score

from tabnet_core.features.table import spec_for
from tabnet_core.runs.spec import problem_of
from tests.data.test_defaults import plain, review, useful


def problem(reviewed):
    return problem_of(reviewed.table, spec_for(reviewed, "t.csv"))


def policies():
    rng = np.random.default_rng(0)
    table = plain(rng, 3000).assign(years=rng.uniform(0.002, 1, 3000).round(3))
    return table.assign(y=rng.poisson(table["years"] * np.exp(table["a"] / 2 - 1.5)))


def test_a_weight_is_no_input_and_weighs_the_score():
    rng = np.random.default_rng(0)
    table = useful(rng).assign(w=rng.uniform(100, 5000, 900))
    table.loc[[3, 4], "w"] = 0, np.nan
    reviewed = review(table, weight="w", use={"w": True})
    assert "is 0 or blank in 2 rows" in reviewed.findings[0].text
    made = problem(reviewed)
    assert ("w" in made.names, len(made.y), made.weights.mean()) == (False, 898, pytest.approx(1))
    test = table.iloc[made.source_rows[made.split.test]]
    guess = 100 + 10 * test[["a"]].to_numpy()
    assert made.score(guess) == pytest.approx(r2_score(test["y"], guess, sample_weight=test["w"]))


def test_with_an_exposure_a_count_is_a_rate_as_in_a_poisson_regression():
    table = policies()
    reviewed = review(table, exposure="years")
    made = problem(reviewed)
    assert (made.task, "years" in made.names, reviewed.set_aside) == ("regression", False, ())
    assert made.design.mean(made.y).estimate == pytest.approx(
        table["y"].sum() / table["years"].sum()
    )
    fitted = PoissonRegressor(alpha=0).fit(made.X[["a"]], made.y, made.weights)
    assert (fitted.coef_[0], fitted.intercept_) == pytest.approx((0.5, -1.5), abs=0.1)
    test = made.split.test
    rates = fitted.predict(made.X[["a"]].iloc[test])
    expected = d2_tweedie_score(made.y[test], rates, sample_weight=made.weights[test], power=1)
    assert made.score(rates[:, None]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"weight": "a"}, "negative or infinite in"),
        ({"weight": "side"}, "must hold numbers"),
        ({"weight": "y"}, "a column each"),
        ({"exposure": "years", "task": "classification"}, "must be a count"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(choices, words):
    assert words in review(policies()[:300], **choices).found("error")[0].text
