"""The kinds of column. Each is one class, named in `KINDS`, and no other code tells them apart.

A column reads cells in any form (`read`), turns them into the one number that models take
(`encode`, `decode`), names the inputs derived from it (`parts`), cuts itself into `bands`, and
prints its name and values (`label`, `text`).
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.calendar import CalendarPart, parts_of_dates
from tabnet_core.data.cells import (
    BLANK,
    Level,
    as_date,
    as_levels,
    cell_text,
    common_levels,
    level_key,
    plain_level,
    round_grid,
)
from tabnet_core.data.fixes import Fix, apply_fixes
from tabnet_core.errors import TabNetLensError
from tabnet_core.words import number_text

Record = Mapping[str, Any]  # how a table was read: a run's `spec.reading`

NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d[\d:.]* ?(?:Z|[+-]\d\d(?::?\d\d)?)?)?"

_OFFSET = r"(:[\d.]+) ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
_EPOCH, _DAY = pd.Timestamp("1970-01-01"), pd.Timedelta(days=1)
_LARGEST = 1e30  # leaves room to add such values up without overflowing float32
_FLAG_SPELLINGS = (("false", "0", "no"), ("true", "1", "yes"))
_MOST_GROUPS, _BANDS, _FEW_VALUES, _THIN_BAND = 20, 5, 8, 0.05


@dataclass(frozen=True)
class Column:
    """`column_of` makes one. Methods take cells in any form, and `read` them first."""

    kind: ClassVar[str]  # what to draw and edit it as: "number", "date" or "category"
    is_ordered: ClassVar[bool] = False

    name: str
    _: KW_ONLY
    levels: list[Level] = field(default_factory=list)  # by code
    # Subtracted before the cast to float32, where that would merge values (timestamps, dates).
    offset: float = 0.0
    unused: bool = False  # excluded, or blank in training: whatever it holds is read as blank
    written: dict[str, Any] = field(default_factory=dict)  # the reader's `ColumnType`, if any
    fixes: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        """Whether typed cells are of this kind."""
        raise NotImplementedError

    def fit(self, cells: pd.Series) -> Self:
        """With what it learns from training cells, of which some are filled."""
        return self

    def read(self, cells: pd.Series) -> pd.Series:
        """The cells as the training table had them, from text or any other form."""
        typed = self._typed(cells)
        if not self.fixes:
            return typed
        return apply_fixes(typed.to_frame(self.name), map(Fix.from_json, self.fixes))[self.name]

    def _typed(self, cells: pd.Series) -> pd.Series:
        return cells

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Float64 codes, with NaN for blank, infinite and unseen cells."""
        return np.full(len(cells), np.nan) if self.unused else self._codes(cells)

    def _codes(self, cells: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def decode(self, codes: np.ndarray) -> pd.Series:
        """Codes back in the user's own units and levels."""
        raise NotImplementedError

    def parts(self, position: int, codes: np.ndarray) -> list[CalendarPart]:
        """The further inputs that models get from this column of a table's training codes."""
        return []

    @property
    def unit(self) -> str:
        """What reading left off the numbers, such as "kmpl" or "€"."""
        return self.written.get("unit", "")

    @property
    def label(self) -> str:
        return name_and_unit(self.name, self.unit)

    def text(self, cell: Any, digits: int = 6, *, unit: bool = False) -> str:
        """A typed cell, for people."""
        return cell_text(cell, digits)

    def cuts(self, cells: pd.Series, intervals: int) -> list[Any]:
        """Rising round values with about equally many rows between. None where levels serve."""
        return []

    def bands(self, cells: pd.Series, count: int = _BANDS) -> pd.Series:
        """Each row's band, as a categorical of labels, which show no one row's cell."""
        return common_levels(as_levels(self.read(cells)), _MOST_GROUPS).set_axis(cells.index)

    def to_json(self) -> dict[str, Any]:
        return {"kind": type(self).__name__.lower(), **asdict(self)}

    @staticmethod
    def from_json(saved: Record) -> "Column":
        fields = dict(saved)
        return {kind.__name__.lower(): kind for kind in KINDS}[fields.pop("kind")](**fields)


@dataclass(frozen=True)
class Category(Column):
    kind = "category"

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return True

    def fit(self, cells: pd.Series) -> Self:
        found = self.read(cells).dropna().unique()
        by_key = {level_key(value): plain_level(value) for value in found}
        return replace(self, levels=sorted(by_key.values(), key=self._place))

    def _place(self, level: Level) -> Any:
        return isinstance(level, str), level

    def _typed(self, cells: pd.Series) -> pd.Series:
        is_mixed = cells.dtype.kind == "O" and _content(cells).startswith("mixed")
        if is_mixed and not all(map(types.is_hashable, cells.tolist())):
            raise TabNetLensError(
                f"Column {cells.name!r} holds lists or dictionaries. "
                "Spread it over columns of single values, or leave it out."
            )
        is_raw = self.written.get("kind") == "category" and _is_text(cells) and _can_read_text()
        if is_raw and not cells.dropna().isin(self.levels or cells.dropna()).all():
            return _read_text(cells, self.written).values  # as with padding, or ? for a blank
        return cells

    def _codes(self, cells: pd.Series) -> np.ndarray:
        positions, found = pd.factorize(self.read(cells))
        code_of = {level_key(level): code for code, level in enumerate(self.levels)}
        keys = [level_key(value) for value in found.tolist()]
        if keys and not code_of.keys() >= set(keys):
            code_of = self._other_spellings(keys, cells) | code_of
        codes = [code_of.get(key, np.nan) for key in keys]
        return np.array([*codes, np.nan], dtype=float)[positions]  # a blank's position is -1

    def _other_spellings(self, keys: list[str], cells: pd.Series) -> dict[str, int]:
        """A flag is the same flag as True, 1 or "yes", and "998 CC" is a file's 998."""
        known = [level_key(level) for level in self.levels]
        if all(self._side(key) is not None for key in known):
            code_of = {self._side(key): code for code, key in enumerate(known)}
            return {key: code_of[side] for key in keys if (side := self._side(key)) in code_of}
        if cells.dtype.kind in "fiuM" and set(known).isdisjoint(keys) and _can_read_text():
            values = _read_text(pd.Series(self.levels), {}).values.dropna()
            return {level_key(value): code for code, value in values.items()}
        return {}

    def _side(self, key: str) -> bool | None:
        no, yes = (key.strip().lower() in spellings for spellings in _FLAG_SPELLINGS)
        return yes if no or yes else None

    def decode(self, codes: np.ndarray) -> pd.Series:
        levels = np.array([*self.levels, None], dtype=object)
        return pd.Series(levels[np.nan_to_num(codes, nan=-1).astype(int)], name=self.name)


@dataclass(frozen=True)
class YesNo(Category):
    """It keeps the table's own two words, and takes any others for them."""

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return written.get("kind") == "boolean" or types.is_bool_dtype(cells)

    @property
    def words(self) -> tuple[Level, ...]:
        return tuple(self.written.get("words") or (False, True))

    def _side(self, key: str) -> bool | None:
        own = [str(word).lower() for word in self.words]
        return bool(own.index(key.lower())) if key.lower() in own else super()._side(key)

    def _place(self, level: Level) -> Any:
        return bool(self._side(level_key(level))), str(level)

    def _typed(self, cells: pd.Series) -> pd.Series:
        if types.is_bool_dtype(cells) and not self.written.get("words"):
            return cells
        sides = {cell: self._side(level_key(cell)) for cell in cells.dropna().unique()}
        if None in sides.values() and self.written and _can_read_text():
            cells, sides = _read_text(cells, self.written).values, {False: False, True: True}
        worded = {cell: cell if side is None else self.words[side] for cell, side in sides.items()}
        return cells.astype(object).map(worded)

    def text(self, cell: Any, digits: int = 6, *, unit: bool = False) -> str:
        side = self._side(level_key(cell))
        return cell_text(cell if side is None else self.words[side])


@dataclass(frozen=True)
class Number(Column):
    """Also the base of whatever else lies on a number line."""

    kind = "number"
    is_ordered = True

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        if types.is_complex_dtype(cells):
            raise TabNetLensError(
                f"Complex data not supported: split column {cells.name!r} into real-valued ones."
            )
        return types.is_numeric_dtype(cells) or _content(cells) in NUMBER_OBJECTS

    def fit(self, cells: pd.Series) -> Self:
        values = self.numbers(cells).clip(-_LARGEST, _LARGEST)
        values = values[~np.isnan(values)]
        if values.size and self._is_crowded(values):
            return replace(self, offset=float(values.min()))
        return self

    def _is_crowded(self, values: np.ndarray) -> bool:
        return bool(abs(values.min()) > 1e4 * np.ptp(values) > 0)

    def _typed(self, cells: pd.Series) -> pd.Series:
        if types.is_numeric_dtype(cells):
            return cells
        if _content(cells) in Duration.CONTENTS and not self.written.get("notation"):
            return Duration(self.name).read(cells).dt.total_seconds()
        parsed = pd.to_numeric(cells.astype(object), errors="coerce")
        is_plain = self.written.get("decimal") != "," and not self.written.get("notation")
        return parsed if is_plain and parsed.count() == cells.count() else self._parse(cells)

    def _parse(self, cells: pd.Series) -> pd.Series:
        """Cells that fit no reading are blank if training had such text too, and else refused."""
        read = _read_text(cells, self.written or {"kind": self.kind})
        if read.misfits and (not self.written or read.misfits.share > 0.5):
            raise TabNetLensError(
                f"Column {self.name!r} held {self.kind}s in training, but here it holds "
                f"{read.misfits.listed}. Correct those cells or leave them blank."
            )
        return read.values

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """Each cell's place on the number line, with NaN for a blank or an infinity."""
        values = self._on_line(self.read(cells)).to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isinf(values), np.nan, values)

    def _on_line(self, typed: pd.Series) -> pd.Series:
        return typed

    def cells_at(self, numbers: Any) -> pd.Series:
        """The reverse of `numbers`."""
        return pd.Series(numbers, dtype=float, name=self.name)

    def _codes(self, cells: pd.Series) -> np.ndarray:
        return (self.numbers(cells) - self.offset).clip(-_LARGEST, _LARGEST)

    def decode(self, codes: np.ndarray) -> pd.Series:
        return self.cells_at(codes.astype(float) + self.offset)

    def text(self, cell: Any, digits: int = 6, *, unit: bool = False) -> str:
        if pd.isna(cell) or not types.is_number(cell):
            return cell_text(cell, digits)
        return f"{number_text(cell, digits)} {self.unit * unit}".rstrip()

    def grid(self, cells: pd.Series, intervals: int) -> np.ndarray:
        """The `cuts`, on the number line."""
        return round_grid(self.numbers(cells), intervals)

    def cuts(self, cells: pd.Series, intervals: int) -> list[Any]:
        return self.cells_at(self.grid(cells, intervals)).tolist() if cells.nunique() > 2 else []

    def bands(self, cells: pd.Series, count: int = _BANDS) -> pd.Series:
        """Rising. A value that many rows share, such as 0, ends a band."""
        values = self.numbers(cells)
        is_filled = ~np.isnan(values)
        if len(distinct := np.unique(values[is_filled])) <= _FEW_VALUES:
            texts = [self.text(cell, 15) for cell in self.cells_at(distinct)]
            rows = np.array([*texts, None], dtype=object)[np.searchsorted(distinct, values)]
            pooled = common_levels(as_levels(pd.Series(rows, name=cells.name)), _MOST_GROUPS)
            order = sorted(pooled.cat.categories, key=lambda text: [*texts, text].index(text))
            return pooled.cat.reorder_categories(order).set_axis(cells.index)
        first, *inner = self.grid(cells, count)
        cuts = inner[:-1]
        if not cuts or (values <= first).sum() >= _THIN_BAND * is_filled.sum():
            cuts = [first, *cuts]
        texts = [self.text(cut, 15) for cut in self.cells_at(cuts)]
        between = [f"over {low}, up to {high}" for low, high in pairwise(texts)]
        labels = [f"up to {texts[0]}", *between, f"over {texts[-1]}", BLANK]
        codes = np.where(is_filled, np.searchsorted(cuts, values), len(labels) - 1)
        bands = pd.Categorical.from_codes(codes, labels).remove_unused_categories()
        return pd.Series(bands, cells.index, name=cells.name)


