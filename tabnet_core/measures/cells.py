"""Cells of the user's table as text."""

import numpy as np
import pandas as pd
from pandas.api import types

BLANK = "(blank)"


def cell_text(cell: object, digits: int = 6) -> str:
    """Whole numbers in full, others to `digits` significant ones, dates without a midnight."""
    if pd.isna(cell):
        return BLANK
    if isinstance(cell, float | np.floating):
        is_long = 10**digits <= abs(float(cell)) + 1 < 1e15
        return f"{cell:.0f}" if is_long else f"{float(cell) + 0.0:.{digits}g}"
    if isinstance(cell, pd.Timestamp):
        return f"{cell:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00").removesuffix(":00")
    return str(cell)


def quantity_text(value: float, digits: int = 6) -> str:
    """A value of a numeric target, with thousands marks where it is too large to be a year."""
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else cell_text(value, digits)


def is_ordered(cells: pd.Series) -> bool:
    """Numbers and dates, as opposed to categories."""
    is_number = types.is_numeric_dtype(cells) and not types.is_bool_dtype(cells)
    return is_number or types.is_datetime64_any_dtype(cells)


def as_levels(cells: pd.Series) -> pd.Series:
    """A categorical of text, commonest level first. A blank is a level too."""
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    texts = pd.Series(np.array([cell_text(cell, 15) for cell in found], dtype=object)[codes])
    return pd.Series(pd.Categorical(texts, texts.value_counts().index), name=cells.name)
