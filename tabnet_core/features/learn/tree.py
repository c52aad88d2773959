"""A tree with two splits, built by hand from TabNet's own layers (the paper's figure 3)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tabnet_core.nn.layers import MemberLinear
from tabnet_core.nn.sparsemax import sparsemax

# Whether each region lies above the threshold of x1, and of x2.
REGIONS = ((True, True), (False, True), (False, False), (True, False))


@dataclass(frozen=True)
class Tree:
    a: float  # the threshold of x1
    d: float  # the threshold of x2
    sharpness: float  # the paper's C


@dataclass(frozen=True)
class TreePass:
    """Every layer's values. Branch 0 looks at x1 and branch 1 at x2."""

    masks: np.ndarray  # (branches, 2)
    linear: np.ndarray  # (branches, 4, points)
    rectified: np.ndarray  # (branches, 4, points)
    total: np.ndarray  # (4, points): x1 above, x1 below, x2 above, x2 below
    probabilities: np.ndarray  # (regions, points)


@torch.inference_mode()
def run_tree(tree: Tree, points: np.ndarray) -> TreePass:
    """`points` is (points, 2). The two branches run side by side, as ensemble members do."""
    inputs = torch.tensor(points, dtype=torch.float32).t()
    masks = sparsemax(2 * torch.eye(2))  # A lead of 1 or more takes the whole mask.
    linear = _branches(tree)(masks.unsqueeze(2) * inputs)
    rectified = linear.relu()
    total = rectified.sum(0, keepdim=True)
    probabilities = _output_layer()(total)[0].softmax(0)
    return TreePass(*(part.numpy() for part in (masks, linear, rectified, total[0], probabilities)))


def _branches(tree: Tree) -> MemberLinear:
    c = tree.sharpness
    weight = torch.tensor([[c, -c, 0, 0], [0, 0, c, -c]])
    bias = torch.tensor([[-c * tree.a, c * tree.a, -1, -1], [-1, -1, -c * tree.d, c * tree.d]])
    # Both columns get the same weights, so only the mask decides which one a branch reads.
    return _linear(weight.unsqueeze(2).expand(-1, -1, 2), bias)


def _output_layer() -> MemberLinear:
    """Scores each region by its two sides.

    A softmax over the four sides themselves would pick the threshold that is farthest away, and
    so cut the plane along its diagonals.
    """
    weight = torch.tensor([[[right, not right, top, not top] for right, top in REGIONS]])
    return _linear(weight, torch.zeros(1, len(REGIONS)))


def _linear(weight: Tensor, bias: Tensor) -> MemberLinear:
    members, outputs, inputs = weight.shape
    layer = MemberLinear(members, inputs, outputs, torch.Generator())
    layer.load_state_dict({"weight": weight, "bias": bias.unsqueeze(2)})
    return layer
