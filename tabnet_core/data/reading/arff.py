"""Weka's ARFF, dense or sparse. Its declared types are kept: {1, 2, 3} is a category."""

import re

import pyarrow as pa

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.grid import Grid
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import Cells, FileFormat, Record
from tabnet_core.data.reading.stored import named_cells
from tabnet_core.data.reading.vocabulary import USUAL_BLANKS, boolean_words
from tabnet_core.errors import TabNetLensError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")
_COMMENT = re.compile(rf"""^((?:{_QUOTED}|[^%]|(?<=[^\s,])%)*+)%.*""")
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_PARTS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M"}
_DATE_PARTS |= {"ss": "%S", "SSS": "%f", "a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%z", "'": ""}


def read_arff(text: bytes, options: ReadOptions) -> Cells:
    limits.count_lines(text)
    bare = (_COMMENT.sub(r"\1", s) if "%" in s else s for s in text[:].decode().split("\n"))
    lines = [(number, line.strip()) for number, line in enumerate(bare, 1) if line.strip()]
    start = next((i for i, (_, line) in enumerate(lines) if line.lower().startswith("@data")), None)
    attributes = [found for _, line in lines[:start] if (found := _ATTRIBUTE.match(line))]
    if start is None or not attributes or start == len(lines) - 1:
        raise TabNetLensError("This ARFF file needs @attribute lines, then @data and rows of data.")
    limits.check_shape(len(lines) - start - 1, len(attributes))
    types, zeros = zip(*(_declared(found[2]) for found in attributes), strict=True)
    records = (Record(n, _row(line, n, list(zeros))) for n, line in lines[start + 1 :])
    grid, names = Grid.of(records, len(attributes)), [_unquoted(found[1]) for found in attributes]
    cells = named_cells(names, grid.columns, FileFormat("ARFF"))
    declared = {name: kind for name, kind in zip(cells.names, types, strict=True) if kind}
    cells.lines, cells.stored_numbers = grid.lines, set(cells.names)
    cells.declared = {} if options.is_format_1 else declared
    return cells


def _declared(declaration: str) -> tuple[ColumnType | None, str]:
    """The type, if it is to be forced, and the value that a sparse row leaves out."""
    if declaration.startswith("{"):
        levels = [_unquoted(level) for level in _values(declaration[1:].rpartition("}")[0])]
        if boolean_words(pa.array(levels)):
            return ColumnType("boolean"), levels[0]
        return ColumnType("category", labels=tuple(USUAL_BLANKS & set(levels) - {"?"})), levels[0]
    word = declaration.split()[0].lower()
    if word == "relational":
        raise TabNetLensError("This ARFF file has a table inside each row. Flatten it in Weka.")
    if word == "date":
        pattern = _unquoted(declaration[4:]).replace("%", "")
        pattern = re.sub(r"(\w)\1*|'", lambda part: _DATE_PARTS.get(part[0], part[0]), pattern)
        parts = re.findall("%.", pattern)
        is_usable = {"%y", "%Y"} & set(parts) and len(set(parts)) == len(parts)
        return ColumnType("date", notation=pattern) if is_usable else None, ""
    if word == "string":
        return ColumnType("category", notation="text"), ""
    return (ColumnType("number"), "0") if word in ("numeric", "real", "integer") else (None, "")


def _values(line: str) -> list[str]:
    return _VALUE.findall(line) if "'" in line or '"' in line else re.split(r",\s*|\t+", line)


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), value[1:-1])
    return value


def _row(line: str, number: int, zeros: list[str]) -> list[str]:
    line = re.sub(r",\s*\{[\d.]+\}$", "", line)  # the row's weight
    if not line.startswith("{"):
        cells = [_unquoted(value) for value in _values(line.removesuffix(","))]
        cells = cells if len(cells) > 1 or len(zeros) == 1 else line.split()
        if len(cells) == len(zeros):
            return cells
        problem = f"has {len(cells)} values for {len(zeros)} attributes"
    else:
        try:
            for pair in filter(str.strip, _values(line[1:].removesuffix("}"))):
                index, value = pair.split(maxsplit=1)
                zeros[int(index)] = _unquoted(value)
            return zeros
        except (ValueError, IndexError):
            problem = "is not a list of attribute numbers and values"
    raise TabNetLensError(f"Line {number} of this ARFF file {problem}. Correct or remove it.")
