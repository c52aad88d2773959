"""Workbooks in which text is always text: never a formula, a link or a number."""

import io
import math
import re
from collections.abc import Callable, Collection
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from tabnet_core.data.reading.cells import Formatted
from tabnet_core.errors import TabNetLensError

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_MOST_CHARACTERS = 32_767
_REPORT_ROWS = 500
_NUMERAL = re.compile(r"\s*-?(?:0|[1-9]\d{0,14})(?:\.(\d{1,15})\d*)?(?:[eE][-+]\d\d)?\s*")


def check_fits_sheet(rows: int, columns: int) -> None:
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
    check_fits_sheet(*table.shape)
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
