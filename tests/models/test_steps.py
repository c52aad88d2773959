"""The model's own decision steps: sparse, exact, and about the right columns."""

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetClassifier, TabNetLensError, TabNetRegressor, load_model
from tabnet_core.data.problem import make_problem
from tabnet_core.models.registry import fit_model
from tabnet_core.models.tabnet.steps import step_sizes

# With `max_epochs` no column is closed, so the steps must find the right ones among all.
BRIEF = {"n_members": 5, "max_epochs": 30, "random_state": 0}


def switched(rows, seed):
    """`switch` has no effect alone. It chooses between a·b, a pure interaction, and c + d."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1.7, 1.7, (rows, 11)), columns=list("abcdefghijk"))
    X["switch"] = rng.choice(["product", "sum"], rows)
    mean = np.where(X["switch"] == "product", X["a"] * X["b"], (X["c"] + X["d"]) / 2**0.5)
    X.loc[rng.random(rows) < 0.2, "e"] = np.nan
    return X, mean + rng.normal(0, 0.2, rows)


NEW, NEW_Y = switched(1500, 1)


@pytest.fixture(scope="module")
def model():
    return TabNetRegressor(**BRIEF).fit(*switched(2500, 0))


@pytest.fixture(scope="module")
def limited():
    return TabNetRegressor(**BRIEF | {"max_epochs": 15}, max_columns=np.int64(3)).fit(
        *switched(2500, 0)
    )


def with_other_cells(kept):
    return NEW.where(kept, NEW.sample(frac=1, random_state=0).set_axis(NEW.index))


def test_steps_open_each_column_once_and_end_at_the_prediction(model):
    e = model.explain(NEW)
    assert ((e.masks > 0).sum(axis=2).T == [1, 2, 3, 3, 3]).all()
    assert ((e.masks > 0).sum(axis=0) == 1).all()
    np.testing.assert_allclose(e.masks.sum(axis=2), 1, atol=1e-6)
    np.testing.assert_array_equal(e.priors, e.masks[::-1].cumsum(axis=0)[::-1] > 0)
    np.testing.assert_array_equal(e.predictions[-1], model.predict(NEW))
    moves = np.abs(np.diff(e.predictions, axis=0, prepend=e.start))
    np.testing.assert_allclose(e.step_weights, (moves / moves.sum(axis=0)).T)


@pytest.mark.parametrize("step", range(4))
def test_unopened_cells_move_neither_the_prediction_nor_the_next_choice(model, step):
    e = model.explain(NEW)
    other = model.explain(with_other_cells(e.masks[: step + 1].any(axis=0)))
    np.testing.assert_array_equal(other.predictions[: step + 1], e.predictions[: step + 1])
    np.testing.assert_array_equal(other.masks[: step + 2] > 0, e.masks[: step + 2] > 0)
    assert (other.predictions[-1] != e.predictions[-1]).mean() > 0.9


def test_the_switch_comes_first_and_then_the_rows_own_columns(model):
    e = model.explain(NEW)
    assert (e.masks[0, :, -1] == 1).all()
    own = np.where(NEW[["switch"]] == "product", [1, 1, 0, 0], [0, 0, 1, 1])
    np.testing.assert_array_equal(e.masks[1, :, :4] > 0, own)
    reached = 1 - ((e.predictions - e.predictions[-1]) ** 2).mean(axis=1) / e.predictions[-1].var()
    assert reached[0] < 0.05 < 0.9 < reached[1]


def test_an_xor_is_opened_before_many_weaker_columns_that_speak_alone():
    X = np.random.default_rng(0).uniform(-1.7, 1.7, (2000, 8))
    y = np.sign(X[:, 0] * X[:, 1]) + 0.4 * X[:, 2:].sum(axis=1)
    e = TabNetRegressor(**BRIEF).fit(X, y).explain(X)
    assert e.masks[:2, :, :2].any(axis=0).mean() > 0.95


def test_a_step_does_not_spend_itself_on_twins():
    rng = np.random.default_rng(0)
    first, second, third = rng.normal(size=(3, 1000))
    X = np.c_[first, second, second + rng.normal(0, 0.05, 1000), third]
    model = TabNetRegressor(**BRIEF | {"max_epochs": 15}).fit(X, 3 * first + 2 * second + third)
    opened = model.explain(X).masks[1] > 0
    assert opened[:, 3].all()
    assert (opened[:, 1] ^ opened[:, 2]).all()


@pytest.mark.filterwarnings("ignore:Do not rely")
def test_max_columns_reads_no_other_cell_for_prediction_range_or_attention(limited):
    e = limited.explain(NEW)
    opened = e.masks.any(axis=0)
    assert (opened.sum(axis=1) == 3).all()
    np.testing.assert_array_equal(e.aggregate > 0, opened)
    np.testing.assert_array_equal(e.predictions[-1], limited.predict(NEW))
    for rows in (with_other_cells(opened), NEW.where(opened)):
        np.testing.assert_array_equal(limited.predict(rows), limited.predict(NEW))
        np.testing.assert_array_equal(limited.predict_interval(rows), limited.predict_interval(NEW))
    assert limited.score(NEW, NEW_Y) > 0.8
    low, high = limited.predict_interval(NEW).T
    assert 0.87 < ((low <= NEW_Y) & (high >= NEW_Y)).mean() < 0.97


@pytest.mark.parametrize("name", ["model", "limited"])
def test_steps_survive_saving_and_do_not_depend_on_the_other_rows(name, request, tmp_path):
    fitted = request.getfixturevalue(name)
    fitted.save(tmp_path / "model")
    whole, one = fitted.explain(NEW), load_model(tmp_path / "model").explain(NEW[7:8])
    np.testing.assert_allclose(one.masks, whole.masks[:, 7:8], atol=1e-6)
    np.testing.assert_allclose(one.predictions, whole.predictions[:, 7:8], atol=1e-6)


def test_a_fit_that_is_only_scored_skips_the_steps_but_keeps_to_max_columns():
    problem, brief = make_problem(*switched(200, 0)), {"n_members": 2, "max_epochs": 1}
    plain, stepwise = (fit_model("tabnet", problem, steps=s, **brief) for s in (False, True))
    assert (plain.is_stepwise, stepwise.is_stepwise) == (False, True)
    np.testing.assert_array_equal(plain.outputs(problem.codes), stepwise.outputs(problem.codes))
    limited = fit_model("tabnet", problem, max_columns=2, **brief)
    assert (limited.masks(problem.codes).masks.any(axis=0).sum(axis=1) == 2).all()


@pytest.mark.parametrize(("columns", "classes", "steps"), [(1, 2, 1), (2, 3, 2), (60, 40, 5)])
def test_any_width_and_any_number_of_classes(columns, classes, steps):
    X, y = np.random.default_rng(0).normal(size=(120, columns)), np.arange(120) % classes
    model = TabNetClassifier(n_members=2, max_epochs=1, random_state=0).fit(X, y)
    e = model.explain(X)
    assert e.predictions.shape == (steps, 120, classes)
    assert ((e.masks > 0).sum(axis=0) == 1).all()
    np.testing.assert_allclose(e.predictions.sum(axis=2), 1)
    np.testing.assert_array_equal(e.predictions[-1], model.predict_proba(X))


def test_rows_count_by_their_weights():
    """`a` decides for the many light rows, and `b` for the few heavy ones."""
    rng = np.random.default_rng(0)
    heavy = np.arange(1000) < 200
    X = pd.DataFrame({"a": rng.normal(size=1000) * ~heavy, "b": rng.normal(size=1000) * heavy})
    model, y = TabNetRegressor(n_members=2, max_epochs=8, random_state=0), X["a"] + X["b"]
    assert model.fit(X, y).explain(X[:1]).masks[0, 0].tolist() == [1, 0]
    assert model.fit(X, y, 1 + 30 * heavy).explain(X[:1]).masks[0, 0].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("columns", "n_steps", "max_columns", "sizes"),
    [
        (50, None, None, [1, 2, 3, 3]),
        (9, None, None, [1, 2, 3]),
        (50, 7, None, [1, 2, 3, 3, 3, 3]),
        (5, 4, None, [1, 2, 1]),
        (2, 4, None, [1]),
        (50, 1, None, []),
        (50, None, 1, [1]),
        (50, None, 11, [1, 2, 3, 3, 2]),
        (6, None, 6, [1, 2]),
    ],
)
def test_step_sizes(columns, n_steps, max_columns, sizes):
    assert step_sizes(columns, n_steps, max_columns) == sizes


@pytest.mark.parametrize("settings", [{"max_columns": 0}, {"max_columns": 3, "preset": "paper"}])
def test_a_limit_that_cannot_be_kept_is_refused(settings):
    with pytest.raises(TabNetLensError, match="max_columns"):
        TabNetRegressor(**settings).fit(NEW, NEW_Y)
