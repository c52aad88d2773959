"""Softmax, entmax and sparsemax on the same scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tabnet_core.nn.sparsemax import entmax15, mask_threshold, sparsemax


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
