"""What an estimator's `shap_values` returns: a `shap.Explanation` of the user's own table."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.bar import progress_bar
from tabnet_core.data.features import Axis, KnotAxis, LevelAxis
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.shapley import shapley_values, spread_rows

_POOL_ROWS = 2_000
_EVALUATIONS_A_ROW = 2_000


def explain_with_shap(estimator: Any, X: Any, background: Any = None) -> Any:
    """Classes come on the last axis, in probabilities. A row gets the same values in any batch."""
    import shap

    codes, model = estimator._codes(X), estimator.model_
    pool = likely_rows(model) if background is None else estimator._codes(background)
    if not (len(codes) and len(pool)):
        raise TabNetLensError("SHAP values need at least one row, in X and in any background.")
    pool = pool[:: -(-len(pool) // _POOL_ROWS)]
    players = np.array(model.features.columns)
    donors, parts = spread_rows(model.outputs, pool, len(players)), []
    with progress_bar("SHAP values") as show:
        for index, row in enumerate(codes):
            show(index / len(codes))
            options = {"evaluations": _EVALUATIONS_A_ROW, "seed": zlib.crc32(row.tobytes())}
            parts.append(
                shapley_values(model.outputs, row[None], donors, columns=players, **options)
            )
    values = np.concatenate([part.values for part in parts])
    base = np.tile(parts[0].base, (len(codes), 1))
    return shap.Explanation(
        values if model.classes else values[:, :, 0],
        base if model.classes else base[:, 0],
        data=_cells(estimator._table(X), model.encoder.names),
        feature_names=model.encoder.names,
        output_names=[str(label) for label in model.classes] or None,
    )


def likely_rows(model: Any) -> np.ndarray:
    """Codes in which each column is spread as in training, since a model keeps no rows."""
    rng = np.random.default_rng(0)
    codes = np.full((_POOL_ROWS, len(model.encoder.names)), np.nan, dtype=np.float32)
    most = max(sum(counts) for counts in model.features.slot_counts)
    for column, axis in zip(model.features.columns, model.features.axes, strict=True):
        codes[:, column] = _draw(axis, most, rng)
    return codes


def _draw(axis: Axis, rows: int, rng: np.random.Generator) -> np.ndarray:
    """`rows` is the count of the fullest column: what another lacks of it was blank."""
    if isinstance(axis, LevelAxis):
        values = np.flatnonzero(axis.slots)[np.argsort([slot for slot in axis.slots if slot])]
    elif isinstance(axis, KnotAxis):
        values = np.array(axis.knots)
    else:
        return axis.value_at(rng.normal(size=_POOL_ROWS))
    counts = np.array([*axis.counts[: len(values)], rows - sum(axis.counts)]) + 1e-9
    return rng.choice([*values, np.nan], _POOL_ROWS, p=counts / counts.sum())


def _cells(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Numbers if all columns hold numbers; else objects, with dates as text, as shap can draw."""
    table = table.rename(columns=str)[names]
    if all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        return table.to_numpy(dtype=float, na_value=np.nan)
    times = table.select_dtypes(["datetime", "datetimetz", "timedelta"]).astype(str)
    table = table.assign(**times).astype(object)
    return table.where(table.notna(), np.nan).to_numpy()
