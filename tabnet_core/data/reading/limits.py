"""The largest input that we read. Each limit is checked before the memory would be spent."""

from tabnet_core.errors import TabNetLensError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
# A sheet is held as one Python object a cell.
MAX_SHEET_CELLS = 50_000_000

_REMEDY = "Save a sample of the rows, or fewer columns, and read that."


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TabNetLensError(
            f"The file is larger than the limit of {MAX_FILE_BYTES // MEGABYTE:,} MB. {_REMEDY}"
        )


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TabNetLensError(
            "The file unpacks to more than the limit of "
            f"{MAX_UNPACKED_BYTES // MEGABYTE:,} MB. {_REMEDY}"
        )


def check_shape(rows: int, columns: int, *, is_sheet: bool = False) -> None:
    sizes = {
        "rows": (rows, MAX_ROWS),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, MAX_SHEET_CELLS if is_sheet else MAX_CELLS),
    }
    for unit, (size, limit) in sizes.items():
        if size > limit:
            raise TabNetLensError(
                f"The table has {size:,} {unit}, more than the limit of {limit:,}. {_REMEDY}"
            )
