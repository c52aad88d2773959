import numpy as np
import pandas as pd
import pytest

from tabnet_core import (
    TabNetClassifier,
    TabNetLensError,
    TabNetPretrainer,
    TabNetRegressor,
    load_model,
)

QUICK = {"n_members": 2, "max_epochs": 20, "random_state": 0}


def related_columns(rows=800):
    """Every column but the last follows one hidden quantity."""
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 1, rows)
    return pd.DataFrame(
        {
            "metres": 100 + 50 * size,
            "rooms": pd.array(np.round(1 + 9 * size), dtype="Int64"),
            "label": pd.Categorical(np.where(size > 0.5, "large", "小")),
            "lift": pd.array(size > 0.7, dtype="boolean"),
            "built": pd.Timestamp("2000-01-01") + pd.to_timedelta(np.round(3000 * size), "D"),
            "country": "Peru",
        },
        index=rng.permutation(rows),
    )


X = related_columns()


@pytest.fixture(scope="module")
def pretrainer():
    return TabNetPretrainer(**QUICK).fit(X)


@pytest.mark.parametrize("name", X.columns)
def test_blanks_are_filled_in_the_users_units_and_levels(pretrainer, name):
    blank = np.arange(len(X)) % 4 == 0
    holed = X.assign(**{name: X[name].mask(blank)})
    filled = pretrainer.impute(holed)
    assert holed[name].isna().sum() == 200
    pd.testing.assert_frame_equal(filled[~blank], X[~blank])
    guess, truth = filled[name][blank], X[name][blank]
    if name in ("metres", "rooms", "built"):
        assert (guess - truth).abs().mean() / (truth - truth.median()).abs().mean() < 0.35
    else:
        assert (guess == truth).mean() > 0.9


def test_a_row_of_blanks_is_filled_too(pretrainer):
    assert pretrainer.impute(pd.DataFrame(np.nan, [0], X.columns)).notna().all(axis=None)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_constant_and_a_nearly_constant_flag_keep_the_loss_finite(preset):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)))
    table = table.assign(constant=3.0, flag=(np.arange(1000) == 5).astype(float))
    history = TabNetPretrainer(preset=preset, max_epochs=3, random_state=0).fit(table).history_
    losses = history[["train_loss", "valid_loss"]].to_numpy()
    assert ((losses >= 0) & (losses < 20)).all()


def test_an_estimator_starts_from_the_pretrained_encoder(pretrainer):
    # With one level, a later first date and another column order, the codes all differ.
    rows = X[X["label"] == "小"].query("metres > 110")[X.columns[::-1]]
    before = pretrainer.network_.encoder.start.own[0].weight.detach().clone()
    model = TabNetRegressor(max_epochs=1, learning_rate=1e-8, random_state=1)
    model.fit(rows, rows["metres"], pretrained=pretrainer)
    np.testing.assert_allclose(
        model.network_.encoder.start.own[0].weight.detach(), before, atol=1e-5
    )
    np.testing.assert_allclose(
        model.features_.transform(model.encoder_.transform(rows)),
        pretrainer.features_.transform(pretrainer.encoder_.transform(rows)),
        atol=1e-3,
    )


def test_a_pretrained_model_learns_and_leaves_the_pretrainer_as_it_was(pretrainer, tmp_path):
    pretrainer.save(tmp_path / "pretrainer")
    y = X["metres"] > 120
    model = TabNetClassifier(max_epochs=30, random_state=0)
    model.fit(X[:60], y[:60], pretrained=pretrainer).save(tmp_path / "model")
    assert load_model(tmp_path / "model").score(X, y) > 0.9
    holed = X.assign(metres=np.nan)
    pd.testing.assert_frame_equal(
        pretrainer.impute(holed), load_model(tmp_path / "pretrainer").impute(holed)
    )


@pytest.mark.parametrize(
    ("arguments", "table", "message"),
    [
        ({"n_steps": 7}, X, "n_steps=7, but the pretrainer has"),
        ({"preset": "paper"}, X, "preset='paper', but the pretrainer has"),
        ({"exclude": ["rooms"]}, X, "'rooms', which this model excludes"),
        ({}, X.drop(columns="lift"), "'lift', which X lacks"),
    ],
)
def test_a_pretrainer_that_does_not_fit_is_refused(pretrainer, arguments, table, message):
    with pytest.raises(TabNetLensError, match=message):
        TabNetRegressor(**arguments).fit(table, X["metres"], pretrained=pretrainer)
