"""One row's prediction across the values of one column."""

from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import ColumnCoder
from tabnet_core.features.one_row.explanation import Explained

_MOST_LEVELS, _POINTS = 20, 60


def sweep(model: Any, now: Explained, cells: pd.Series) -> pd.Series:
    """The predictions, indexed by the values tried and named as the column of `cells`."""
    row, name = now.row, str(cells.name)
    values = _values_to_try(row.coders[name], cells.dropna(), row.cells[name])
    codes = row.varied({name: row.coders[name].encode(values)})
    return pd.Series(model.outputs(codes)[:, now.output], values, name=name)


def _values_to_try(coder: ColumnCoder, cells: pd.Series, own: Any) -> pd.Series:
    """The commonest levels, or rising points across the range, with the row's own value."""
    if coder.kind == "category":
        levels = cells.value_counts().index[:_MOST_LEVELS].tolist()
        is_listed = not pd.isna(own) and own in levels
        return pd.Series(levels if is_listed else [*levels, own], dtype=object)
    codes = coder.encode(cells)
    codes = codes[np.isfinite(codes)]
    if not len(codes):
        return pd.Series([own])
    # Percentiles follow the data where it is dense, and even steps cover its tails.
    points = np.quantile(codes, np.linspace(0, 1, _POINTS), method="nearest")
    if len(np.unique(codes)) > _POINTS:
        points = np.append(points, np.linspace(codes.min(), codes.max(), _POINTS))
    points = np.append(points, coder.encode(pd.Series([own])))
    return coder.decode(np.unique(points[np.isfinite(points)]))
