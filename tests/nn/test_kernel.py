"""The compiled forward pass against torch's, which test_paper_equations.py holds to the paper."""

import numpy as np
import pandas as pd
import pytest
import torch

from tabnet_core import TabNetClassifier, TabNetRegressor
from tabnet_core.training.devices import compiled_form
from tabnet_core.training.supervised import Examples, TabNetObjective, average_members


def table(rows, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    X = X.mask(rng.random(X.shape) < 0.1)
    return X.assign(kind=rng.choice(["a", "b", "c", None], rows))


def scrambled(classes=2, columns=5, spread=0.3, **settings):
    """Random weights leave no bias at zero and no mask even, as brief training would."""
    X = table(100, columns)
    kind = TabNetClassifier if classes else TabNetRegressor
    model = kind(**{"n_members": 3, "max_epochs": 1, "device": "cpu", "random_state": 0} | settings)
    model.fit(X, np.arange(100) % (classes or 100))
    generator = torch.Generator().manual_seed(0)
    for weight in model.network_.parameters():
        weight.data += spread * torch.randn(weight.shape, generator=generator)
    return model


def inputs_of(model, X):
    return model.features_.transform(model.encoder_.transform(X))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"classes": 0, "columns": 0},
        {"classes": 7, "columns": 34, "spread": 0.1},
        {"n_shared": 0, "n_independent": 1, "n_steps": 1, "n_members": 1},
        {"n_shared": 1, "n_independent": 0, "gamma": 1.0},
        {"n_shared": 0, "n_independent": 3, "n_d": 4, "n_a": 12},
        {"n_shared": 2, "n_independent": 2, "n_steps": 5, "spread": 0.15},
        {"n_steps": 1, "spread": 1.5},  # saturated gates
    ],
    ids=str,
)
def test_logits_are_torchs(settings):
    model = scrambled(**settings)
    inputs = inputs_of(model, table(700, settings.get("columns", 5), seed=1))
    compiled = compiled_form(model.network_)
    logits, averaged = compiled.logits(inputs)[:, :, :700], compiled.outputs(inputs)
    rounded = model.network_(torch.tensor(inputs))[0].detach()
    expected = model.network_.double()(torch.tensor(inputs).double())[0].detach()
    # Large weights magnify rounding, so the bar is torch's own error in float32.
    allowed = 10 * (rounded - expected).abs().numpy() + 1e-6 * expected.abs().max().item()
    errors = abs(logits - expected.numpy())
    assert errors.max() < allowed.max()
    assert np.median(errors) < np.median(allowed)
    outputs = average_members(expected)
    np.testing.assert_allclose(averaged, outputs, atol=allowed.max())


@pytest.mark.parametrize(
    ("settings", "target"),
    [
        ({}, np.arange(200) % 2),
        ({"n_shared": 0, "n_independent": 3, "n_d": 4, "n_a": 12}, np.arange(200) % 19),
        ({"n_shared": 1, "n_independent": 0, "n_steps": 1}, np.linspace(-1, 1, 200)),
        ({"n_shared": 2, "n_independent": 2, "n_members": 7}, np.linspace(0, 2, 200) ** 4),
    ],
    ids=["two classes", "many classes", "numbers", "skewed numbers"],
)
def test_the_loss_and_its_gradient_are_torchs(settings, target):
    X = table(200).assign(day=pd.date_range("2020-01-01", periods=200, freq="100h"))
    kind = TabNetClassifier if target.dtype.kind == "i" else TabNetRegressor
    model = kind(**{"n_members": 3, "max_epochs": 4, "device": "cpu", "random_state": 0} | settings)
    network = model.fit(X, target).network_
    examples = Examples(inputs_of(model, X), target, np.linspace(0.5, 2, 200))
    results = []
    for compiled in (None, compiled_form(network)):
        task = TabNetObjective(
            network, examples, None, np.arange(200) % 5, lambda _: 0.05, compiled, 0
        )
        loss, penalty = task.loss(torch.arange(41), update=0)
        gradients = torch.autograd.grad(
            loss + penalty, [*network.encoder.parameters(), *network.head.parameters()]
        )
        results.append([loss.item(), task.out_of_fold(shuffled=1).logits, *gradients])
    for expected, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=4e-3 * np.abs(np.asarray(expected)).max())


def test_a_change_of_weights_shows_in_the_next_prediction():
    model, X = scrambled(), table(50)
    before = model.predict_proba(X)
    model.network_.encoder.embedding.phase.data += 1
    expected = average_members(model.network_(torch.tensor(inputs_of(model, X)))[0]).detach()
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)
    assert not np.allclose(before, expected, atol=1e-3)


def test_a_row_scores_the_same_anywhere_and_on_any_number_of_threads(monkeypatch):
    model = scrambled()
    predict, inputs = compiled_form(model.network_).outputs, inputs_of(model, table(1000))
    together = predict(inputs)
    assert np.array_equal(predict(inputs[777:778]), together[777:778])
    assert predict(inputs[:0]).shape == (0, 2)
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        assert np.array_equal(predict(inputs[::-1])[::-1], together)


def test_a_position_outside_the_table_reads_its_nearest_end():
    predict = compiled_form(scrambled().network_).outputs
    far, further = (predict(np.array([[size] * 6, [-size] * 6])) for size in (1e4, 1e9))
    assert np.array_equal(far, further)


@pytest.mark.parametrize(
    "settings",
    [{"preset": "paper"}, {"mask_type": "entmax"}, {"virtual_batch_size": 8}, {"n_a": 6}],
    ids=str,
)
def test_other_networks_are_left_to_torch(settings):
    model, X = scrambled(**settings), table(50)
    assert compiled_form(model.network_) is None
    expected = average_members(model.network_(torch.tensor(inputs_of(model, X)))[0]).detach()
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)


def test_machine_code_is_kept_under_a_name_that_follows_the_shared_sources(tmp_path, monkeypatch):
    from tabnet_core.nn import kernel

    def kept_as(kernel_text, lanes_text):
        (tmp_path / "kernel.py").write_text(kernel_text)
        (tmp_path / "lanes.py").write_text(lanes_text)
        return kernel.cached()(lambda: None).__qualname__  # numba names its files by this

    monkeypatch.setattr(kernel, "__file__", str(tmp_path / "kernel.py"))
    monkeypatch.setattr(kernel.numba, "njit", lambda *_, **__: lambda function: function)
    assert kept_as("a", "b") == kept_as("a", "b")
    assert len({kept_as("a", "b"), kept_as("A", "b"), kept_as("a", "B")}) == 3
