"""`read_table`, and the fuller `read` behind it."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.options import ColumnType, Kind, ReadOptions
from tabnet_core.data.reading.result import PLURALS, Note, RawTable, Reading
from tabnet_core.data.reading.source import Source, binary_format, read_bytes, unpack
from tabnet_core.data.reading.stored import read_arff, read_columnar, read_json
from tabnet_core.data.reading.text import detect_encoding, guess_note, read_delimited, to_utf8
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.reading.workbook import read_workbook
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some

_DOCUMENT = re.compile(rb"(?i)\s*<(!doctype|html|table|\?xml|svg)|\{\\rtf")
_ARFF = re.compile(rb"(?i)\s*(?:%[^\r\n]*\s*)*+@relation\b")
_JSON = re.compile(rb'\s*(?:(?://|```)[^\r\n]*\s*)*+(?:\{\s*["}]|\[\s*[\[{\]])')
# A column with few strays was meant to be numbers or dates; one with many is a mixed column.
_STRAY_SHARE = 0.25


def read_table(
    source: Source,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    footer_rows: int | None = None,
    day_first: bool | None = None,
    blanks: Sequence[str] | None = None,
    types: Mapping[str, Kind] | None = None,
    undo: Sequence[str] = (),
    year_first: bool | None = None,
    last_year: int | None = None,
) -> pd.DataFrame:
    """Read a table from a file of any usual format, packed or not, with inferred dtypes.

    Everything is detected; an argument overrides what was. An ambiguous reading, and any row that
    is left out or padded, gives a `TabNetLensWarning`; a refused file, a `TabNetLensError`.

    Args:
        source: A path, or an open file such as an upload.
        sheet: A sheet, or a file in a zip, by name or by position from 0.
        encoding: For example "utf-8", "windows-1252" or "gbk".
        separator: One character. A space stands for any run of spaces.
        decimal: "." or ",". The other one is then a thousands mark.
        header_row: The line that holds the column names, counted from 1; 0 if none does.
        footer_rows: How many rows at the end are not data.
        day_first: Whether 03/04/2024 is the 3rd of April.
        blanks: The words that mean "no value", in place of NA, N/A, ?, - and the like.
        types: "number", "category", "boolean" or "date" by column name.
            Cells that do not fit become blanks.
        undo: Which of the reader's own mends to leave undone: "totals" keeps rows of totals,
            "merged" leaves merged cells blank, and "swapped" takes a sheet's dates as stored.
        year_first: Whether 23-05-17 is in 2023.
        last_year: The latest year that two digits stand for.
    """
    words = (blanks,) if isinstance(blanks, str) else None if blanks is None else tuple(blanks)
    kinds = {name: ColumnType(kind) for name, kind in (types or {}).items()}
    mends = (undo,) if isinstance(undo, str) else tuple(undo)
    layout = sheet, encoding, separator, decimal, header_row, footer_rows
    options = ReadOptions(*layout, day_first, words, kinds, mends, year_first, last_year)
    reading = read(source, options)
    reading.require_columns(options.types)
    for text in _warnings(reading):
        warnings.warn(text, TabNetLensWarning, stacklevel=2)
    return reading.table


def read(source: Source, options: ReadOptions | None = None) -> Reading:
    """Read a table and account for how. Pass an earlier `Reading.types` to read more rows alike."""
    options = options or ReadOptions()
    return type_cells(read_cells(source, replace(options, keeps_text=False)), options)


def read_cells(source: Source, options: ReadOptions) -> RawTable:
    """The table's cells as the file has them."""
    unpacked = unpack(read_bytes(source), options.sheet)
    is_archive = len(unpacked.members) > 1
    inner = replace(options, sheet=None) if is_archive else options
    if (stored := binary_format(unpacked.data)) == "Workbook":
        cells = read_workbook(unpacked.data[:], inner)
    elif stored:
        cells = read_columnar(unpacked.data[:], stored, unpacked.catalog, inner)
    else:
        cells = _read_text(unpacked.data, inner)
    cells.format = replace(cells.format, compression=unpacked.compression)
    if is_archive:
        cells.format = replace(cells.format, sheet=unpacked.member, sheets=unpacked.members)
    if others := [name for name in cells.format.sheets if name != cells.format.sheet]:
        text = f"{cells.format.sheet!r} was read. There is also {quote_some(others)}."
        cells.notes.insert(0, Note("sheet", text))
    # What the user chose needs no warning.
    chosen = {name for name, value in vars(options).items() if value is not None} - {"undo"}
    cells.notes = [note for note in cells.notes if not chosen & {*note.other, note.topic}]
    return cells


def _read_text(data: bytes, options: ReadOptions) -> RawTable:
    encoding = options.encoding or detect_encoding(data, options.likely_encoding)
    text = to_utf8(data, encoding)
    limits.check_unpacked_size(len(text))
    if _DOCUMENT.match(text):
        raise TabNetLensError("This is a web page or a document. Export the table as CSV or xlsx.")
    if _JSON.match(text) and not options.separator:
        cells = read_json(text[:])
    else:
        cells = (read_arff if _ARFF.match(text) else read_delimited)(text, options)
    cells.format = replace(cells.format, encoding=encoding)
    if not (options.encoding or encoding.startswith("utf")):
        cells.notes.insert(0, guess_note(text, encoding))
    return cells


def _warnings(reading: Reading) -> Iterator[str]:
    for note in reading.notes:
        other = {"types": dict(islice(note.types.items(), 5))} if note.types else note.other
        remedy = "".join(f" To change this, pass {key}={value!r}." for key, value in other.items())
        yield from [note.text + remedy] if note.is_warning else []
    for name, misfits in reading.misfits.items():
        if reading.types[name].kind == "category" and misfits.share <= _STRAY_SHARE:
            yield (
                f"{name!r} was read as text, because some cells are not {PLURALS[misfits.kind]}: "
                f"{misfits.listed}. To make them blanks, pass types={ {name: misfits.kind} }."
            )
