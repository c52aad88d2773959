from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from tabnet_core import TabNetLensError, compare_models
from tabnet_core.data.problem import make_problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.comparison import compute as api
from tabnet_core.features.comparison.compute.contest import (
    Recipe,
    further_splits,
    outputs_and_costs,
    play,
)
from tabnet_core.features.comparison.compute.scoreboard import USUAL, Scoreboard

QUICK = {
    "tabnet": {"n_members": 1, "max_epochs": 6},
    "xgboost": {"learning_rate": 0.3, "patience": 5},
}
RIVALS = ["tabnet", "xgboost"]


@pytest.fixture
def quick(monkeypatch):
    """Shorter training, for tests that are not about how good the models are."""
    monkeypatch.setattr(api, "Recipe", partial(Recipe, settings=QUICK))


def table(rows=300, columns=4):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


def test_random_labels_score_at_chance_for_every_model(quick):
    y = np.random.default_rng(1).choice(["no", "yes"], 600)
    with joblib.parallel_config(backend="threading", n_jobs=2):
        found = compare_models(table(600), y, folds=2, extra_models=["san"])
    assert set(found.summary.index) == {*USUAL, "average", "san"}
    assert found.summary[["auc", "accuracy"]].to_numpy() == pytest.approx(0.5, abs=0.08)
    assert found.winner is None
    assert repr(found).startswith("No clear winner")


def test_a_planted_winner_is_found(monkeypatch):
    monkeypatch.setattr(api, "Recipe", partial(Recipe, settings={"tabnet": {"preset": "fast"}}))
    # A sum of many columns suits a network; trees must build it out of steps.
    X = table(800, 12)
    found = compare_models(X, X.sum(axis=1), folds=1, metric="rmse")
    assert found.winner == "tabnet"
    assert 0 < found.interval[0] < found.difference < found.interval[1]
    rmse = found.summary["rmse"]
    assert found.difference == pytest.approx(rmse["xgboost"] - rmse["tabnet"])
    assert found.cautions[0] == "Linear model beats both TabNet and XGBoost."
    assert (found.costs.loc[RIVALS].drop(columns="device") > 0).all(axis=None)


def test_a_planted_loser_is_found_by_cross_validation(monkeypatch):
    untrained = {"n_members": 1, "max_epochs": 1, "learning_rate": 1e-7}
    monkeypatch.setattr(api, "Recipe", partial(Recipe, settings=QUICK | {"tabnet": untrained}))
    X = table()
    found = compare_models(X, X["x0"] ** 2, folds=3)
    assert (found.metric, found.winner) == ("r2", "xgboost")


@pytest.mark.parametrize("keys", ["groups", "times"])
def test_a_target_that_only_a_leak_could_give_stays_unknown(keys, quick):
    rng = np.random.default_rng(0)
    unit = rng.permutation(600) // 10
    X, y = table(60).iloc[unit], rng.normal(size=60)[unit]
    leaky = compare_models(X, y, folds=1)
    honest = compare_models(X, y, folds=2, **{keys: unit})
    assert leaky.summary.loc["xgboost", "r2"] > 0.9
    assert (honest.summary["r2"] < 0.15).all()


def test_no_model_is_fitted_on_test_rows():
    X = table().assign(city=lambda X: np.where(X["x1"] > 0, "a", "b"))
    problem = make_problem(X, X["x0"] + X["x1"])
    kept, spoilt = problem.split.test[0], problem.split.test[1:]
    other = problem.with_features(X.copy())
    other.X.iloc[spoilt] = [99.0, np.nan, -5.0, 0.0, "new"]
    object.__setattr__(other, "y", np.where(np.isin(np.arange(300), [kept, *spoilt]), 7, problem.y))
    first, second = (play(Recipe(0, QUICK).models(p), USUAL) for p in (problem, other))
    for name in USUAL:
        assert first[name].outputs[0] == pytest.approx(second[name].outputs[0])


def test_weights_act_on_every_model_alike():
    y = np.arange(400) % 10 == 0
    problem = make_problem(table(400) > 0, y, sample_weight=np.where(y, 20.0, 1.0))
    for name, entry in play(Recipe(0, QUICK).models(problem), USUAL).items():
        assert entry.outputs[:, 1].mean() > 0.35, name


