"""CSV files that a spreadsheet opens as data: no cell or column name becomes a formula."""

import re

import pandas as pd
from pandas.api import types

# A sign starts a formula too, unless it stands alone or belongs to an amount, as in -3.5 °C.
_AMOUNT = r"[$€£¥]?[\d.,]+(?:[eE][-+]?\d+)?(?:%|[ \xa0]?[^\W\d_]+|[ \xa0]?[%€$°][CF]?)?\s*"
_FORMULA = re.compile(rf"[\t\r]|\s*(?:[=@]|[-+](?![-+]*$|{_AMOUNT}$))")


def as_text(cell: object) -> object:
    """Put an apostrophe before text that would run as a formula. Anything else is left alone."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Without the index. The byte-order mark makes Excel read it as UTF-8."""
    guarded = table.set_axis([as_text(name) for name in table.columns], axis=1)
    for position, dtype in enumerate(table.dtypes):
        if not (types.is_numeric_dtype(dtype) or types.is_datetime64_any_dtype(dtype)):
            cells = table.iloc[:, position].to_numpy(dtype=object)
            guarded.isetitem(position, pd.array([as_text(cell) for cell in cells], dtype=object))
    # With both characters as the line end, a cell that holds either one is quoted.
    return guarded.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
