"""Row weights, from a table's column, sample weights or class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import Level, level_key
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.words import counted


def column_weights(table: pd.DataFrame, name: str | None, role: str) -> np.ndarray:
    """A column of weights or exposures, as `role` calls it, with 0 for a blank. Ones for None."""
    if name is None:
        return np.ones(len(table))
    if name not in table.columns:
        raise TabNetLensError(f"The table has no column {name!r}. Choose another {role}.")
    if table[name].dtype.kind not in "iuf":
        raise TabNetLensError(
            f"The {role} {name!r} must hold numbers. Change its type, or choose another column."
        )
    weights = table[name].to_numpy(float, na_value=0)
    if len(bad := np.flatnonzero((weights < 0) | np.isinf(weights))):
        raise TabNetLensError(
            f"The {role} {name!r} is negative or infinite in {counted(len(bad), 'row')}, first in "
            f"row {bad[0] + 1:,}. Correct those cells, or make them blank to leave the rows out."
        )
    if not weights.any():
        raise TabNetLensError(f"The {role} {name!r} is 0 or blank in every row. Choose another.")
    return weights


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