def test_a_column_kept_from_tabnet_is_kept_from_its_rivals():
    X = table()
    fold = make_problem(X, X["x0"]).excluding(["x0"]).folds(2, 0)[0]
    entries = play(Recipe(0, QUICK).models(fold), USUAL)
    assert (Scoreboard.of_split(fold, *outputs_and_costs(entries)).summary()["r2"] < 0.15).all()


def test_own_estimators_get_the_users_columns_labels_and_weights(quick):
    X = table(200).assign(city=lambda X: np.where(X["x1"] > 0, "北京", "Oslo"))
    y, weights = np.where(X["x1"] + X["x0"] > 0, "yes", "no"), 1 + X["x2"].abs()
    levels, numbers = (OneHotEncoder(), ["city"]), ("passthrough", ["x0", "x1"])
    own = {
        "<mine>": make_pipeline(make_column_transformer(levels), LogisticRegression()),
        "margins": make_pipeline(make_column_transformer(numbers), LinearSVC()),
        "broken": KNeighborsClassifier(),
    }
    with pytest.warns(TabNetLensWarning) as said:
        found = compare_models(X, y, folds=1, extra_models=own, sample_weight=weights)
    assert [str(w.message)[:19] for w in said] == ["broken takes no sam", "broken is left out."]
    assert not hasattr(own["<mine>"][-1], "coef_")
    test = make_problem(X, y).split.test
    seen = np.setdiff1d(np.arange(200), test)
    own["<mine>"].fit(X.iloc[seen], y[seen], logisticregression__sample_weight=weights[seen])
    expected = log_loss(
        y[test], own["<mine>"].predict_proba(X.iloc[test]), sample_weight=weights[test]
    )
    assert found.summary.loc["<mine>", "log_loss"] == pytest.approx(expected)
    assert found.summary.loc["margins", "auc"] > 0.99
    assert "&lt;mine&gt;" in found._repr_html_()


def test_many_classes_get_a_comparison_and_a_word_on_what_was_cut(quick, monkeypatch):
    monkeypatch.setattr("tabnet_core.models.boosting._MOST_TREES", 120)
    monkeypatch.setattr("tabnet_core.models.linear._MOST_ROWS_TIMES_CLASSES", 100)
    y = np.arange(900) % 60
    with pytest.warns(TabNetLensWarning, match="Linear model is left out. With 60 classes"):
        found = compare_models(y[:, None], y, task="classification", folds=1)
    assert "linear" not in found.summary.index
    assert any("stopped early" in caution for caution in found.cautions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 0}, "whole number"),
        ({"folds": 50}, "50 folds do not fit"),
        ({"metric": "rmse"}, "not a classification metric"),
        ({"extra_models": ["other"]}, "no extra model 'other'"),
        ({"extra_models": [Ridge()]}, "its name"),
        ({"extra_models": {"mine": Ridge()}}, "not for classification"),
        ({"extra_models": {"mine": Ridge}}, "not an estimator"),
        ({"extra_models": {"linear": LinearSVC()}}, "cannot be named"),
        ({"groups": [1, 2]}, "one value a row"),
        ({"groups": range(30), "times": range(30)}, "only one"),
    ],
)
def test_bad_arguments_are_refused_before_any_training(options, message):
    with pytest.raises(TabNetLensError, match=message):
        compare_models(table(30), np.arange(30) % 2, **options)


@pytest.mark.parametrize("keys", [None, "groups", "times"])
def test_further_folds_test_no_row_twice_and_learn_from_nothing_that_leaks(keys):
    unit = np.random.default_rng(0).permutation(400) // 4
    problem = make_problem(table(400), np.arange(400) % 3, **{keys: unit} if keys else {})
    splits = [problem.split, *further_splits(problem, 0)]
    tested = np.concatenate([split.test for split in splits])
    assert len(set(tested)) == len(tested)
    assert len(tested) == 400 or (keys == "times" and len(splits) == 3)
    for split in splits:
        seen = np.concatenate([split.train, split.valid])
        assert len(set(seen) | set(split.test)) == len(seen) + len(split.test) > 200
        assert keys is None or not set(unit[seen]) & set(unit[split.test])
        assert keys != "times" or unit[seen].max() < unit[split.test].min()
