"""Excel and OpenDocument workbooks, through calamine."""

import io
import re
from typing import Any

import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.extents import check_extents
from tabnet_core.data.reading.grid import Grid, assemble
from tabnet_core.data.reading.layout import HEAD_LINES, find_layout
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.records import Record
from tabnet_core.data.reading.result import Cells, FileFormat, Note
from tabnet_core.data.reading.source import UNPACK_ERRORS, ZIP_SIGNATURE, pick
from tabnet_core.data.reading.stored import cell_text, has_fraction
from tabnet_core.errors import TabNetLensError, quote_some

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_FRONT_MATTER = re.compile(
    r"read ?me|notes?|info(rmation)?|about|cover|contents|metadata|instructions?", re.IGNORECASE
)


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    try:
        if data.startswith(ZIP_SIGNATURE):
            check_extents(data)
        elif _ENCRYPTED in data:
            raise PasswordError
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = _sheet_names(workbook)
        is_chosen = options.sheet is not None
        name = _first_table(workbook, sheets) if options.sheet is None else options.sheet
        name = pick(sheets, name, "sheet")
        sheet = workbook.get_sheet_by_name(name)
        limits.check_shape(sheet.total_height, sheet.total_width, is_sheet=True)
        rows = sheet.to_python(skip_empty_area=False)
    except PasswordError:
        raise TabNetLensError(
            "This workbook is password-protected. Open it and save a copy without the password."
        ) from None
    except BaseException as error:
        if not _means_damage(error):
            raise
        raise TabNetLensError(
            "This workbook is truncated or damaged, or is another kind of document. "
            "Open it in a spreadsheet program and save it again as xlsx or CSV."
        ) from None
    cells = _sheet_cells(rows, FileFormat("Workbook", sheet=name, sheets=sheets), options)
    if len(sheets) > 1 and not is_chosen:
        others = quote_some([other for other in sheets if other != name])
        cells.notes.insert(0, Note("sheet", f"Sheet {name!r} was read. There is also {others}."))
    return cells


def _means_damage(error: BaseException) -> bool:
    """calamine panics on some damaged files, and Rust's exception for that cannot be imported."""
    is_known = isinstance(error, (CalamineError, RuntimeError, *UNPACK_ERRORS))
    is_panic = type(error).__name__ == "PanicException"
    return (is_known or is_panic) and not isinstance(error, TabNetLensError)


def _sheet_names(workbook: CalamineWorkbook) -> tuple[str, ...]:
    return tuple(s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)


def _first_table(workbook: CalamineWorkbook, sheets: tuple[str, ...]) -> str | int:
    """The first visible sheet that holds a table, and not a cover or notes."""
    if len(sheets) < 2:
        return 0
    visible = {s.name for s in workbook.sheets_metadata if str(s.visible).endswith(".Visible")}
    sizes = {}
    for name in sheets:
        start = workbook.get_sheet_by_name(name).to_python(nrows=50)
        filled = [sum(cell != "" for cell in row) for row in start]
        is_table = sum(count > 1 for count in filled) >= 3
        if is_table and name in visible and not _FRONT_MATTER.fullmatch(name.strip()):
            return name
        sizes[name] = sum(filled)
    return max(sizes, key=lambda name: sizes[name])


def _sheet_cells(rows: list[list[Any]], found: FileFormat, options: ReadOptions) -> Cells:
    first = next((i for i, row in enumerate(rows) if any(str(cell).strip() for cell in row)), None)
    if first is None:
        remedy = "Choose another sheet." if len(found.sheets) > 1 else "Save it with its table."
        raise TabNetLensError(f"Sheet {found.sheet!r} of this workbook is empty. {remedy}")

    def record(index: int) -> Record:
        return Record(index + 1, [cell_text(value) for value in rows[index]])

    head_end = min(len(rows), max(first, options.header_row or 0) + HEAD_LINES)
    layout = find_layout([record(index) for index in range(first, head_end)], options.header_row)
    grid = Grid.of(map(record, range(layout.first_line - 1, len(rows))), len(rows[0]))
    cells = assemble(grid, layout, found, options.footer_rows)
    # Columns have moved by now, so stored fractions are recognised by their text.
    fractions = {cell_text(v) for row in rows[first:head_end] for v in row if has_fraction(v)}
    for name, column in zip(cells.names, cells.columns, strict=True):
        pointed = column[:HEAD_LINES].filter(pc.match_substring(column[:HEAD_LINES], "."))
        if fractions.issuperset(pointed.to_pylist()) and len(pointed):
            cells.stored_numbers.add(name)
    return cells
