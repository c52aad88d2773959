import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabnet_core import SANClassifier, SANRegressor, TabNetLensError, load_model


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 6))).add_prefix("x")
    X = X.assign(city=rng.choice(["A", "B", "北京"], 1500), constant=1)
    y = np.where(X.x0 * X.x1 + 2 * (X.city == "A") > 0.5, "yes", "no")
    return X.assign(x5=X.x5.mask(X.x4 > 1)), y


@pytest.fixture(scope="module")
def model(table):
    X, y = table
    return SANClassifier(n_heads=3, random_state=0).fit(X[:1200], y[:1200])


def test_it_learns_an_interaction_and_attends_to_it(table, model):
    X, y = table
    assert model.score(X[1200:], y[1200:]) > 0.88
    importances = pd.Series(model.feature_importances_, X.columns)
    assert set(importances.nlargest(3).index) == {"x0", "x1", "city"}


def test_the_forward_pass_follows_the_equations(table, model):
    X, weights = table[0][:9], {k: v.numpy() for k, v in model.network_.state_dict().items()}
    inputs = torch.from_numpy(model.features_.transform(model.encoder_.transform(X)))
    x = model.network_.embedding(inputs)[0, :, 0].detach().numpy()  # (features, rows)
    heads = zip(weights["attentive.weight"], weights["attentive.bias"], strict=True)
    attention = np.mean([softmax(w @ x + b, axis=0) for w, b in heads], axis=0)
    hidden = len(x) * weights["hidden.weight"][0] @ (x * attention) + weights["hidden.bias"][0]
    hidden = 1.0507010 * np.where(hidden > 0, hidden, 1.6732632 * np.expm1(hidden))
    logits = weights["head.weight"][0] @ hidden + weights["head.bias"][0]
    diagonals = [softmax(np.diag(w)) for w in weights["attentive.weight"]]

    np.testing.assert_allclose(model.predict_proba(X), softmax(logits, axis=0).T, atol=1e-5)
    np.testing.assert_allclose(model.attention(X).iloc[:, :-1], attention.T, atol=1e-6)
    np.testing.assert_allclose(model.global_importances_[:-1], np.mean(diagonals, 0), atol=1e-6)


def test_attention_sums_to_one_and_averages_to_the_importances(table, model):
    X, y = (part[:1200] for part in table)
    attention = model.attention(X)
    np.testing.assert_allclose(attention.sum(axis=1), 1)
    np.testing.assert_allclose(model.attention(X[7:8]), attention[7:8], atol=1e-7)
    np.testing.assert_allclose(attention.mean(), model.feature_importances_)
    right = model.predict(X) == y
    np.testing.assert_allclose(attention.mul(right, axis=0).mean(), model.correct_importances_)
    assert not attention["constant"].any()


def test_a_saved_model_gives_the_same_answers(table, model, tmp_path):
    model.save(tmp_path / "san")
    loaded, X = load_model(tmp_path / "san"), table[0][:50]
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    for name in ("feature_importances_", "correct_importances_", "global_importances_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))


def test_a_small_regression_is_learned_repeatably_without_global_random_state():
    X = np.random.default_rng(0).normal(size=(200, 4))
    y, state = 300_000 + 1000 * X[:, 0], torch.get_rng_state()
    first, second = (SANRegressor(random_state=1).fit(X[:150], y[:150]) for _ in range(2))
    assert first.score(X[150:], y[150:]) > 0.9
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
    assert torch.equal(state, torch.get_rng_state())
    assert not hasattr(first, "correct_importances_")


def test_a_wide_table_is_screened():
    X = np.random.default_rng(0).normal(size=(500, 110))
    model = SANClassifier(random_state=0).fit(X, X[:, 77] > 0)
    assert model.feature_importances_.argmax() == 77
    assert (model.feature_importances_ == 0).sum() == len(model.screened_out_) > 0


@pytest.mark.parametrize("name", ["n_heads", "width", "dropout", "batch_size", "learning_rate"])
def test_a_bad_argument_is_named(name):
    with pytest.raises(TabNetLensError, match=f"{name}=-1"):
        SANClassifier(**{name: -1}).fit([[0], [1]], [0, 1])


@parametrize_with_checks(
    [SANClassifier(max_epochs=20), SANRegressor(max_epochs=6)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": (
            "Mini-batches of repeated rows differ from those of weighted rows."
        )
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
