"""Awkward tables with a known truth, on which the default must keep up with a linear model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import BayesianRidge, PoissonRegressor, RidgeCV

from tabnet_core import TabNetLensError, TabNetLensWarning, TabNetRegressor, load_model
from tabnet_core.data.problem import make_problem
from tabnet_core.models.cautions import find_cautions
from tabnet_core.models.inputs import problem_of_fit
from tabnet_core.models.registry import fit_model
from tabnet_core.models.shrinkage import level_effects, ridge_slopes
from tabnet_core.models.tabnet.future import _TRENDS, Series
from tabnet_core.models.tabnet.plan import Plan

BRIEF = {"n_members": 5, "max_epochs": 25, "random_state": 0}


def plain(rows):
    """The best possible R² is .89."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    return rng, X, 100 + 10 * X["a"] + 5 * X["b"] + rng.normal(0, 4, rows)


@pytest.mark.parametrize("shape", [(300, 40), (60, 200)])
def test_ridge_slopes_are_those_of_a_bayesian_ridge(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = 5 + X @ rng.normal(size=shape[1]) + rng.normal(0, 6, len(X))
    ours, theirs = ridge_slopes(X, y[:, None], np.ones(len(X)))[:, 0], BayesianRidge().fit(X, y)
    assert np.linalg.norm(ours - theirs.coef_) < 0.15 * np.linalg.norm(theirs.coef_)


def test_a_mistyped_target_does_not_drag_the_fit():
    _, X, y = plain(900)
    with pytest.warns(TabNetLensWarning, match="10,?450"):
        model = TabNetRegressor(**BRIEF).fit(X[:400], y[:400].mask(y.index[:400] == 7, 10_450))
    assert model.score(X[400:], y[400:]) > 0.83


def test_a_signal_that_is_spread_thinly_is_not_screened_away():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 101))
    y = X[:, :60].sum(axis=1) + rng.normal(0, 2.5, 1000)
    model = TabNetRegressor(**BRIEF | {"max_epochs": 40}).fit(X[:500], y[:500])
    assert model.screened_out_ == []
    new = pd.DataFrame(X[500:])
    assert find_cautions(model.model_, new, model.encoder_.transform(new)).marked.mean() < 0.02
    ridge = RidgeCV().fit(X[:500], y[:500]).score(X[500:], y[500:])
    assert model.score(X[500:], y[500:]) > ridge - 0.05


def test_an_interaction_among_many_useless_columns_is_screened_for():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 101))
    plan = Plan.of(make_problem(X, X[:, 3] * (X[:, 70] + 0.2)), {"preset": "default"}, None, 0)
    assert {3, 70} <= set(plan.features.columns)
    assert (len(plan.features.columns), plan.is_straight) == (16, False)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_validation_rows_do_not_decide_the_screening_and_none_is_lost_without_it(seed):
    rng = np.random.default_rng(seed)
    X, noise = rng.normal(size=(160, 200)), rng.normal(size=160)

    def plan(y):
        given = dict.fromkeys(["sample_weight", "eval_set", "class_weight", "exclude"])
        problem = problem_of_fit(None, pd.DataFrame(X), y, "regression", seed=seed, **given)
        return Plan.of(problem, {"preset": "default"}, None, 0)

    spread, sparse = plan(X.sum(axis=1) + 3 * noise), plan(X[:, :3].sum(axis=1) + noise)
    assert (len(spread.features.columns), len(spread.training)) == (200, 160)
    assert (sparse.features.columns[:3], len(sparse.features.columns)) == ([0, 1, 2], 16)
    assert len(sparse.validation) == 24


def test_a_wide_table_with_no_rows_to_hold_out_fits_and_promises_no_range():
    X = np.random.default_rng(0).normal(size=(160, 150))
    model = TabNetRegressor(random_state=0, max_epochs=30).fit(X[:60], X[:60, 7])
    assert model.screened_out_
    assert model.score(X[60:], X[60:, 7]) > 0.5
    with pytest.raises(TabNetLensError, match="100 rows or more"):
        model.predict_interval(X[60:])


def test_levels_seen_two_or_three_times_count_and_survive_saving(tmp_path):
    rng, X, y = plain(1600)
    shop = rng.integers(0, 400, 1600)
    X, y = X.assign(shop=[f"shop {i}" for i in shop]), y + rng.normal(0, 15, 400)[shop]
    model = TabNetRegressor(**BRIEF | {"max_epochs": 10}).fit(X[:1100], y[:1100])
    assert model.score(X[1100:], y[1100:]) > 0.8  # .35 without the shops
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load_model(tmp_path / "model").predict(X), model.predict(X))


