"""How far a zipped workbook's sheets reach, found without laying them out.

calamine lays a sheet out in full, so one far-away cell could take all the memory.
"""

import io
import re
import zipfile
from contextlib import suppress
from typing import IO
from xml.parsers import expat

from tabnet_core.data.reading import limits

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def check_extents(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    _check_xlsx(part)
            elif name == "content.xml":
                # calamine is the judge of whether the file is damaged.
                with archive.open(name) as part, suppress(expat.ExpatError):
                    parser = expat.ParserCreate()
                    parser.StartElementHandler = _OdsCursor().enter
                    parser.ParseFile(part)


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


class _OdsCursor:
    """OpenDocument gives no addresses: rows and cells follow each other, each with a count."""

    def __init__(self) -> None:
        self.row = self.column = self.width = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.row = self.width = 0
        elif tag == "table:table-row":
            self.row += int(attributes.get("table:number-rows-repeated", 1))
            self.column = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self.width = max(self.width, self.column)
                if self.row * self.width > limits.MAX_SHEET_CELLS:
                    limits.check_shape(self.row, self.width, is_sheet=True)
