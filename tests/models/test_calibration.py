import numpy as np
import pytest
import torch

from tabnet_core.nn.layers import MemberLinear
from tabnet_core.training.held_out import HeldOut, calibrate


@pytest.mark.parametrize(("boldness", "tilt"), [(1, 0), (1.6, 0), (0.7, 0), (1, 0.8)])
def test_wrong_probabilities_are_brought_back_and_right_ones_are_left(boldness, tilt):
    rng = np.random.default_rng(0)
    odds = rng.normal(-1, 1.5, 5000).astype(np.float32)
    truth = 1 / (1 + np.exp(-odds))
    y = (rng.random(5000) < truth).astype(int)
    head, x = MemberLinear(1, 1, 2, torch.Generator()), torch.tensor(odds)[None, None]
    head.weight.data[0, :, 0], head.bias.data[0, 1] = torch.tensor([0, boldness]), tilt
    logits = head(x).detach().numpy()

    corrected = calibrate(head, HeldOut(np.arange(5000), logits, y, np.ones(5000)))

    assert corrected == ((boldness, tilt) != (1, 0))
    chances = head(x).softmax(1)[0, 1].detach()
    np.testing.assert_allclose(chances, truth, atol=0.05 if corrected else 1e-6)
