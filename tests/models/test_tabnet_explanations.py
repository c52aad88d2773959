import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetClassifier, TabNetLensError, TabNetRegressor
from tabnet_core.models import network

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1500, 3)), columns=["a", "b", "c"], index=range(9, 1509))
X["postcode"] = RNG.integers(0, 40, len(X)).astype(str)
VALUES = 1000 + 50 * X["a"] * X["b"]
SETTINGS = {"n_members": 3, "n_steps": 4, "gamma": 1.2, "max_epochs": 3, "random_state": 0}


@pytest.fixture(scope="module")
def model():
    return TabNetClassifier(**SETTINGS).fit(X, pd.qcut(VALUES, 3, labels=False))


def test_one_mask_entry_a_column_however_many_levels(model):
    explanation = model.explain(X)
    assert explanation.masks.shape == explanation.priors.shape == (4, 1500, 4)
    assert explanation.step_weights.shape == (1500, 4)
    pd.testing.assert_index_equal(explanation.aggregate.columns, X.columns)
    pd.testing.assert_index_equal(explanation.aggregate.index, X.index)
    np.testing.assert_allclose(explanation.masks.sum(axis=2), 1, atol=1e-5)


def test_rows_sum_to_one_and_average_to_the_importances(model):
    aggregate = model.explain(X).aggregate
    np.testing.assert_allclose(aggregate.sum(axis=1), 1)
    np.testing.assert_allclose(aggregate.mean(), model.feature_importances_)


def test_a_members_prior_follows_from_the_mask_before(model):
    e = model.explain(X, member=0)
    assert (e.priors[0] == 1).all()
    np.testing.assert_allclose(e.priors[1:], e.priors[:-1] * (1.2 - e.masks[:-1]), atol=1e-6)


def test_the_aggregate_averages_the_members(model):
    members = [model.explain(X, member=k) for k in range(3)]
    for e in members:
        weighted = np.einsum("rs,srf->rf", e.step_weights, e.masks)
        np.testing.assert_allclose(
            e.aggregate, weighted / weighted.sum(1, keepdims=True), atol=1e-6
        )
    whole = model.explain(X)
    np.testing.assert_allclose(whole.aggregate, sum(e.aggregate for e in members) / 3, atol=1e-6)
    closest = np.argmin([(e.aggregate - whole.aggregate).abs().sum(axis=None) for e in members])
    assert (model.member_, whole.member) == (closest, None)
    last = np.mean([e.predictions[-1] for e in members], axis=0)
    np.testing.assert_allclose(last, model.predict_proba(X), atol=1e-5)
    with pytest.raises(TabNetLensError, match="member=3"):
        model.explain(X, member=3)


def test_a_mask_is_what_passes_the_threshold(model):
    codes = model.encoder_.transform(X)
    traces = [model.model_.trace(codes, member) for member in range(3)]
    for t in traces:
        np.testing.assert_allclose(
            t.masks, (t.priors * t.scores - t.thresholds[..., None]).clip(min=0), atol=1e-5
        )


def test_a_members_steps_are_in_the_targets_units():
    model = TabNetRegressor(**SETTINGS | {"n_members": 1}).fit(X, VALUES)
    np.testing.assert_allclose(model.explain(X, member=0).predictions[-1], model.predict(X), 1e-6)


def test_explanations_stream_in_blocks_without_changing(model, monkeypatch):
    expected, sizes = model.explain(X), []
    monkeypatch.setattr(network, "block_rows", lambda network: 128)
    monkeypatch.setattr(network, "_ROWS_PLACED_AT_ONCE", 512)
    hook = model.network_.register_forward_pre_hook(lambda _, args: sizes.append(len(args[0])))
    streamed = model.explain(X)
    hook.remove()
    assert max(sizes) == 128
    np.testing.assert_allclose(streamed.masks, expected.masks, atol=1e-5)
    np.testing.assert_allclose(streamed.aggregate, expected.aggregate, atol=1e-5)
