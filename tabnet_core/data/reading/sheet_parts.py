"""What calamine does not tell of a workbook: its extent, uncomputed formulas, some merges."""

import io
import re
import struct
import zipfile
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.source import ZIP_SIGNATURE

Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners, from 0

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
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


def uncomputed_formulas(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """The row and column of each. Programs that write xlsx store no value, or 0 for all."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP_SIGNATURE) else None
    if not archive or "xl/workbook.xml" not in archive.namelist():
        return []
    book = archive.read("xl/workbook.xml")
    entries = ElementTree.fromstring(book).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    part = _linked_part(archive, "workbook.xml", link)
    found = _FORMULA.findall(part) if b"</f>" in part else []
    are_zero = b"fullCalcOnLoad" in book and all(value == b"0" for *_, value in found)
    return [
        (int(row) - 1, _column_number(letters) - 1)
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
