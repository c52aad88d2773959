from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, softmax
from sklearn.metrics import r2_score

from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import Split
from tabnet_core.errors import TabNetLensError
from tabnet_core.models import boosting
from tabnet_core.models.boosting import BoostedTrees
from tabnet_core.models.registry import fit_model

QUICK = {"learning_rate": 0.3, "max_rounds": 60, "patience": 5}


def table(classes, rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"mass [kg]": rng.normal(size=rows), "age<30": rng.choice(list("abc"), rows)})
    X.loc[::9, "mass [kg]"] = np.nan
    signal = X["mass [kg]"].fillna(0) + (X["age<30"] == "b") + rng.normal(0, 0.5, rows)
    return X, pd.qcut(signal, classes, labels=False) if classes else signal


def test_it_matches_xgboosts_own_early_stopping():
    problem = make_problem(*table(2))
    train, valid = problem.split.train, problem.split.valid
    oracle = xgboost.XGBClassifier(
        n_estimators=2000, learning_rate=0.05, early_stopping_rounds=50, subsample=0.8,
        enable_categorical=True, feature_types=["q", "c"], random_state=3,
    )  # fmt: skip
    held_out = [(problem.codes[valid], problem.y[valid])]
    oracle.fit(problem.codes[train], problem.y[train], eval_set=held_out, verbose=False)
    ours = BoostedTrees.fit(problem, 3, variant="native")
    assert ours.boosters[0].trees.num_boosted_rounds() == oracle.best_iteration + 1
    assert ours.outputs(problem.codes) == pytest.approx(oracle.predict_proba(problem.codes), 1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_shap_values_add_up_and_survive_saving(classes, tmp_path):
    problem = make_problem(*table(classes))
    fitted = BoostedTrees.fit(problem, **QUICK)
    fitted.save(tmp_path / "model")
    model = BoostedTrees.load(tmp_path / "model")
    values, base = model.shap_values(problem.codes)
    link = {0: lambda v: v, 2: expit, 3: lambda v: softmax(v, axis=1)}[classes]
    assert values.shape == (300, 2, classes or 1)
    assert link(values.sum(1) + base) == pytest.approx(fitted.outputs(problem.codes), abs=1e-4)
    assert model.history.equals(fitted.history)


def scored(model, problem):
    test = problem.split.test
    return r2_score(problem.y[test], model.outputs(problem.codes[test]))


def test_a_useless_column_of_many_levels_does_not_sink_it():
    X, y = table(0, 1200)
    noisy = X.assign(code=np.random.default_rng(1).integers(400, size=1200).astype(str))
    clean, problem = make_problem(X, y), make_problem(noisy, y)
    chosen, native = (BoostedTrees.fit(problem, variant=v, **QUICK) for v in (None, "native"))
    expected = scored(BoostedTrees.fit(clean, **QUICK), clean)
    assert scored(native, problem) < expected - 0.05 < scored(chosen, problem)
    assert "integer codes" in chosen.note


@pytest.mark.parametrize("variant", ["means", "log", None])
def test_added_inputs_fold_back_into_the_users_columns(variant, tmp_path):
    rng = np.random.default_rng(0)
    shop, days = rng.integers(40, size=900), pd.date_range("2022", periods=900)
    X = pd.DataFrame({"day": days, "noise": rng.normal(size=900), "shop": shop.astype(str)})
    problem = make_problem(X, np.exp((days.day_of_week > 4) + rng.normal(0, 0.4, 40)[shop]))
    BoostedTrees.fit(problem, variant=variant, **QUICK).save(tmp_path / "model")
    model = BoostedTrees.load(tmp_path / "model")
    values, base = model.shap_values(problem.codes)
    assert scored(model, problem) > 0.7
    assert values.sum(1) + base == pytest.approx(model.outputs(problem.codes), abs=1e-3)
    day, noise, shop = np.abs(values).mean(axis=(0, 2))
    assert min(day, shop) > 5 * noise


def test_a_large_table_chooses_on_a_sample_and_learns_from_all(monkeypatch):
    problem = make_problem(*table(0))
    for name, value in {"_MOST_WORK": 100, "_SAMPLE_WORK": 50, "_FEWEST_SAMPLE_ROWS": 50}.items():
        monkeypatch.setattr(f"tabnet_core.models.boosting.{name}", value)
    model = BoostedTrees.fit(problem, **QUICK)
    alone = BoostedTrees.fit(problem, variant=model.boosters[0].variant, **QUICK)
    np.testing.assert_array_equal(model.outputs(problem.codes), alone.outputs(problem.codes))


@pytest.mark.parametrize("name", ["catboost", "lightgbm"])
def test_the_other_boosters_learn_and_can_be_stopped(name):
    pytest.importorskip(name)
    numbers, classes = make_problem(*table(0)), make_problem(*table(3))
    assert scored(fit_model(name, numbers), numbers) > 0.6
    assert (fit_model(name, classes).outputs(classes.codes).argmax(1) == classes.y).mean() > 0.6

    def stop(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_model(name, numbers, 0, stop)


def test_chinese_levels_decide_the_target():
    levels = np.tile(["北京", "上海", "广州", "深圳"], 50)
    problem = make_problem(pd.DataFrame({"城市": levels}), levels)
    outputs = BoostedTrees.fit(problem, **QUICK).outputs(problem.codes)
    assert (outputs.argmax(1) == problem.y).all()


@pytest.mark.parametrize(("classes", "missing"), [(2, 0), (2, 1), (3, 1)])
def test_a_class_missing_from_the_training_rows(classes, missing):
    problem = make_problem(*table(classes))
    split = problem.split
    train = split.train[problem.y[split.train] != missing]
    problem = problem.with_split(Split(train, split.valid, split.test))
    model = BoostedTrees.fit(problem, **QUICK)
    outputs = model.outputs(problem.codes)
    assert outputs.sum(1) == pytest.approx(1, abs=1e-5)
    assert not (outputs.argmax(1) == missing).any()
    assert np.isfinite(model.shap_values(problem.codes[:3])[1]).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1, 1e9)])
def test_the_targets_units_do_not_matter(scale, shift):
    X, y = table(0)
    plain, moved = make_problem(X, y), make_problem(X, y * scale + shift)
    expected = BoostedTrees.fit(plain, **QUICK).outputs(plain.codes)
    found = BoostedTrees.fit(moved, **QUICK).outputs(moved.codes)
    assert (found - shift) / scale == pytest.approx(expected, abs=0.05)


def test_weights_move_the_prediction_whatever_their_unit():
    problem = make_problem(*table(2))
    weights = np.where(problem.y == 1, 16.0, 1.0)
    plain, heavy, tiny = (
        BoostedTrees.fit(replace(problem, weights=w), **QUICK).outputs(problem.codes)[:, 1]
        for w in (None, weights, weights / 2**20)
    )
    assert heavy.mean() > plain.mean() + 0.1
    assert tiny == pytest.approx(heavy)


def test_one_thread_on_macos(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    monkeypatch.setattr(boosting.sys, "platform", "darwin")
    assert BoostedTrees.fit(make_problem(*table(2)), **QUICK).threads == 1


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_a_damaged_file_is_refused(content, tmp_path):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(TabNetLensError, match="damaged"):
        BoostedTrees.load(tmp_path / "model")
