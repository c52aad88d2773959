"""The paper preset against the paper's equations, written plainly with rows first."""

import numpy as np
import pytest
import torch

from tabnet_core.models.tabnet.settings import Settings
from tabnet_core.nn.embeddings import ScalarEmbedding
from tabnet_core.nn.tabnet import StepOutputs, TabNet, TabNetEncoder

N_D, STEPS, GAMMA, GHOST = 12, 3, 1.3, 5


def paper_network(**changes):
    """Two members, four numbers and a category of three levels, with every weight disturbed."""
    generator = torch.Generator().manual_seed(0)
    arguments = {"preset": "paper", "n_d": N_D, "n_a": 4, "n_steps": STEPS, "gamma": GAMMA}
    arguments |= {"virtual_batch_size": GHOST, "n_members": 2, **changes}
    settings = Settings.choose(arguments, rows=100, features=5, outputs=2)
    embedding = ScalarEmbedding([None, None, None, None, 3], 2, generator)
    network = TabNet(TabNetEncoder(embedding, settings, generator), 2, generator).double()
    for value in network.state_dict().values():
        value += 0.6 * torch.rand(value.shape, generator=generator) - 0.3
    inputs = torch.randn(20, 5, generator=generator).double()
    inputs[:, 4] = torch.randint(1, 4, (20,), generator=generator)
    return network, inputs


def plain_sparsemax(z):
    ordered = np.sort(z)[::-1]
    k = max(k for k in range(1, len(z) + 1) if 1 + k * ordered[k - 1] > ordered[:k].sum())
    return np.maximum(z - (ordered[:k].sum() - 1) / k, 0)


def plain_tabnet(weights, x, training):
    def norm(h, name, size):
        if training:
            chunks = np.split(h, len(h) // size)
            h = np.vstack([(c - c.mean(0)) / np.sqrt(c.var(0) + 1e-5) for c in chunks])
        else:
            mean, variance = weights[f"{name}.running_mean"].T, weights[f"{name}.running_var"].T
            h = (h - mean) / np.sqrt(variance + 1e-5)
        return h * weights[f"{name}.scale"].T + weights[f"{name}.shift"].T

    def feature_transformer(h, name):
        layers = ["shared.0", "shared.1", f"{name}.own.0", f"{name}.own.1"]
        for depth, layer in enumerate(layers):
            both = norm(h @ weights[f"{layer}.weight"].T, f"{name}.norms.{depth}", GHOST)
            value, gate = np.split(both, 2, axis=1)
            glu = value / (1 + np.exp(-gate))
            h = glu if depth == 0 else (h + glu) * np.sqrt(0.5)
        return h[:, :N_D], h[:, N_D:]

    x = x.copy()
    x[:, 4] = weights["embedding.values"][4 + x[:, 4].astype(int)]
    f = norm(x, "input_norm", len(x))
    _, a = feature_transformer(f, "start")
    prior, total, aggregate, sparsity, masks = np.ones_like(f), 0, 0, 0, []
    for i in range(STEPS):
        scores = norm(a @ weights[f"attentive.{i}.linear.weight"].T, f"attentive.{i}.norm", GHOST)
        mask = np.array([plain_sparsemax(row) for row in prior * scores])
        prior = prior * (GAMMA - mask)
        d, a = feature_transformer(mask * f, f"transformers.{i}")
        total = total + np.maximum(d, 0)
        aggregate = aggregate + np.maximum(d, 0).sum(1, keepdims=True) * mask
        sparsity -= (mask * np.log(mask + 1e-10)).sum() / (STEPS * len(x))
        masks.append(mask)
    logits = total @ weights["head.weight"].T + weights["head.bias"].T
    return logits, np.array(masks), aggregate / aggregate.sum(1, keepdims=True), sparsity


@pytest.mark.parametrize("training", [True, False])
def test_forward_pass_follows_the_equations(training):
    network, inputs = paper_network()
    state = {name.removeprefix("encoder."): v.clone() for name, v in network.state_dict().items()}
    with torch.no_grad():
        logits, steps = network.train(training)(inputs)
    sparsities = []
    for member in range(2):
        weights = {name: value[member].numpy() for name, value in state.items()}
        expected_logits, masks, aggregate, sparsity = plain_tabnet(
            weights, inputs.numpy(), training
        )
        np.testing.assert_allclose(logits[member].t(), expected_logits, atol=1e-9)
        np.testing.assert_allclose(torch.stack(steps.masks)[:, member].mT, masks, atol=1e-9)
        np.testing.assert_allclose(steps.aggregate()[member].t(), aggregate, atol=1e-9)
        sparsities.append(sparsity)
    assert steps.entropy().item() == pytest.approx(np.mean(sparsities))


@pytest.mark.parametrize("mask_type", ["sparsemax", "entmax"])
def test_hidden_cells_get_no_attention_and_have_no_influence(mask_type):
    network, inputs = paper_network(mask_type=mask_type)
    encoder = network.encoder.eval()
    hidden = torch.rand(inputs.shape, generator=torch.Generator().manual_seed(1)) < 0.5
    hidden[0] = True
    steps, altered = encoder(inputs, hidden), encoder(inputs.masked_fill(hidden, 1.0), hidden)
    for mask in steps.masks:
        assert (mask[:, hidden.t()] == 0).all()
        torch.testing.assert_close(mask.sum(1)[0], (~hidden).any(1).double())
    assert torch.equal(torch.stack(steps.decisions), torch.stack(altered.decisions))


def test_a_row_whose_steps_are_all_silent_still_sums_to_one():
    masks = [torch.tensor([[[1.0], [0.0]]]), torch.tensor([[[0.5], [0.5]]])]
    steps = StepOutputs(masks=masks, decisions=[torch.zeros(1, 3, 1)] * 2)
    assert steps.aggregate().flatten().tolist() == [0.75, 0.25]
