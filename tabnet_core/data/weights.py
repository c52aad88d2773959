"""Row weights, from the user's sample weights and class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabnet_core.data.encoding import Level, level_key
from tabnet_core.errors import TabNetLensError, quote_some


def as_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """One finite, non-negative weight a row; all ones for None."""
    if sample_weight is None:
        return np.ones(rows)
    try:
        weights = np.array(np.asarray(sample_weight), dtype=float)
    except (TypeError, ValueError) as error:
        raise TabNetLensError(f"sample_weight must hold numbers only: {error}.") from error
    if weights.shape != (rows,):
        raise TabNetLensError(
            f"sample_weight has shape {weights.shape}, but there are {rows:,} rows. "
            "Pass one weight a row."
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise TabNetLensError(
            "sample_weight holds blank, infinite or negative values. Use 0 or more."
        )
    if not weights.any():
        raise TabNetLensError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights


def weight_of_classes(class_weight: Any, y: np.ndarray, classes: list[Level]) -> np.ndarray:
    """One weight a class, from None, "balanced" or a mapping of labels to weights."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        counts = np.bincount(y, minlength=len(classes))
        return len(y) / (np.count_nonzero(counts) * counts.clip(min=1))
    if not isinstance(class_weight, Mapping):
        raise TabNetLensError(
            f"class_weight={class_weight!r} is unknown. "
            "Use None, 'balanced' or a dictionary of labels and weights."
        )
    given = {level_key(label): weight for label, weight in class_weight.items()}
    keys = [level_key(label) for label in classes]
    unknown = [key for key in given if key not in keys]
    if unknown and any(key not in given for key in keys):
        raise TabNetLensError(
            f"class_weight names {quote_some(unknown)}, but the classes are {quote_some(keys)}. "
            "Use the target's own labels."
        )
    return as_weights([given.get(key, 1.0) for key in keys], len(keys))
