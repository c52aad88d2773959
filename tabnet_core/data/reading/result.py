"""What reading a file yields, at its two stages: an untyped `RawTable`, then a `Reading`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tabnet_core.data.reading.options import ColumnType, Kind, ReadOptions
from tabnet_core.errors import TabNetLensError, quote_some

SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "spaces"}
PLURALS = {"number": "numbers", "date": "dates", "boolean": "yes or no"}
DECIMAL_NAMES = {".": "point", ",": "comma"}


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]
    has_stray_quote: bool = False


class Note(NamedTuple):
    """Something the reader decided or left out, which the user should hear about."""

    topic: str
    text: str
    # False for a routine step that loses nothing and could hardly be wrong.
    is_warning: bool = True
    # The other reading, if there is one: a label for it, and the options that select it.
    other_label: str = ""
    other: Mapping[str, Any] = {}
    types: Mapping[str, Kind] = {}


@dataclass(frozen=True)
class FileFormat:
    """What was detected. A field that does not apply to the format is None."""

    name: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # counted from 1; 0 when the file has no header
    sheet: str | None = None
    sheets: tuple[str, ...] = ()

    def facts(self) -> dict[str, str]:
        """The fields that apply, labelled and worded for people."""
        facts = {
            "Format": f"{self.name} in {self.compression}" if self.compression else self.name,
            "Sheet": self.sheet,
            "Encoding": self.encoding,
            "Separator": SEPARATOR_NAMES.get(self.separator or "", self.separator),
            "Decimal mark": DECIMAL_NAMES.get(self.decimal or ""),
            "Header row": None if self.header_row is None else str(self.header_row or "none"),
        }
        return {label: value for label, value in facts.items() if value}


@dataclass
class RawTable:
    """A file's columns before typing: text, or typed already where the format stores types."""

    names: list[str]
    columns: list[pa.Array]
    format: FileFormat
    notes: list[Note] = field(default_factory=list)
    lines: Any = None  # where each row starts, in a file that has lines
    positions: list[int] = field(default_factory=list)  # in a sheet, of row labels and columns
    row_labels: pa.Array | None = None  # an unnamed first column of row names or numbers
    has_row_names: bool = False
    declared: dict[str, ColumnType] = field(default_factory=dict)  # types that the file states
    # Columns whose text we wrote from stored numbers, so their decimal mark is a point.
    stored_numbers: set[str] = field(default_factory=set)
    # Where each cell has a type of its own: the values of the row labels, then of each column.
    originals: list[list[Any]] = field(default_factory=list)


class Misfits(NamedTuple):
    """The cells of a column that are not of the type `kind`, which the others have."""

    kind: Kind
    share: float  # of the column's filled cells
    listed: str  # the first few, each with its place


class Remark(NamedTuple):
    """A note on one column, to follow "In 'price', ". It is a warning if it offers another way."""

    topic: str
    text: str
    other_kind: Any = None
    other_label: str = ""
    other: Mapping[str, Any] = {}  # as in a `Note`


@dataclass(frozen=True)
class TypedColumn:
    values: Any  # a NumPy or pandas array; None for numbers in too many units
    type: ColumnType
    # Cells that kept the column from a type or, if the type was asked for, became blanks.
    misfits: Misfits | None = None
    ambiguous: tuple[str, str] | None = None  # a cell with two readings, and the one taken
    proven_order: bool | None = None  # whether the day comes first, if only one order fits
    remarks: Sequence[Remark] = ()


@dataclass(frozen=True)
class Conventions:
    """What holds for all the columns of one file."""

    options: ReadOptions
    decimal: str | None = None  # what the user chose, or else what the other columns prove
    day_first: bool | None = None  # likewise
    is_continental: bool = False  # the file has the marks of a decimal-comma, day-first locale
    is_sheet: bool = False
    lines: np.ndarray | None = None


@dataclass(frozen=True)
class Reading:
    """A typed table, with an account of how it was read."""

    table: pd.DataFrame
    format: FileFormat
    types: dict[str, ColumnType]
    notes: list[Note]
    misfits: dict[str, Misfits]

    @property
    def boolean_words(self) -> dict[str, tuple[str, ...]]:
        return {name: kind.words for name, kind in self.types.items() if kind.words}

    def require_columns(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.types:
                close = get_close_matches(str(name), self.types, 1)
                hint = f"Did you mean {close[0]!r}? " if close else ""
                raise TabNetLensError(
                    f"The table has no column {name!r}. {hint}"
                    f"Its columns are {quote_some(list(self.types), 20)}."
                )


def shorten(text: str, length: int = 60) -> str:
    """One line of at most `length` characters, for quoting a cell or a line in a message."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


def name_lines(lines: list[int], limit: int = 8) -> str:
    """`line 4`, or `lines 4, 9 and 12 more`."""
    shown = ", ".join(str(line) for line in lines[:limit])
    more = f" and {len(lines) - limit:,} more" if len(lines) > limit else ""
    return f"line {shown}" if len(lines) == 1 else f"lines {shown}{more}"
