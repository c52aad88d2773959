"""What a caller can tell the reader. Whatever is left as None is detected."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from tabnet_core.errors import TabNetLensError, quote_some

Kind = Literal["number", "category", "boolean", "date"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class ColumnType:
    """How a column was read: enough to read more rows of it in the same way.

    `decimal` and `day_first` settle only the cells that could be read both ways.
    """

    kind: Kind
    decimal: str | None = None
    day_first: bool | None = None
    # Words that are usually blanks but are labels here, such as NA among country codes.
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise TabNetLensError(f"{self.kind!r} is no column type. Use {quote_some(KINDS)}.")

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "ColumnType":
        return cls(**{**saved, "labels": tuple(saved["labels"])})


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

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise TabNetLensError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise TabNetLensError(
                f"separator must be one character, such as ';', not {self.separator!r}. "
                "A space stands for any run of spaces."
            )
        for name in ("header_row", "footer_rows"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < 0):
                raise TabNetLensError(f"{name} must be a whole number from 0 up, not {value!r}.")

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "ReadOptions":
        types = {name: ColumnType.from_json(entry) for name, entry in saved["types"].items()}
        blanks = None if saved["blanks"] is None else tuple(saved["blanks"])
        return cls(**{**saved, "types": types, "blanks": blanks})
