"""Earlier names of what is now in `data.cells` and `data.columns`."""

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS as FEWEST_ROWS
from tabnet_core.data.cells import as_date as as_date
from tabnet_core.data.cells import common_levels as common_levels
from tabnet_core.data.cells import round_grid as round_grid
from tabnet_core.data.columns import column_of


def with_real_dates(cells: pd.Series) -> pd.Series:
    """Python's own date objects as pandas dates; any other cells as they are."""
    is_dated = cells.dtype == object and pd.api.types.infer_dtype(cells) == "date"
    return pd.to_datetime(cells) if is_dated else cells


def is_dated(cells: pd.Series) -> bool:
    return pd.api.types.is_datetime64_any_dtype(cells)


def as_numbers(cells: pd.Series) -> np.ndarray:
    return column_of(cells).numbers(cells)  # type: ignore[attr-defined]


def cuts_of(cells: pd.Series, intervals: int) -> list:
    return column_of(cells).cuts(cells, intervals)
