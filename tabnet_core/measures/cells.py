"""Earlier names of what is now in `data.cells` and `data.columns`."""

import pandas as pd

from tabnet_core.data.cells import BLANK as BLANK
from tabnet_core.data.cells import as_levels as as_levels
from tabnet_core.data.cells import cell_text as cell_text
from tabnet_core.data.columns import column_of


def quantity_text(value: float, digits: int = 6) -> str:
    """A value of a numeric target, with thousands marks where it is too large to be a year."""
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else cell_text(value, digits)


def is_ordered(cells: pd.Series) -> bool:
    return column_of(cells.iloc[:0]).is_ordered