@dataclass(frozen=True)
class Duration(Number):
    """Seconds on the line. A time of day is the time since midnight."""

    CONTENTS: ClassVar = ("timedelta", "time")

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return _content(cells) in cls.CONTENTS

    def _typed(self, cells: pd.Series) -> pd.Series:
        if _content(cells) == "timedelta":
            return pd.to_timedelta(cells)
        if _content(cells) == "time":
            return pd.to_timedelta(cells.astype(object).map(str, na_action="ignore").str[:15])
        in_seconds = Number(self.name, written={"kind": "number", "notation": "s"})
        return self.cells_at(in_seconds.numbers(cells)).set_axis(cells.index)

    def _on_line(self, typed: pd.Series) -> pd.Series:
        return typed.dt.total_seconds()

    def cells_at(self, numbers: Any) -> pd.Series:
        return pd.to_timedelta(super().cells_at(numbers).round(6), unit="s")

    def grid(self, cells: pd.Series, intervals: int) -> np.ndarray:
        """Round in the largest unit of which the cells span several."""
        seconds = self.numbers(cells)
        unit = next((unit for unit in (86_400, 3600, 60) if _span(seconds) > 8 * unit), 1)
        return round_grid(seconds / unit, intervals) * unit


@dataclass(frozen=True)
class Date(Number):
    """Days since 1970 on the line, by the clock that the table was written by."""

    kind = "date"

    # Cells that state their own zone are moved to this one. Without it they keep their hour.
    zone: str = "UTC"

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return _content(cells) in ("date", "datetime", "datetime64", "period")

    def fit(self, cells: pd.Series) -> Self:
        zone, own = "", getattr(cells.dtype, "tz", None)
        with suppress(KeyError, ValueError, TypeError):  # a zone that has no name
            zone = str(pd.Timestamp(0, tz=str(own)).tz) if own else ""
        return Number.fit(replace(self, zone=zone), cells)  # type: ignore[return-value]

    def _is_crowded(self, values: np.ndarray) -> bool:
        return True

    def _typed(self, cells: pd.Series) -> pd.Series:
        if isinstance(cells.dtype, pd.PeriodDtype):
            return cells.dt.to_timestamp()
        if types.is_datetime64_any_dtype(cells) and not isinstance(cells.dtype, pd.ArrowDtype):
            return cells.dt.tz_convert(self.zone) if cells.dt.tz and self.zone else cells
        texts = cells.astype(object).map(str, na_action="ignore").astype("str")
        clocks = texts.str.replace(_OFFSET, r"\1", regex=True)
        dates = pd.to_datetime(clocks, errors="coerce", format="ISO8601", utc=True)
        is_pattern = self.written.get("notation") and _is_text(cells)
        if is_pattern or dates.count() < cells.count():
            return self._parse(cells)
        dates, has_offset = dates.dt.tz_localize(None), cells.notna() & (clocks != texts)
        if self.zone and has_offset.any():
            moved = pd.to_datetime(texts, format="ISO8601", utc=True).dt.tz_convert(self.zone)
            return dates.mask(has_offset, moved.dt.tz_localize(None))
        return dates

    def _on_line(self, typed: pd.Series) -> pd.Series:
        return (typed.dt.tz_localize(None) - _EPOCH) / _DAY

    def cells_at(self, numbers: Any) -> pd.Series:
        return _EPOCH + pd.to_timedelta((super().cells_at(numbers) * 86_400).round(), unit="s")

    def parts(self, position: int, codes: np.ndarray) -> list[CalendarPart]:
        return parts_of_dates(codes, position, self.offset)

    def grid(self, cells: pd.Series, intervals: int) -> np.ndarray:
        days = self.numbers(cells)
        a_day = 1 if _span(days) > 7 else 24 * 60
        return round_grid(np.floor(days * a_day), intervals) / a_day

    def cuts(self, cells: pd.Series, intervals: int) -> list[Any]:
        """In the cells' zone, so that they compare."""
        if cells.nunique() <= 2:
            return []
        dates = pd.DatetimeIndex([as_date(day) for day in self.grid(cells, intervals)])
        is_summer = np.zeros(len(dates), dtype=bool)
        return list(dates.tz_localize(self.read(cells).dt.tz, is_summer, "shift_forward").unique())


