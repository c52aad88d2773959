"""Moved to `data.target`."""

import numpy as np

from tabnet_core.data.target import Budget, Costs, Target, Threshold

__all__ = ["Budget", "Costs", "Threshold"]


def predicted_classes(outputs: np.ndarray, threshold: Threshold | None) -> np.ndarray:
    return Target.of(range(outputs.shape[1])).with_threshold(threshold).predicted(outputs)
