"""`read_table`, and the fuller `read` behind it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from tabnet_core.data.reading.arff import read_arff
from tabnet_core.data.reading.charsets import plain_line_ends, to_utf8
from tabnet_core.data.reading.clean import read_clean
from tabnet_core.data.reading.delimited import read_delimited
from tabnet_core.data.reading.json_records import read_json
from tabnet_core.data.reading.options import ColumnType, Kind, ReadOptions
from tabnet_core.data.reading.parquet import read_parquet
from tabnet_core.data.reading.result import PLURALS, Cells, Note, Reading
from tabnet_core.data.reading.signatures import binary_format, text_format
from tabnet_core.data.reading.source import Source, opened, unpack
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.reading.workbook import read_workbook
from tabnet_core.errors import TabNetLensWarning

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
) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, JSON or ARFF, packed or not, with inferred dtypes.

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

    Raises:
        TabNetLensError: The file is not a table, is damaged, or is past a limit.
    """
    options = ReadOptions(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header_row=header_row,
        footer_rows=footer_rows,
        day_first=day_first,
        blanks=(blanks,) if isinstance(blanks, str) else None if blanks is None else tuple(blanks),
        types={name: ColumnType(kind) for name, kind in (types or {}).items()},
    )
    reading = read(source, options)
    reading.require_columns(options.types)
    for text in _warnings(reading):
        warnings.warn(text, TabNetLensWarning, stacklevel=2)
    return reading.table


def read(source: Source, options: ReadOptions | None = None) -> Reading:
    """Read a table and account for how. Pass an earlier `Reading.types` to read more rows alike."""
    options = options or ReadOptions()
    with opened(source) as (content, path):
        cells = read_clean(content, path, options) or _read_any(bytes(content), options)
    # What the user chose needs no warning.
    cells.notes = [n for n in cells.notes if all(getattr(options, k) is None for k in n.other)]
    return type_cells(cells, options)


def _read_any(data: bytes, options: ReadOptions) -> Cells:
    unpacked = unpack(data, options.sheet)
    is_archive = len(unpacked.members) > 1
    cells = _read_cells(unpacked.data, replace(options, sheet=None) if is_archive else options)
    cells.format = replace(cells.format, compression=unpacked.compression)
    if is_archive:
        cells.format = replace(cells.format, sheet=unpacked.member, sheets=unpacked.members)
    cells.notes[:0] = unpacked.notes
    return cells


def _read_cells(data: bytes, options: ReadOptions) -> Cells:
    match binary_format(data):
        case "workbook":
            return read_workbook(data, options)
        case "parquet":
            return read_parquet(data)
    text, encoding, notes = to_utf8(data, options.encoding)
    text = plain_line_ends(text)
    match text_format(text):
        case "arff":
            cells = read_arff(text, encoding)
        case "json" if options.separator is None:
            cells = read_json(text, encoding)
        case _:
            cells = read_delimited(text, encoding, options)
    cells.notes[:0] = notes
    return cells


def _warnings(reading: Reading) -> list[str]:
    texts = [note.text + _override(note) for note in reading.notes if note.is_warning]
    for name, misfits in reading.misfits.items():
        if reading.types[name].kind == "category" and misfits.share <= _STRAY_SHARE:
            texts.append(
                f"{name!r} was read as text, because some cells are not {PLURALS[misfits.kind]}: "
                f"{misfits.listed()}. To make them blanks, pass types={ {name: misfits.kind} }."
            )
    return texts


def _override(note: Note) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in note.other.items())
    return f" To change this, pass {arguments}." if arguments else ""
