import pytest
import torch

from tabnet_core.nn import sparsemax as module
from tabnet_core.nn.sparsemax import entmax15, mask_threshold, sparsemax

MAPS = [sparsemax, entmax15]


def random_scores(*shape, scale=1.0, dtype=torch.float64):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0), dtype=dtype) * scale


def test_hand_worked_case():
    # The top two stay: τ = (1.0 + 0.6 − 1) / 2 = 0.3.
    scores = torch.tensor([1.0, 0.6, 0.1, -2.0])
    mask = sparsemax(scores)
    torch.testing.assert_close(mask, torch.tensor([0.7, 0.3, 0.0, 0.0]))
    assert mask_threshold(scores, mask, "sparsemax") == pytest.approx(0.3)


@pytest.mark.parametrize("select", MAPS)
@pytest.mark.parametrize("scale", [0.01, 0.3, 1.0, 100.0])
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_values_and_gradients_match_the_entmax_package(select, scale, dim):
    oracle = getattr(pytest.importorskip("entmax"), select.__name__)
    scores = random_scores(3, 40, 7, scale=scale).requires_grad_()
    ours, theirs = select(scores, dim), oracle(scores, dim=dim)
    torch.testing.assert_close(ours, theirs)
    direction = scores.detach().cos()
    torch.testing.assert_close(
        torch.autograd.grad(ours, scores, direction), torch.autograd.grad(theirs, scores, direction)
    )


@pytest.mark.parametrize("select", MAPS)
def test_gradcheck(select):
    assert torch.autograd.gradcheck(lambda z: select(z, 1), random_scores(2, 6, 3).requires_grad_())


@pytest.mark.parametrize("select", MAPS)
def test_minus_infinity_gets_exactly_nothing(select):
    scores = torch.tensor([-torch.inf, -1.0, -1.0], requires_grad=True)
    mask = select(scores)
    assert mask[0] == 0
    assert mask[1:].tolist() == pytest.approx([0.5, 0.5])
    assert torch.autograd.grad(mask[1], scores)[0].isfinite().all()


@pytest.mark.parametrize("scale", [0.0, 1e-4, 0.02, 1.0, 1e30])
def test_the_accelerator_and_cpu_thresholds_agree(scale):
    scores = random_scores(2, 300, 50, scale=scale, dtype=torch.float32)
    z = (scores - scores.amax(1, keepdim=True)).clamp(min=-4)
    torch.testing.assert_close(
        module._threshold_by_pruning(z, 1), module._threshold_by_sorting(z, 1)
    )
    torch.testing.assert_close(sparsemax(scores, 1).sum(1), torch.ones(2, 50), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("select", "name"), [(sparsemax, "sparsemax"), (entmax15, "entmax")])
def test_the_threshold_separates_kept_from_dropped(select, name):
    scores = random_scores(20, 9)
    mask = select(scores)
    assert torch.equal(mask > 0, scores > mask_threshold(scores, mask, name)[:, None])


def test_nan_scores_end_the_search():
    assert sparsemax(torch.tensor([torch.nan, 1.0])).isnan().all()
