"""Workbooks in which text is always text: never a formula, a link or a number."""

import io
import math
import re
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from tabnet_core.errors import TabNetLensError

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_MOST_CHARACTERS = 32_767
_REPORT_ROWS = 500
_NUMERAL = re.compile(r"\s*[-+]?\d+(?:\.(\d{1,15})\d*)?(?:[eE][-+]?\d\d?)?\s*")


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
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
    places = [book.add_format({"num_format": "0." + "0" * n}) for n in range(_MOST_DIGITS + 1)]
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(map(str, table.columns)):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        _write_text(sheet, 0, column, name, bold)
    for row, cells in enumerate(table.itertuples(index=False, name=None), 1):
        if row % _REPORT_ROWS == 0:
            report(row / len(table))
        for column, cell in enumerate(cells):
            if isinstance(cell, datetime) and cell is not pd.NaT and cell.year >= 1900:
                has_time = cell.time() != datetime.min.time()
                sheet.write_datetime(row, column, cell, moment if has_time else day)
            elif is_numeral[column] and (found := _NUMERAL.fullmatch(str(cell))):
                decimals = found[1] or ""
                style = places[len(decimals)] if decimals.endswith("0") else None
                sheet.write_number(row, column, float(cell), style)
            elif pd.isna(cell) is not True:
                _write_cell(sheet, row, column, cell)
    book.close()
    return content.getvalue()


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
