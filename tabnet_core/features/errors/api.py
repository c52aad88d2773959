"""`weak_segments`, for any fitted model."""

from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.problem import labelled_rows
from tabnet_core.data.target import TargetEncoder, as_target
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.errors.row_errors import RowErrors
from tabnet_core.features.errors.segments import FEWEST_TO_SEARCH, find_segments, segments_frame
from tabnet_core.measures.any_model import AnyModel
from tabnet_core.measures.conditions import rows_meeting
from tabnet_core.measures.grid import with_real_dates


def weak_segments(
    model: Any, X: Any, y: Any, *, groups: Any = None, random_state: int = 0
) -> pd.DataFrame:
    """Short rules for the rows on which a model does worst. Pass rows that it was not fitted on.

    Rules of up to three columns are found on half of the rows, and kept only if the other half
    confirms them. Where errors are even, the result is empty.

    Args:
        model: any fitted estimator or pipeline that takes `X`.
        groups: one label a row. A group stays in one half, and counts as one piece of evidence.

    Returns:
        One row a segment, worst first: `rule`, `columns`, `rows` (of `X`, that meet it) and their
        `positions` in `X`. Then, from its `confirming_rows` alone: `error` (the share of wrong
        classes, or the mean absolute error), its 95% interval `low` to `high`, the error
        `elsewhere`, and their `ratio`. Where errors grow with the prediction, as for prices, the
        ratio and the order allow for that.
    """
    scorer = AnyModel(model, X)
    target = as_target(y, len(scorer.table))
    rows = labelled_rows(target)
    units = np.unique_inverse(scorer.units(groups)[rows])[1]
    if len(rows) and not units.any() and groups is not None:
        raise TabNetLensError("All rows are in one group, so none can confirm. Leave groups out.")
    segments = []
    table = pd.DataFrame({name: with_real_dates(cells) for name, cells in scorer.table.items()})
    if len(rows) >= 2 * FEWEST_TO_SEARCH:
        truth = _truth(scorer, target.iloc[rows])
        errors = RowErrors(truth, scorer.outputs(scorer.table.iloc[rows]))
        confirming = _half(units, np.random.default_rng(random_state))
        segments = find_segments(table.iloc[rows], errors, confirming, units)
    positions = [np.flatnonzero(rows_meeting(table, segment.conditions)) for segment in segments]
    return segments_frame(segments).assign(
        rows=np.array([len(found) for found in positions], dtype=int),
        positions=pd.Series(positions, dtype=object),
    )


def _truth(scorer: AnyModel, target: pd.Series) -> np.ndarray:
    """Numbers, or class codes. A class that the model lacks gets -1, and is always missed."""
    if not scorer.classes:
        return TargetEncoder("regression").transform(target)
    codes = TargetEncoder("classification", scorer.classes).transform(target)
    if (codes < 0).all():  # True and False for 1 and 0, or the reverse
        codes = np.array([scorer.classes.index(v) if v in scorer.classes else -1 for v in target])
    if (codes < 0).all():
        known = [level_key(label) for label in scorer.classes]
        raise TabNetLensError(
            f"y holds {quote_some(list(target.unique()))}, but the model's classes are "
            f"{quote_some(known)}. Pass the target as the model was fitted on it."
        )
    return codes


def _half(units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About half of the rows, in whole units."""
    sizes = np.bincount(units)
    order = rng.permutation(len(sizes))
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    return np.isin(units, order[middles > len(units) / 2])
