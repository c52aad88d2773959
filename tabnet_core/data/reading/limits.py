"""The largest input that we read. Each limit is checked before the memory would be spent."""

from collections.abc import Iterator

import numpy as np

from tabnet_core.errors import TabNetLensError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
# Sheets, JSON, ARFF and statistics files pass through one Python object a cell.
MAX_SHEET_CELLS = 50_000_000


def check_file_size(size: int) -> None:
    _check(-(-size // MEGABYTE), MAX_FILE_BYTES // MEGABYTE, "The file has {:,} MB")


def check_unpacked_size(size: int) -> None:
    _check(-(-size // MEGABYTE), MAX_UNPACKED_BYTES // MEGABYTE, "The file unpacks to {:,} MB")


def byte_blocks(text: bytes, overlap: int = 0) -> Iterator[np.ndarray]:
    """Small enough to stay in the cache, where NumPy counts faster than `bytes.count`."""
    codes = np.frombuffer(text, np.uint8)
    return (codes[at : at + 100_000 + overlap] for at in range(0, len(codes), 100_000))


def count_lines(text: bytes) -> int:
    count = sum(int(np.count_nonzero(b == ord("\n"))) for b in byte_blocks(text))
    count += text[-1:] != b"\n"
    check_shape(count - 1, 1)
    return count


def check_shape(rows: int, columns: int, *, is_sheet: bool = False) -> None:
    _check(rows, MAX_ROWS, "The table has {:,} rows")
    _check(columns, MAX_COLUMNS, "The table has {:,} columns")
    _check(rows * columns, MAX_SHEET_CELLS if is_sheet else MAX_CELLS, "The table has {:,} cells")


def _check(size: int, limit: int, said: str) -> None:
    if size > limit:
        raise TabNetLensError(
            f"{said.format(size)}, more than the limit of {limit:,}. "
            "Save a sample of the rows, or fewer columns, and read that."
        )
