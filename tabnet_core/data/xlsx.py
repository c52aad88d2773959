"""Workbooks in which text is always text: never a formula, a link or a number."""

import io
import math
from collections.abc import Callable
from datetime import datetime
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from tabnet_core.errors import TabNetLensError

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_REPORT_ROWS = 500


def check_fits_sheet(rows: int, columns: int) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise TabNetLensError(
            f"A sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns, and this table has "
            f"{rows:,} and {columns:,}. Save it as CSV."
        )


def xlsx_bytes(table: pd.DataFrame, report: Callable[[float], None] = lambda done: None) -> bytes:
    """One sheet, without the index. `report` is given the share of rows written."""
    check_fits_sheet(*table.shape)
    content = io.BytesIO()
    book = Workbook(content, {"constant_memory": True, "remove_timezone": True, "use_zip64": True})
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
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
            elif not pd.isna(cell):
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
