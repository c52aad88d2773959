"""TabNet's encoder with the same scores at every step, so that only the prior moves its masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tabnet_core.nn.blocks import Architecture
from tabnet_core.nn.embeddings import ScalarEmbedding
from tabnet_core.nn.sparsemax import mask_threshold
from tabnet_core.nn.tabnet import TabNetEncoder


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
