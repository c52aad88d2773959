"""What a caller can tell the reader. Whatever is left as None is detected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from tabnet_core.errors import TabNetLensError, quote_some

Kind = Literal["number", "category", "boolean", "date"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# What the reader does on its own, and `undo` switches off.
MENDS = ("totals", "merged", "swapped")
# What `off` switches off, for the new rows of a model whose table was read without it.
RULES = (
    "merged",
    "swapped",
    "sums",  # a total is known by its numbers, and not only by its name
    "formulas",  # those without stored values are blank
    "declared",  # the types, orders and periods that a file declares
    "notations",  # units, flags, limits, times and periods
    "marks",  # 120.-, $-, 80.50 Dr and 1234p
    "formats",  # a sheet's percentages and padded numbers are read as it shows them
    "years",  # the column decides the century of 55, and whether it comes first
    "clock",  # a time with an offset keeps its clock, and does not become UTC
)


@dataclass(frozen=True)
class ColumnType:
    """How a column was read: enough to read more rows of it in the same way."""

    kind: Kind
    decimal: str | None = None  # this and the order settle only cells that have two readings
    day_first: bool | None = None
    # Words that are usually blanks but are labels here, such as NA among country codes.
    labels: tuple[str, ...] = ()
    unit: str = ""
    # Of times, a key of `HOURS`. Of dates, a stated pattern, or "swapped" if a sheet did so.
    # Of labels, "text" if 3.0 is not 3. Of amounts, the negative one of "Dr" and "Cr". Of other
    # numbers, "share" if they lie between -1 and 1.
    notation: str = ""
    words: tuple[str, ...] = ()  # the file's own for False and True
    year_first: bool | None = None
    last_year: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise TabNetLensError(f"{self.kind!r} is no column type. Use {quote_some(KINDS)}.")
        object.__setattr__(self, "labels", tuple(self.labels))  # JSON gives a list
        object.__setattr__(self, "words", tuple(self.words))


@dataclass(frozen=True)
class ReadOptions:
    """The overrides of `read_table`, which documents them."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    day_first: bool | None = None
    blanks: tuple[str, ...] | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    undo: Sequence[str] = ()
    year_first: bool | None = None
    last_year: int | None = None
    likely_encoding: str | None = None  # for new rows of a run: that of its table
    off: Sequence[str] = ()  # of `RULES`
    keeps_text: bool = True  # if not, plain numbers may skip the stage of being text

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise TabNetLensError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise TabNetLensError(f"separator must be one character, not {self.separator!r}.")
        for name in ("header_row", "footer_rows"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < 0):
                raise TabNetLensError(f"{name} must be a whole number from 0 up, not {value!r}.")
        if self.last_year is not None and self.last_year not in range(1000, 3000):
            raise TabNetLensError(f"last_year must be a year like 2030, not {self.last_year!r}.")
        object.__setattr__(self, "undo", (self.undo,) if self.undo in MENDS else (*self.undo,))
        object.__setattr__(self, "off", tuple(self.off))
        if unknown := [name for name in self.undo if name not in MENDS]:
            raise TabNetLensError(f"undo takes {quote_some(MENDS)}, not {unknown[0]!r}.")

    def does(self, rule: str) -> bool:
        return rule not in self.off and rule not in self.undo

    def undoing(self, mend: str) -> dict[str, tuple[str, ...]]:
        return {"undo": (*self.undo, mend)}
