"""`read_table`, and the fuller `read` behind it."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.arff import read_arff
from tabnet_core.data.reading.columnar import read_columnar
from tabnet_core.data.reading.delimited import read_delimited
from tabnet_core.data.reading.json_records import read_json
from tabnet_core.data.reading.options import ColumnType, Kind, ReadOptions
from tabnet_core.data.reading.result import PLURALS, Cells, FileFormat, Note, Reading
from tabnet_core.data.reading.source import Source, binary_format, read_bytes, text_format, unpack
from tabnet_core.data.reading.text import to_utf8
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.reading.workbook import open_workbook, read_workbook
from tabnet_core.errors import TabNetLensWarning, quote_some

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
) -> pd.DataFrame:
    """Read a table from a file of any usual format, packed or not, with inferred dtypes.

    Everything is detected; an argument overrides what was. An ambiguous reading, and any row that
    is left out or padded, gives a `TabNetLensWarning`.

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

    Raises:
        TabNetLensError: The file is not a table, is damaged, or is past a limit.
    """
    words = (blanks,) if isinstance(blanks, str) else None if blanks is None else tuple(blanks)
    kinds = {name: ColumnType(kind) for name, kind in (types or {}).items()}
    options = ReadOptions(
        sheet, encoding, separator, decimal, header_row, footer_rows, day_first, words, kinds, undo
    )
    reading = read(source, options)
    reading.require_columns(options.types)
    for text in _warnings(reading):
        warnings.warn(text, TabNetLensWarning, stacklevel=2)
    return reading.table


def read(source: Source, options: ReadOptions | None = None) -> Reading:
    """Read a table and account for how. Pass an earlier `Reading.types` to read more rows alike."""
    options = options or ReadOptions()
    return type_cells(read_cells(source, replace(options, keeps_text=False)), options)


def read_cells(source: Source, options: ReadOptions) -> Cells:
    """The table's cells as the file has them."""
    unpacked = unpack(read_bytes(source), options.sheet)
    is_archive = len(unpacked.members) > 1
    inner = replace(options, sheet=None) if is_archive else options
    cells = _read_unpacked(unpacked.data, unpacked.catalog, inner)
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


def list_sheets(source: Source) -> FileFormat:
    """The sheets, or the files in a zip, to choose from when one of them cannot be read."""
    unpacked = unpack(read_bytes(source), None)
    if len(unpacked.members) < 2 and binary_format(unpacked.data) == "Workbook":
        with open_workbook(unpacked.data[:]) as (_, sheets):
            return FileFormat("Workbook", sheets=sheets)
    return FileFormat("", unpacked.compression, sheets=unpacked.members)


def _read_unpacked(data: bytes, catalog: bytes | None, options: ReadOptions) -> Cells:
    if (name := binary_format(data)) == "Workbook":
        return read_workbook(data[:], options)
    if name:
        return read_columnar(data[:], name, catalog, options)
    text, encoding, notes = to_utf8(data, options.encoding, options.likely_encoding)
    limits.check_unpacked_size(len(text))
    readers = {"ARFF": read_arff, "JSON": read_json, None: read_delimited}
    cells = readers[text_format(text, options.separator)](text, options)
    cells.format, cells.notes = replace(cells.format, encoding=encoding), notes + cells.notes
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
