"""Excel and OpenDocument workbooks: through calamine, and by hand what it does not tell."""

import io
import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import product, takewhile
from typing import IO, Any
from xml.etree import ElementTree
from xml.parsers import expat

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.cells import Formatted, Grid, cell_text, has_fraction
from tabnet_core.data.reading.layout import HEAD_LINES, find_layout
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import FileFormat, Note, RawTable, Record
from tabnet_core.data.reading.rows import assemble
from tabnet_core.data.reading.source import ZIP_SIGNATURE, pick
from tabnet_core.errors import TabNetLensError, quote_some

_Formats = dict[int, dict[int, str]]  # number formats by column and row
_FORMAT_TOKEN = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*]?.')
_FRONT_MATTER = r"(?i)read ?me|notes?|info(rmation)?|about|cover|contents|metadata|instructions?"


def read_workbook(data: bytes, options: ReadOptions) -> RawTable:
    with open_workbook(data) as (workbook, sheets):
        name = _first_table(workbook, sheets) if options.sheet is None else options.sheet
        sheet = workbook.get_sheet_by_name(name := pick(sheets, name, "sheet"))
        limits.check_shape(sheet.total_height, sheet.total_width, is_sheet=True)
        rows, merges = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
        merges = merged_ranges(data, name) if merges is None else merges
        book, styles, part = _xlsx_parts(data, name)
        formulas = _uncomputed_formulas(book, part) if options.does("formulas") else []
        formats = _number_formats(styles, part) if styles else {}
    found = _ERROR.findall(part) if b't="e"' in part and options.does("formats") else []
    errors = {_address(letters, row): text.decode() for letters, row, text in found}
    for (row, column), text in (errors | dict.fromkeys(formulas, "")).items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    file = FileFormat("Workbook", sheet=name, sheets=sheets)
    cells = _sheet_cells(rows, merges, formats, file, options)
    if names := _names_at(cells, {column for row, column in formulas if row + 1 >= cells.lines[0]}):
        text = f"In {names}, formulas have no stored values, so their cells are blank. Open the "
        text += "workbook in a spreadsheet program, recalculate it and save it."
        cells.notes.insert(0, Note("formulas", text))
    return cells


def _names_at(cells: RawTable, columns: set[int]) -> str:
    named = zip(cells.names, cells.positions[-len(cells.names) :], strict=True)
    return quote_some([name for name, at in named if at in columns])


