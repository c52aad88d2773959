"""Excel and OpenDocument workbooks, through calamine."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

from tabnet_core.data.reading import limits, sheet_parts
from tabnet_core.data.reading.assembly import assemble
from tabnet_core.data.reading.grid import Grid
from tabnet_core.data.reading.layout import HEAD_LINES, find_layout
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import Cells, FileFormat, Note, Record
from tabnet_core.data.reading.source import ZIP_SIGNATURE, pick
from tabnet_core.data.reading.stored import cell_text, has_fraction
from tabnet_core.errors import TabNetLensError, quote_some

_FRONT_MATTER = r"(?i)read ?me|notes?|info(rmation)?|about|cover|contents|metadata|instructions?"


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    with open_workbook(data) as (workbook, sheets):
        name = _first_table(workbook, sheets) if options.sheet is None else options.sheet
        sheet = workbook.get_sheet_by_name(name := pick(sheets, name, "sheet"))
        limits.check_shape(sheet.total_height, sheet.total_width, is_sheet=True)
        rows, merges = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
        merges = sheet_parts.merged_ranges(data, name) if merges is None else merges
        formulas = [] if options.is_format_1 else sheet_parts.uncomputed_formulas(data, name)
    for row, column in formulas:
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = ""
    cells = _sheet_cells(rows, merges, FileFormat("Workbook", sheet=name, sheets=sheets), options)
    if names := _names_at(cells, {column for row, column in formulas if row + 1 >= cells.lines[0]}):
        text = f"In {names}, formulas have no stored values, so their cells are blank. Open the "
        text += "workbook in a spreadsheet program, recalculate it and save it."
        cells.notes.insert(0, Note("formulas", text))
    return cells


def _names_at(cells: Cells, columns: set[int]) -> str:
    return quote_some([cells.names[i] for i, at in enumerate(cells.positions) if at in columns])


@contextmanager
def open_workbook(data: bytes) -> Iterator[tuple[CalamineWorkbook, tuple[str, ...]]]:
    """The workbook and the names of its sheets. Damage met inside the block is named too."""
    try:
        if not data.startswith(ZIP_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in data:
            raise PasswordError
        sheet_parts.check_extents(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = workbook.sheets_metadata
        yield workbook, tuple(s.name for s in sheets if s.typ == SheetTypeEnum.WorkSheet)
    except PasswordError:
        raise TabNetLensError("This workbook has a password. Save a copy without it.") from None
    except BaseException as error:
        # calamine panics on some damaged files, and Rust's exception for that cannot be imported.
        is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not is_damage or isinstance(error, TabNetLensError | MemoryError):
            raise
        raise TabNetLensError(
            "This workbook is truncated or damaged, or is another kind of document. "
            "Open it in a spreadsheet program and save it again as xlsx or CSV."
        ) from None


def _first_table(workbook: CalamineWorkbook, sheets: tuple[str, ...]) -> str | int:
    """The first visible sheet that holds a table, and not a cover or notes."""
    visible = {s.name for s in workbook.sheets_metadata if str(s.visible).endswith(".Visible")}
    sizes = {}
    for name in sheets if len(sheets) > 1 else ():
        start = workbook.get_sheet_by_name(name).to_python(nrows=50)
        filled = [sum(cell != "" for cell in row) for row in start]
        is_table = sum(count > 1 for count in filled) >= 3
        if is_table and name in visible and not re.fullmatch(_FRONT_MATTER, name.strip()):
            return name
        sizes[name] = sum(filled)
    return max(sizes, key=sizes.__getitem__, default=0)


def _sheet_cells(rows: list[Any], merges: Any, found: FileFormat, options: ReadOptions) -> Cells:
    first = next((i for i, row in enumerate(rows) if any(str(cell).strip() for cell in row)), None)
    if first is None:
        remedy = "Choose another sheet." if len(found.sheets) > 1 else "Save it with its table."
        raise TabNetLensError(f"Sheet {found.sheet!r} of this workbook is empty. {remedy}")

    def record(index: int) -> Record:
        return Record(index + 1, [cell_text(value) for value in rows[index]])

    head_end = min(len(rows), max(first, options.header_row or 0) + HEAD_LINES)
    layout = find_layout([record(index) for index in range(first, head_end)], options.header_row)
    filled = _fill_merged(rows, merges, layout.first_line - 1) if options.does("merged") else set()
    grid = Grid.of(map(record, range(layout.first_line - 1, len(rows))), len(rows[0]))
    cells = assemble(grid, layout, found, options)
    for name, at in zip(cells.names, cells.positions, strict=True):
        start = [rows[line - 1][at] for line in cells.lines[:HEAD_LINES]]
        if any(map(has_fraction, start)) and not any("." in c for c in start if isinstance(c, str)):
            cells.stored_numbers.add(name)
    if names := _names_at(cells, filled):
        text = f"In {names}, a merged cell's value was given to all that it covers."
        cells.notes.append(Note("merged", text, True, "Undo", options.undoing("merged")))
    return cells


def _fill_merged(rows: list[list[Any]], merges: list[Any], first_row: int) -> set[int]:
    """Give the columns that changed. Words across columns are a heading or a note, and stay."""
    filled = set()
    for (top, left), (bottom, right) in merges:
        covered = rows[top : bottom + 1] if top >= first_row and left < len(rows[0]) else []
        value = covered[0][left] if covered else ""
        columns = range(len(rows[0]))[left : (left if isinstance(value, str) else right) + 1]
        for row, column in product(covered, columns):
            if row[column] == "" != value and any(cell != "" for cell in row):
                row[column] = value
                filled.add(column)
    return filled
