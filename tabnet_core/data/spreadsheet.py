"""CSV files and workbooks in which text is always text: never a formula, a link or a number."""

import io
import math
import re
from collections.abc import Callable, Collection
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

import pandas as pd
from pandas.api import types
from xlsxwriter import Workbook

from tabnet_core.data.reading.cells import Formatted
from tabnet_core.errors import TabNetLensError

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


_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_MOST_CHARACTERS = 32_767
_REPORT_ROWS = 500
_NUMERAL = re.compile(r"\s*-?(?:0|[1-9]\d{0,14})(?:\.(\d{1,15})\d*)?(?:[eE][-+]\d\d)?\s*")


def _check_fits_sheet(rows: int, columns: int) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise TabNetLensError(
            f"A sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns, and this table has "
            f"{rows:,} and {columns:,}. Save it as CSV."
        )


def _check_fits_cells(table: pd.DataFrame) -> None:
    """XlsxWriter would cut a longer text without a word."""
    for name, cells in table.items():
        texts = pd.Series([name, *(cells if cells.dtype.kind == "O" else ())], dtype=object)
        lengths = texts.astype("str").str.len()
        if lengths.max() > _MOST_CHARACTERS:
            raise TabNetLensError(
                f"A sheet's cell holds {_MOST_CHARACTERS:,} characters, and {str(name)[:60]!r} has "
                f"{lengths.max():,.0f} in row {lengths.idxmax() or 1:,}. Save the table as CSV."
            )


def xlsx_bytes(
    table: pd.DataFrame,
    report: Callable[[float], None] = lambda done: None,
    numbers: Collection[str] = (),
) -> bytes:
    """One sheet, without the index. `report` is given the share of rows written.

    In the columns `numbers`, text such as 12.50 becomes a number that is shown just so.
    """
    _check_fits_sheet(*table.shape)
    _check_fits_cells(table)
    is_numeral = table.columns.isin(list(numbers))
    content = io.BytesIO()
    book = Workbook(content, {"constant_memory": True, "remove_timezone": True, "use_zip64": True})
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    style = cache(lambda code: book.add_format({"num_format": code}))
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(map(str, table.columns)):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        _write_text(sheet, 0, column, name, bold)
    for row, cells in enumerate(table.itertuples(index=False, name=None), 1):
        if row % _REPORT_ROWS == 0:
            report(row / len(table))
        for column, cell in enumerate(cells):
            if pd.isna(cell) is True:
                continue
            if isinstance(cell, Formatted):
                sheet.write_number(row, column, cell.value, style(cell.number_format))
            elif code := _time_format(cell):
                sheet.write_datetime(row, column, cell, style(code))
            elif (
                is_numeral[column] and isinstance(cell, str) and (found := _NUMERAL.fullmatch(cell))
            ):
                shown = (
                    style("0." + "0" * len(found[1])) if (found[1] or "").endswith("0") else None
                )
                sheet.write_number(row, column, float(cell), shown)
            else:
                _write_cell(sheet, row, column, cell)
    book.close()
    return content.getvalue()


def _time_format(cell: Any) -> str:
    """Empty unless it is a date, time or duration that a sheet can hold."""
    if isinstance(cell, date) and cell.year >= 1900:
        return "yyyy-mm-dd" + " hh:mm:ss" * (isinstance(cell, datetime) and cell.time() != time())
    is_duration = isinstance(cell, timedelta) and cell >= timedelta()
    return "[h]:mm:ss" if is_duration else "hh:mm:ss" * isinstance(cell, time)


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    is_number = pd.api.types.is_float(cell) and math.isfinite(cell)
    if pd.api.types.is_bool(cell):
        sheet.write_boolean(row, column, bool(cell))
    elif is_number or (pd.api.types.is_integer(cell) and abs(cell) < 10**_MOST_DIGITS):
        sheet.write_number(row, column, cell)
    else:
        _write_text(sheet, row, column, str(cell))


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    # XlsxWriter takes text between these tags for its own markup, and would not escape it.
    is_markup = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, f"{text} " if is_markup else text, style)
