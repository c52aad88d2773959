"""The lessons that need no training: TabNet's own layers, with weights set by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tabnet_core.nn.blocks import Architecture
from tabnet_core.nn.embeddings import ScalarEmbedding
from tabnet_core.nn.layers import MemberLinear
from tabnet_core.nn.sparsemax import entmax15, mask_threshold, sparsemax
from tabnet_core.nn.tabnet import TabNetEncoder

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


@dataclass(frozen=True)
class Selection:
    scores: np.ndarray
    masks: dict[str, np.ndarray]  # by "softmax", "entmax" and "sparsemax"
    thresholds: dict[str, float]  # the score at and below which a mask is 0; softmax has none


def select(scores: Sequence[float]) -> Selection:
    values = torch.tensor(scores, dtype=torch.float64)
    sparse = {"entmax": entmax15(values), "sparsemax": sparsemax(values)}
    thresholds = {name: float(mask_threshold(values, mask, name)) for name, mask in sparse.items()}
    # A score that ties with a threshold gets 0, but for rounding.
    masks = {name: mask.numpy().round(12) for name, mask in sparse.items()}
    return Selection(values.numpy(), {"softmax": values.softmax(0).numpy(), **masks}, thresholds)


@dataclass(frozen=True)
class PriorPass:
    gamma: float
    scores: np.ndarray  # (steps, features), as are the next two
    priors: np.ndarray
    masks: np.ndarray
    thresholds: np.ndarray  # (steps,)

    @property
    def share_elsewhere(self) -> float:
        """How much of the later steps' attention goes to columns that the first left out."""
        return float(self.masks[1:, self.masks[0] == 0].sum(axis=1).mean())


@torch.inference_mode()
def run_steps(scores: Sequence[float], gamma: float, n_steps: int = 3) -> PriorPass:
    steps = _encoder(scores, gamma, n_steps)(torch.zeros(1, len(scores)))
    scored, priors, masks = (
        torch.stack(each)[:, 0, :, 0] for each in (steps.scores, steps.priors, steps.masks)
    )
    thresholds = mask_threshold(priors * scored, masks, "sparsemax")
    # Single precision leaves crumbs where a score ties with the threshold.
    parts = (part.double().numpy().round(5) for part in (scored, priors, masks, thresholds))
    return PriorPass(gamma, *parts)


def _encoder(scores: Sequence[float], gamma: float, n_steps: int) -> TabNetEncoder:
    shape = Architecture(
        n_members=1,
        n_d=1,
        n_a=1,
        n_steps=n_steps,
        gamma=gamma,
        n_shared=1,
        n_independent=0,
        mask_type="sparsemax",
        virtual_batch_size=None,
        momentum=0.0,
        score_scale=1.0,
        attention_gain=0.0,  # No weights, so a step's scores are its biases.
        input_scale=1.0,
    )
    generator = torch.Generator()
    encoder = TabNetEncoder(ScalarEmbedding([None] * len(scores), 1, generator), shape, generator)
    for name, values in encoder.attentive.named_parameters():
        if name.endswith("bias"):
            values.copy_(torch.tensor(scores).view_as(values))
    return encoder
