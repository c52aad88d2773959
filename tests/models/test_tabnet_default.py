"""What the default adds to one plain fit: folds, closed columns, dates, a logarithm and ranges."""

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, TabNetRegressor, load_model
from tabnet_core.data.problem import make_problem
from tabnet_core.models.registry import fit_model
from tabnet_core.models.tabnet.plan import Plan

pytestmark = pytest.mark.filterwarnings("ignore:Do not rely")  # of the years to come


def sales(rows, seed, start="2021-01-01"):
    """Skewed sales that follow the size and the weekend, beside two useless columns."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=rows),
            "day": pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
            "size": rng.uniform(-1.5, 1.5, rows),
            "shelf": rng.choice(list("abcdefgh"), rows),
        }
    )
    mean = np.exp(X["size"] + (X["day"].dt.day_of_week >= 5)).to_numpy()
    return X, mean * rng.gamma(10, 0.1, rows), mean


LATER = sales(3000, 1, start="2030-01-01")[0]


@pytest.fixture(scope="module")
def reports():
    return []


@pytest.fixture(scope="module")
def model(reports):
    return TabNetRegressor(n_members=5, random_state=0).fit(
        *sales(1500, 0)[:2], callback=reports.append
    )


def test_useless_columns_are_closed_and_have_no_influence(model):
    assert model.closed_ == ["noise", "shelf"]
    assert not model.explain(LATER).masks[:, :, [0, 3]].any()
    changed = LATER.assign(noise=9.0, shelf="a")
    np.testing.assert_array_equal(model.predict(changed), model.predict(LATER))


def test_a_future_weekend_is_known_through_the_dates_one_mask_entry(model):
    weekend = LATER["day"].dt.day_of_week >= 5
    predicted = model.predict(LATER)
    long_before = LATER.assign(day=LATER["day"] - pd.Timedelta(weeks=9 * 52))
    assert predicted[weekend].mean() / predicted[~weekend].mean() == pytest.approx(np.e, rel=0.2)
    np.testing.assert_array_equal(predicted, model.predict(long_before))  # its trend is closed
    assert model.explain(LATER).masks.shape == (2, 3000, 4)


def test_a_skewed_target_gets_a_positive_mean_that_the_steps_add_up_to(model):
    X, _, mean = sales(3000, 2)
    predicted = model.predict(X)
    assert predicted.min() > 0
    assert predicted.mean() == pytest.approx(mean.mean(), rel=0.03)
    ends = [model.explain(X[:50], member=member).predictions[-1] for member in range(5)]
    np.testing.assert_allclose(np.mean(ends, axis=0), predicted[:50], rtol=1e-4)


def test_ranges_hold_also_the_dearest_rows_and_survive_saving(model, tmp_path):
    X, y, mean = sales(3000, 2)
    low, high = model.predict_interval(X).T
    inside = (low <= y) & (y <= high)
    assert 0.87 < inside.mean() < 0.95
    assert inside[mean > np.quantile(mean, 0.9)].mean() > 0.84
    model.save(tmp_path / "model")
    opened = load_model(tmp_path / "model")
    np.testing.assert_array_equal(opened.predict_interval(X), model.predict_interval(X))
    assert opened.closed_ == model.closed_


def test_trials_and_the_kept_fit_are_reported_as_one_course(model, reports):
    history = pd.DataFrame(reports)
    pd.testing.assert_frame_equal(history, model.history_)
    assert history["epoch"].tolist() == list(range(1, len(history) + 1))
    assert history["fraction"].is_monotonic_increasing
    assert (history["trial"].iloc[0], history["trial"].iloc[-1]) == (1, 0)
    assert (history["fraction"] == 1).tolist() == [False] * (len(history) - 1) + [True]


def test_max_epochs_bounds_the_whole_fit_and_a_tiny_table_has_no_ranges():
    X, y, _ = sales(200, 0)
    short = TabNetRegressor(n_members=5, max_epochs=2).fit(X, y)
    assert (len(short.history_), short.closed_) == (2, [])
    with pytest.raises(TabNetLensError, match=r"no ranges.*Refit"):
        TabNetRegressor(n_members=1, max_epochs=1).fit(X[:20], y[:20]).predict_interval(X[:20])


def test_out_of_fold_rows_cannot_be_memorised_and_validation_rows_never_train():
    rng = np.random.default_rng(0)
    problem = make_problem(rng.normal(size=(200, 6)), rng.normal(size=200))
    train = problem.split.train
    plan = Plan.of(problem, {"preset": "default"}, None, 0)
    assert plan.training.positions.tolist() == train.tolist()
    model = fit_model("tabnet", problem, n_members=5, max_epochs=1, batch_size=4)
    own_rows = model.outputs(problem.codes[train])[:, 0]
    assert np.corrcoef(own_rows, problem.y[train])[0, 1] > 0.3
    # Noise cannot be predicted, so honest errors are no smaller than those of its median.
    guessing = np.abs(problem.y[train] - np.median(problem.y[train])).mean()
    assert model.ranges.rows == len(train)
    assert np.mean(model.ranges.errors) > 0.99 * guessing
    assert np.abs(own_rows - problem.y[train]).mean() < 0.97 * guessing


def test_a_screened_table_takes_its_ranges_from_rows_that_screening_never_saw():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 110)), rng.normal(size=200)
    model = TabNetRegressor(n_members=5, max_epochs=1, random_state=0).fit(X, y).model_
    assert model.ranges.rows == 30


@pytest.mark.parametrize("kind", ["group", "time"])
def test_folds_keep_groups_whole_and_times_in_order(kind):
    X, y, _ = sales(600, 0)
    keys = np.random.default_rng(0).integers(0, 40, 600)
    problem = make_problem(X, y, **{f"{kind}s": keys})

    plan = Plan.of(problem, {"preset": "default"}, None, 0)

    by_key = pd.Series(plan.folds).groupby(keys[plan.training.positions])
    assert by_key.nunique().max() == 1
    assert sorted(set(plan.folds)) == [0, 1, 2, 3, 4]
    assert by_key.first().is_monotonic_increasing == (kind == "time")


def test_the_curve_that_rivals_are_set_beside_leaves_out_the_trial_fits(model):
    kept = model.history_["trial"] == 0
    assert not kept.all()
    assert model.model_.curve()["seconds"].tolist() == model.history_["seconds"][kept].tolist()
