"""Training against known truths."""

import random

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabnet_core import TabNetClassifier, TabNetLensError, TabNetPretrainer, TabNetRegressor

QUICK = {"n_members": 2, "max_epochs": 5, "random_state": 0}
WEIGHTS_AS_REPEATS = "repeating a row changes the batches and the held-out rows; a weight does not"


def normal_table(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        TabNetClassifier(n_members=1, n_steps=2, max_epochs=6),
        TabNetRegressor(n_members=1, n_steps=2, max_epochs=6),
        TabNetPretrainer(n_members=1, n_steps=1, max_epochs=1),
    ],
    expected_failed_checks=lambda estimator: {
        f"check_sample_weight_equivalence_on_{kind}_data": WEIGHTS_AS_REPEATS
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_150_rows_learn_with_default_settings():
    X, X_test, y, y_test = train_test_split(*load_iris(return_X_y=True), random_state=0)
    assert TabNetClassifier(random_state=0).fit(X, y).score(X_test, y_test) > 0.9


def test_masks_follow_the_columns_that_decide_each_row():
    X = normal_table(5000, 7)
    uses_first = X[:, 6] < 0
    y = np.where(uses_first, X[:, 0] * X[:, 1], X[:, 2] ** 2 + X[:, 3] ** 2 - 1.4) > 0
    model = TabNetClassifier(random_state=0, n_members=4).fit(X[:4000], y[:4000])
    assert roc_auc_score(y[4000:], model.predict_proba(X[4000:])[:, 1]) > 0.98
    top_three = np.sort(np.argsort(-model.explain(X).aggregate.to_numpy())[:, :3])
    truth = np.where(uses_first[:, None], [0, 1, 6], [2, 3, 6])
    assert (top_three == truth).all(axis=1).mean() > 0.8


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_last_batch_of_one_row(preset):
    X = normal_table(65, 3)
    model = TabNetRegressor(preset=preset, batch_size=32, **QUICK).fit(X, X[:, 0])
    assert np.isfinite(model.predict(X[:1])).all()


@pytest.mark.parametrize("how", ["class_weight", "sample_weight"])
def test_weights_act_on_the_loss(how):
    X, y = normal_table(2000, 2), np.arange(2000) % 20 == 0  # 95:5, and no signal
    plain = TabNetClassifier(**QUICK).fit(X, y)
    if how == "class_weight":
        weighted = TabNetClassifier(class_weight="balanced", **QUICK).fit(X, y)
    else:
        weighted = TabNetClassifier(**QUICK).fit(X, y, sample_weight=np.where(y, 19, 1))
    assert plain.predict_proba(X)[:, 1].mean() == pytest.approx(0.05, abs=0.04)
    assert weighted.predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.12)


def test_refitting_starts_afresh():
    X, y = normal_table(300, 8), np.random.default_rng(1).integers(0, 2, 300)
    model = TabNetClassifier(**QUICK)
    scores = [model.fit(X[a], y[a]).score(X[b], y[b]) for a, b in KFold(5).split(X)]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.1)
    fresh = TabNetClassifier(**QUICK).fit(X[:240], y[:240])
    np.testing.assert_array_equal(model.predict_proba(X), fresh.predict_proba(X))


@pytest.mark.parametrize("seed", [0, None])
def test_a_seed_repeats_and_global_random_state_is_untouched(seed):
    def states():
        numpy_state = np.random.get_state()  # noqa: NPY002
        return random.getstate(), str(numpy_state), torch.get_rng_state().tolist()

    X, before = normal_table(200, 4), states()
    first, second = (
        TabNetRegressor(**QUICK | {"random_state": seed}).fit(X, X[:, 0]).predict(X)
        for _ in range(2)
    )
    assert np.array_equal(first, second) == (seed is not None)
    assert states() == before


def test_it_stops_early_on_noise_and_keeps_its_best_epoch():
    X, y = normal_table(400, 5), normal_table(400, 1, seed=1)[:, 0]
    model = TabNetRegressor(n_members=2, max_epochs=200, patience=3, random_state=0)
    model.fit(X[:300], y[:300], eval_set=[(X[300:], y[300:])])
    assert len(model.history_) < 30
    best = model.history_.loc[model.history_["valid_loss"].idxmin()]
    assert model.score(X[300:], y[300:]) == pytest.approx(best["valid_metric"], abs=1e-4)


def test_a_callback_can_watch_the_masks_and_stop_training():
    X, seen = normal_table(200, 4), []
    model = TabNetClassifier(**QUICK)

    def watch(progress):
        seen.append((progress.epoch, progress.metric_name, model.explain(X).aggregate.shape))
        if progress.epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0] > 0, callback=watch)
    assert seen == [(1, "AUC", (200, 4)), (2, "AUC", (200, 4))]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_excluded_column_has_exactly_no_influence(preset):
    X = pd.DataFrame(normal_table(200, 3), columns=["leak", "a", "b"])
    y = X["leak"] + X["a"]
    model = TabNetRegressor(preset=preset, exclude=["leak"], **QUICK).fit(X, y)
    without = TabNetRegressor(preset=preset, **QUICK).fit(X[["a", "b"]], y)
    np.testing.assert_array_equal(model.predict(X.assign(leak=9.0)), without.predict(X))
    explanation = model.explain(X)
    assert not explanation.masks[:, :, 0].any()
    assert not explanation.priors[:, :, 0].any()
    with pytest.raises(TabNetLensError, match="exclude names 'laek'"):
        TabNetRegressor(exclude=["laek"]).fit(X, y)


def test_a_wide_table_is_screened_and_says_what_it_dropped():
    X = pd.DataFrame(normal_table(900, 150)).add_prefix("c")
    y = X["c7"] + X["c140"].abs() > 0.8
    model = TabNetClassifier(n_members=2, random_state=0).fit(X[:700], y[:700])
    assert len(model.screened_out_) > 100
    importances = pd.Series(model.feature_importances_, X.columns)
    assert set(importances.nlargest(2).index) == {"c7", "c140"}
    assert not importances[model.screened_out_].any()
    assert model.score(X[700:], y[700:]) > 0.88