def test_thin_levels_of_noise_get_no_effects_and_a_lone_row_only_a_grade():
    rng = np.random.default_rng(0)
    shop, noise = rng.integers(0, 400, 800), rng.normal(size=800)
    lone = np.flatnonzero(np.bincount(shop) == 1)

    def effects(y):
        return level_effects(shop[:, None] * 1.0, y[:, None], np.ones(800), [0], np.arange(800) % 5)

    assert effects(noise) == []
    (found,) = effects(noise + rng.normal(0, 3, 400)[shop])
    assert len({found.values[level] for level in lone}) <= 11 < len(lone) / 5


def test_a_steady_trend_goes_on_and_its_knots_are_no_rows_time():
    _, X, y = plain(700)
    X["day"], y = pd.date_range("2021-01-01", periods=700), y + 0.15 * X.index
    model = TabNetRegressor(**BRIEF).fit(X[:550], y[:550])
    assert model.score(X[550:], y[550:]) > 0.8
    assert model.features_.axes[3].knots[-1] % 10 == 0


@pytest.mark.parametrize("pace", [0.5, -0.5])
def test_a_target_follows_a_drifting_column_out_of_its_range_only_if_it_has_before(pace):
    rng, X, y = plain(700)
    X["day"] = pd.date_range("2021-01-01", periods=700)
    X["cost"] = 600 + rng.normal(pace, 4, 700).cumsum()
    later, follows = slice(550, None), y + X["cost"]
    assert (np.sign(pace) * (X["cost"][later] - X["cost"][:550].quantile(0.5 + pace)) > 0).any()
    model = TabNetRegressor(**BRIEF).fit(X[:550], follows[:550])
    with pytest.warns(TabNetLensWarning, match="the training range"):
        assert model.score(X[later], follows[later]) > 0.85
    assert Plan.of(make_problem(X, y), {"preset": "default"}, None, 0).future is None


def test_a_random_walk_is_seldom_carried_on_and_a_rise_that_has_ended_never():
    rng, days = np.random.default_rng(0), np.arange(600.0)

    def is_trend(level):
        series = Series(days, 100 + level + rng.normal(0, 4, 600), np.ones(600), is_log=False)
        return series.best_rule(days < 500, is_date=True) in _TRENDS

    assert sum(is_trend(rng.normal(0, 2, 600).cumsum()) for _ in range(30)) <= 4
    assert not any(is_trend(0.3 * np.minimum(days, end)) for end in range(100, 400, 50))
    assert all(is_trend(slope * days) for slope in (-0.1, 0.05, 1))


def test_a_short_and_noisy_rise_goes_on_unless_it_has_ended():
    rng, months = np.random.default_rng(0), np.arange(100.0)

    def trends(level):
        found = [100 + level + rng.normal(0, 4, 100) for _ in range(40)]
        series = [Series(months, values, np.ones(100), is_log=False) for values in found]
        return sum(own.best_rule(months < 85, is_date=True) in _TRENDS for own in series)

    assert trends(0.16 * months) >= 33
    assert trends(0.16 * np.minimum(months, 60)) <= 5


def test_a_dip_in_the_last_week_is_not_carried_into_the_next_month():
    rng, X, y = plain(3000)
    X["at"] = pd.Timestamp("2023-12-01") + pd.to_timedelta(np.sort(rng.uniform(0, 62, 3000)), "D")
    is_past = X["at"].dt.year == 2023
    y -= 12 * (is_past & (X["at"].dt.day > 24))
    model = TabNetRegressor(**BRIEF | {"max_epochs": 10}).fit(X[is_past], y[is_past])
    assert model.predict(X[~is_past]).mean() == pytest.approx(y[~is_past].mean(), abs=4)


def test_with_an_exposure_it_finds_the_rates_of_a_poisson_regression():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"young": rng.random(5000) < 0.5, "size": rng.uniform(-1, 1, 5000)})
    # The young stay for less time, so their counts alone would hide their rate.
    years = rng.uniform(0.1, 2, 5000) / (1 + 2 * X["young"].to_numpy())
    claims = rng.poisson(years * 0.5 * 3.0 ** X["young"] * np.exp(0.5 * X["size"]))
    problem = make_problem(X, claims / years, sample_weight=years, task="regression")
    problem = replace(problem, target=problem.target.per("years"))
    train = problem.split.train
    poisson = PoissonRegressor(alpha=0).fit(X.iloc[train], problem.y[train], years[train])
    rates = fit_model("tabnet", problem, n_members=5).outputs(problem.codes)[:, 0]
    assert np.abs(rates / poisson.predict(X) - 1).mean() < 0.08
    assert rates @ years == pytest.approx(claims.sum(), rel=0.05)


def test_weights_give_a_number_its_weighted_mean():
    _, X, y = plain(800)
    is_heavy = X.index % 2 == 0  # no column tells which
    model = TabNetRegressor(**BRIEF).fit(X, y + 20 * is_heavy, 1 + 8 * is_heavy)
    assert (model.predict(X) - y).mean() == pytest.approx(18, abs=1.5)