@contextmanager
def open_workbook(data: bytes) -> Iterator[tuple[CalamineWorkbook, tuple[str, ...]]]:
    """The workbook and the names of its sheets. Damage met inside the block is named too."""
    try:
        if not data.startswith(ZIP_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in data:
            raise PasswordError
        check_extents(data)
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


def _sheet_cells(
    rows: list[Any], merges: Any, formats: _Formats, found: FileFormat, options: ReadOptions
) -> RawTable:
    first = next((i for i, row in enumerate(rows) if any(str(cell).strip() for cell in row)), None)
    if first is None:
        remedy = "Choose another sheet." if len(found.sheets) > 1 else "Save it with its table."
        raise TabNetLensError(f"Sheet {found.sheet!r} of this workbook is empty. {remedy}")

    def record(index: int) -> Record:
        return Record(index + 1, [cell_text(value) for value in rows[index]])

    head_end = min(len(rows), max(first, options.header_row or 0) + HEAD_LINES)
    layout = find_layout([record(index) for index in range(first, head_end)], options.header_row)
    filled = _fill_merged(rows, merges, layout.first_line - 1) if options.does("merged") else set()
    shown = [row[:] for row in rows] if formats and not options.does("formats") else rows
    for column, by_row in formats.items():
        _apply_formats(shown, column, by_row, layout.first_line - 1)
    grid = Grid.of(map(record, range(layout.first_line - 1, len(rows))), len(rows[0]))
    cells = assemble(grid, layout, found, options)
    if options.keeps_text:
        kept = [shown[line - 1] for line in cells.lines]
        cells.originals = [[row[at] for row in kept] for at in cells.positions]
    for name, at in zip(cells.names, cells.positions[-len(cells.names) :], strict=True):
        start = [rows[line - 1][at] for line in cells.lines[:HEAD_LINES]]
        if any(map(has_fraction, start)) and not any("." in c for c in start if type(c) is str):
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


Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners, from 0

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_ERROR = re.compile(  # such as #N/A, which calamine leaves blank
    rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?:<f\b[^>]*>(?:[^<]*</f>)?)?<v>(#[^<]*)'
)
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
# The records in which the binary formats state a sheet's first and last row and column.
_XLS_DIMENSION = re.compile(rb"\x00\x02\x0e\x00..\x00\x00(...\x00.\x00..)\x00\x00", re.DOTALL)
_XLSB_DIMENSION = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
_XLSB_MERGES = re.compile(rb"\xb1\x01\x04....((?:\xb0\x01\x10.{16})+)\xb2\x01\x00", re.DOTALL)


def check_extents(data: bytes) -> None:
    """calamine lays a sheet out in full, so one far-away cell could take all the memory."""
    if not data.startswith(ZIP_SIGNATURE):
        for rows, columns in struct.iter_unpack("<I2xH", b"".join(_XLS_DIMENSION.findall(data))):
            limits.check_shape(rows - 1, columns, is_sheet=True)
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_xlsx(archive.open(name))
            elif re.fullmatch(r"xl/worksheets/[^/]+\.bin", name):
                for found in _XLSB_DIMENSION.findall(archive.open(name).read(4096))[:1]:
                    top, bottom, left, right = struct.unpack("<4I", found)
                    limits.check_shape(bottom - top, right - left + 1, is_sheet=True)
        _scan_ods(archive, "")


def merged_ranges(data: bytes, sheet: str) -> list[Merge]:
    """Of an ods or xlsb sheet."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "xl/workbook.bin" not in archive.namelist():
        return _scan_ods(archive, sheet)
    # A sheet's record ends in its link, then its name with the length in front.
    name = sheet.encode("utf-16-le")
    entry = rb"((?:[ -~]\x00)+)" + re.escape(struct.pack("<I", len(name) // 2) + name)
    link = re.findall(entry, archive.read("xl/workbook.bin"))[0].decode("utf-16-le")
    records = b"".join(_XLSB_MERGES.findall(_linked_part(archive, "workbook.bin", link)))
    ranges = struct.iter_unpack("<3x4I", records)
    return [((top, left), (bottom, right)) for top, bottom, left, right in ranges]


def _xlsx_parts(data: bytes, sheet: str) -> tuple[bytes, bytes, bytes]:
    """The XML of the workbook, its styles and the sheet. All are empty for another format."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP_SIGNATURE) else None
    if not archive or "xl/workbook.xml" not in archive.namelist():
        return b"", b"", b""
    book = archive.read("xl/workbook.xml")
    styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    entries = ElementTree.fromstring(book).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    return book, styles, _linked_part(archive, "workbook.xml", link)


def _number_formats(styles: bytes, part: bytes) -> _Formats:
    """Only those that change what a number says: percentages, and digits that are padded."""
    tree, formats = ElementTree.fromstring(styles), defaultdict[int, dict[int, str]](dict)
    codes = {"9": "0%", "10": "0.00%"}  # built in
    codes |= {f.attrib["numFmtId"]: f.attrib["formatCode"] for f in tree.iterfind("*/{*}numFmt")}
    used = (codes.get(xf.get("numFmtId", ""), "") for xf in tree.iterfind("{*}cellXfs/{*}xf"))
    by_style = {b"%d" % style: code for style, code in enumerate(used) if _template(code)}
    cell = rb'c r="([A-Z]+)(\d+)"[^>]*? s="(%b)"' % b"|".join(by_style)
    for letters, row, style in re.findall(cell, part) if by_style else ():
        formats[_column_number(letters) - 1][int(row) - 1] = by_style[style]
    return formats


@lru_cache(maxsize=256)
def _template(code: str) -> str:
    """Such as "%" for a percentage, "{}{}-{}{}" for 00-00, and "" for any other number format."""
    tokens = list(takewhile(";".__ne__, _FORMAT_TOKEN.findall(code)))
    if "%" in tokens or tokens.count("0") < 2 or set(tokens) & set(".,#?/Ee{}"):
        return "%" * ("%" in tokens)
    shown = (t for t in tokens if t[0] not in "[_*" and not set(t) & set("{}"))
    return "".join("{}" if t == "0" else t.strip('"').removeprefix("\\") for t in shown)


def _apply_formats(rows: list[Any], column: int, codes: dict[int, str], first_row: int) -> None:
    """A column holds percentages as a whole, if most of it does, so that it has one scale."""
    in_sheet = range(first_row, len(rows)) if column < len(rows[0]) else ()
    numbers = [row for row in in_sheet if type(rows[row][column]) in (int, float)]
    are_percent = sum(_template(codes.get(row, "")) == "%" for row in numbers) > len(numbers) / 2
    for row in numbers:
        value, code = rows[row][column], codes.get(row, "General")
        if are_percent:
            cell = Formatted(f"{100 * value:.15g}%")
        elif (places := _template(code).count("{}")) and value >= 0 and value % 1 == 0:
            digits = f"{value:0{places}.0f}"
            cell = Formatted(_template(code).format(digits[: 1 - places], *digits[1 - places :]))
        else:
            continue
        cell.value, cell.number_format, rows[row][column] = value, code, cell


def _uncomputed_formulas(book: bytes, part: bytes) -> list[tuple[int, int]]:
    """The row and column of each. Programs that write xlsx store no value, or 0 for all."""
    found = _FORMULA.findall(part) if b"</f>" in part else []
    are_zero = b"fullCalcOnLoad" in book and all(value == b"0" for *_, value in found)
    return [
        _address(letters, row)
        for letters, row, attributes, value in found
        if are_zero or not (value or b't="str"' in attributes)
    ]


def _linked_part(archive: zipfile.ZipFile, book: str, link: str) -> bytes:
    links = ElementTree.fromstring(archive.read(f"xl/_rels/{book}.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _check_xlsx(part: IO[bytes]) -> None:
    stated = _DIMENSION.search(part.read(4096))
    if stated and _column_number(stated[1]) * int(stated[2]) <= limits.MAX_SHEET_CELLS:
        return
    # Formatting alone stretches the stated range, so look at the cells themselves.
    part.seek(0)
    while block := part.read(4 * limits.MEGABYTE):
        if found := _FILLED_CELL.findall(block):
            columns = max(map(_column_number, {letters for letters, _ in found}))
            limits.check_shape(int(found[-1][1]), columns, is_sheet=True)


def _address(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, _column_number(letters) - 1


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _scan_ods(archive: zipfile.ZipFile, sheet: str) -> list[Merge]:
    """Check all extents and give one sheet's merges. Rows and cells have counts, no addresses."""
    merges, name, row, column, width = [], "", 0, 0, 0

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal name, row, column, width
        if tag == "table:table":
            name, row, width = attributes.get("table:name", ""), 0, 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if name == sheet and (spanned := int(attributes.get("table:number-rows-spanned", 0))):
                merges.append(((row - 1, column), (row + spanned - 2, column)))
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                limits.check_shape(row, width := max(width, column), is_sheet=True)

    parser = expat.ParserCreate()
    parser.StartElementHandler = enter
    # On another format, or on damage, calamine will have its say.
    with suppress(KeyError, expat.ExpatError):
        parser.ParseFile(archive.open("content.xml"))
    return merges
