"""What a change must achieve, as a margin: above 0 once it is achieved, and rising on the way."""

from collections.abc import Callable

import numpy as np

from tabnet_core.measures.threshold import Threshold

Goal = Callable[[np.ndarray], np.ndarray]  # outputs (rows, outputs) to margins (rows,)

# In log odds. A change must clear the line by more than a model's rounding.
_CLEARANCE = 1e-4


def class_goal(wanted: list[int], threshold: Threshold | None = None) -> Goal:
    """Any of these classes is predicted, by the rule of `predicted_classes`."""

    def margins(outputs: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(outputs, 1e-300))
        if threshold is not None:
            # The class sought leads the best other by as much as it is over its threshold.
            sought = logs[:, threshold.sought] - np.log(max(threshold.value, 1e-301))
            logs[:, threshold.sought] = np.delete(logs, threshold.sought, 1).max(axis=1) + sought
        return logs[:, wanted].max(axis=1) - np.delete(logs, wanted, 1).max(axis=1) - _CLEARANCE

    return margins


def range_goal(low: float, high: float) -> Goal:
    """The prediction is from `low` to `high`. Either may be infinite."""

    def margins(outputs: np.ndarray) -> np.ndarray:
        inside = np.minimum(outputs[:, 0] - low, high - outputs[:, 0])
        return np.where(inside == 0, np.finfo(float).tiny, inside)

    return margins


def value_goal(value: float, *, upward: bool) -> Goal:
    return range_goal(value, np.inf) if upward else range_goal(-np.inf, value)
