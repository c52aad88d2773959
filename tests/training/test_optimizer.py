import copy

import pytest
import torch

from tabnet_core.nn.layers import MemberLinear
from tabnet_core.training.optimizer import Optimizer, Schedule, orthogonalise

GENERATOR = torch.Generator().manual_seed(0)
X = torch.randn(2, 5, 30, generator=GENERATOR)
LAYER = MemberLinear(2, 5, 3, GENERATOR)


def schedule(**changes):
    return Schedule(max_epochs=1, batch_size=1, patience=1, learning_rate=0.05, **changes)


def loss_of(layer):
    return (layer(X) - 1).square().mean()


def test_adam_matches_torch():
    ours, theirs = copy.deepcopy(LAYER), copy.deepcopy(LAYER)
    optimizer = Optimizer(ours, schedule(weight_decay=0.1, second_moment=0.95))
    oracle = torch.optim.AdamW(theirs.parameters(), 0.05, (0.9, 0.95), weight_decay=0.1)
    for _ in range(10):
        optimizer.step(loss_of(ours))
        oracle.zero_grad()
        loss_of(theirs).backward()
        oracle.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("shape", [(3, 8, 20), (3, 20, 8)])
def test_orthogonalising_keeps_the_directions_and_evens_their_sizes(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(1))
    u, _, vh = torch.linalg.svd(matrices, full_matrices=False)
    core = u.mT @ orthogonalise(matrices) @ vh.mT
    sizes = core.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(core, sizes.diag_embed(), atol=1e-4, rtol=0)
    assert 0.6 < sizes.min() < sizes.max() < 1.3


def test_full_averaging_is_the_mean_of_the_weights_so_far():
    layer, seen = copy.deepcopy(LAYER), []
    optimizer = Optimizer(layer, schedule(matrix_rate=0.05, averaging=1.0))
    for _ in range(5):
        optimizer.step(loss_of(layer))
        seen.append(layer.weight.detach().clone())
    with optimizer.averaged():
        torch.testing.assert_close(layer.weight, torch.stack(seen).mean(0))
    assert torch.equal(layer.weight, seen[-1])


def test_the_rate_warms_up_then_decays_in_steps():
    rates = schedule(warmup=4, decay_factor=0.7, decay_every=200)
    factors = [rates.rate_factor(update) for update in (1, 4, 200, 201, 401)]
    assert factors == pytest.approx([0.25, 1, 1, 0.7, 0.49])