# The first that claims the cells has them.
KINDS: tuple[type[Column], ...] = (YesNo, Date, Duration, Number, Category)


def column_of(cells: pd.Series, reading: Record | None = None) -> Column:
    """The column of typed cells. `reading` gives its unit, its words and how to read more."""
    name, reading = str(cells.name), reading or {}
    written = dict(reading.get("types", {}).get(name, {}))
    fixes = [
        {**fix, "columns": [name]}
        for fix in reading.get("fixes", ())
        if name in fix["columns"] and not Fix.from_json(fix).drops_rows
    ]
    kind = next(kind for kind in KINDS if kind.claims(cells, written))
    column = kind(name, written=written, fixes=fixes)
    return column.fit(cells) if cells.notna().any() else replace(column, unused=True)


def column_spelled_by(cells: pd.Series) -> Column:
    """As `column_of`, but text that spells numbers, dates or yes and no is that, as in a file."""
    if not (_is_text(cells) and _can_read_text()):
        return column_of(cells)
    read = _read_text(cells, {})
    if read.type.kind == "category":
        return column_of(cells)
    return column_of(read.values, {"types": {str(cells.name): asdict(read.type)}})


def name_and_unit(name: str, unit: str) -> str:
    """`engine (CC)`, unless the name says its unit already."""
    is_said = re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", name, re.IGNORECASE)
    return name if not unit or is_said else f"{name} ({unit})"


def _content(cells: pd.Series) -> str:
    """pandas' word for what the cells hold, whether as objects, in NumPy or in Arrow."""
    if cells.dtype.kind == "m":
        return "timedelta"
    is_arrow = isinstance(cells.dtype, pd.ArrowDtype)
    return types.infer_dtype(cells.dropna().head(1).tolist() if is_arrow else cells.dropna())


def _is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind in "OU" and _content(cells) == "string"


def _can_read_text() -> bool:
    """The reader needs pyarrow, and a network must train without it."""
    return find_spec("pyarrow") is not None


def _read_text(cells: pd.Series, written: Record) -> Any:
    from tabnet_core.data.reading.options import ColumnType
    from tabnet_core.data.series import read_series

    return read_series(cells, ColumnType(**written) if written else None)


def _span(values: np.ndarray) -> float:
    return float(np.fmax.reduce(values, initial=np.nan) - np.fmin.reduce(values, initial=np.nan))
