"""Columns on a number line: numbers, durations and dates."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.cells import (
    BLANK,
    FEWEST_ROWS,
    as_date,
    as_levels,
    cell_text,
    common_levels,
    round_grid,
)
from tabnet_core.data.columns.base import (
    BANDS,
    MOST_GROUPS,
    Cause,
    Column,
    Record,
    content_of,
    is_text,
    read_text,
)
from tabnet_core.data.parts import Part, parts_of_dates
from tabnet_core.errors import TabNetLensError
from tabnet_core.words import number_text

NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d[\d:.]* ?(?:Z|[+-]\d\d(?::?\d\d)?)?)?"

_OFFSET = r"(:[\d.]+) ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
_EPOCH, _DAY = pd.Timestamp("1970-01-01"), pd.Timedelta(days=1)
_LARGEST = 1e30  # leaves room to add such values up without overflowing float32
_FEW_VALUES, _THIN_BAND = 8, 0.05
_SIZE_QUANTILES, _FEWEST_SIZES = (0.05, 0.25, 0.5, 0.75, 0.95), 20
# A file's typical size must change by this factor, or by the lesser one if it leaves the range.
_OTHER_UNIT, _OTHER_UNIT_BEYOND, _FEWEST_FOR_A_UNIT = 8, 2, 10


@dataclass(frozen=True)
class Number(Column):
    """Also the base of whatever else lies on a number line."""

    kind = "number"
    is_ordered = True

    # Round values, so that they are no row's cell. Beyond the limits, a model has no ground.
    limits: list[float] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)  # quantiles of the cells' sizes, without zeros

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        if types.is_complex_dtype(cells):
            raise TabNetLensError(
                f"Complex data not supported: split column {cells.name!r} into real-valued ones."
            )
        return types.is_numeric_dtype(cells) or content_of(cells) in NUMBER_OBJECTS

    def fit(self, cells: pd.Series) -> Self:
        if not len(values := self._rising(cells)):
            return self
        step = _round_step(np.ptp(values))
        offset = np.floor(values[0] / step) * step if self._is_crowded(values) else 0.0
        low, high = self._limits(values)
        step = _round_step((high - low) / 30)
        return replace(
            self,
            offset=float(offset),
            blank_share=1 - len(values) / len(cells),
            limits=[float(np.floor(low / step) * step), float(np.ceil(high / step) * step)],
            sizes=[float(f"{size:.2g}") for size in _sizes(values, _FEWEST_SIZES)],
        )

    def from_lowest(self, cells: pd.Series) -> Self:
        """With codes that count from the very lowest cell, where they have an offset."""
        values = self._rising(cells)
        is_crowded = len(values) and self._is_crowded(values)
        return replace(self, offset=float(values[0])) if is_crowded else self

    def _rising(self, cells: pd.Series) -> np.ndarray:
        values = self.numbers(cells).clip(-_LARGEST, _LARGEST)
        return np.sort(values[~np.isnan(values)])

    def _limits(self, rising: np.ndarray) -> tuple[float, float]:
        return -_upper_limit(-rising[::-1]), _upper_limit(rising)

    def doubts(self, cells: pd.Series, codes: np.ndarray) -> dict[Cause, np.ndarray]:
        found, values = super().doubts(cells, codes), codes.astype(float) + self.offset
        if cause := self._other_unit(values[~np.isnan(values)]):
            return found | {cause: np.abs(values) > 0}
        low, high = self.limits or (-np.inf, np.inf)
        return found | {Cause.BELOW: values < low, Cause.ABOVE: values > high}

    def _other_unit(self, values: np.ndarray) -> Cause | None:
        """Whether the cells are typically far from training's, and their spread changed alike."""
        if not self.sizes or not len(new := _sizes(values, _FEWEST_FOR_A_UNIT)):
            return None
        least, lower, middle, upper, most = self.sizes
        factor = new[2] / middle
        is_outside = not self.limits[0] <= np.median(values[values != 0]) <= self.limits[1]
        enough = _OTHER_UNIT_BEYOND if is_outside else _OTHER_UNIT
        if least <= new[2] <= most or 1 / enough < factor < enough:
            return None
        spread, expected = new[3] - new[1], factor * (upper - lower)
        if not expected / 2.5 <= spread <= expected * 2.5:
            return None
        return Cause.LARGER if factor > 1 else Cause.SMALLER

    def _is_crowded(self, values: np.ndarray) -> bool:
        return bool(abs(values.min()) > 1e4 * np.ptp(values) > 0)

    def _typed(self, cells: pd.Series) -> pd.Series:
        if types.is_numeric_dtype(cells):
            return cells
        if content_of(cells) in Duration.CONTENTS and not self.written.get("notation"):
            return Duration(self.name).read(cells).dt.total_seconds()
        parsed = pd.to_numeric(cells.astype(object), errors="coerce")
        is_plain = self.written.get("decimal") != "," and not self.written.get("notation")
        return parsed if is_plain and parsed.count() == cells.count() else self._parse(cells)

    def _parse(self, cells: pd.Series) -> pd.Series:
        """Cells that fit no reading are blank if training had such text too, and else refused."""
        read = read_text(cells, self.written or {"kind": self.kind})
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

    def bands(self, cells: pd.Series, count: int = BANDS) -> pd.Series:
        """Rising. A value that many rows share, such as 0, ends a band."""
        values = self.numbers(cells)
        is_filled = ~np.isnan(values)
        if len(distinct := np.unique(values[is_filled])) <= _FEW_VALUES:
            texts = [self.text(cell, 15) for cell in self.cells_at(distinct)]
            rows = np.array([*texts, None], dtype=object)[np.searchsorted(distinct, values)]
            pooled = common_levels(as_levels(pd.Series(rows, name=cells.name)), MOST_GROUPS)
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
        for code, own in pd.Series(values[is_filled]).groupby(codes[is_filled]):
            if len(own) >= FEWEST_ROWS and own.min() == own.max():  # "7", not "over 6, up to 7"
                labels[code] = self.text(self.cells_at([own.min()])[0], 15)
        bands = pd.Categorical.from_codes(codes, labels).remove_unused_categories()
        return pd.Series(bands, cells.index, name=cells.name)


@dataclass(frozen=True)
class Duration(Number):
    """Seconds on the line. A time of day is the time since midnight."""

    CONTENTS: ClassVar = ("timedelta", "time")

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return content_of(cells) in cls.CONTENTS

    def _typed(self, cells: pd.Series) -> pd.Series:
        if content_of(cells) == "timedelta":
            return pd.to_timedelta(cells)
        if content_of(cells) == "time":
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
        return content_of(cells) in ("date", "datetime", "datetime64", "period")

    def fit(self, cells: pd.Series) -> Self:
        zone, own = "", getattr(cells.dtype, "tz", None)
        with suppress(KeyError, ValueError, TypeError):  # a zone that has no name
            zone = str(pd.Timestamp(0, tz=str(own)).tz) if own else ""
        return replace(Number.fit(replace(self, zone=zone), cells), sizes=[])

    def _limits(self, rising: np.ndarray) -> tuple[float, float]:
        """Later rows are what a model is for, so they may go as far again as training did."""
        low, high = super()._limits(rising)
        return low, high + max(high - low, 62)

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
        is_pattern = self.written.get("notation") and is_text(cells)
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

    def parts(self, position: int, codes: np.ndarray) -> list[Part]:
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


def _upper_limit(rising: np.ndarray) -> float:
    """Beyond the highest value by as much as its tail is long, but well short of twice as far."""
    middle, inner = rising[len(rising) // 2], rising[-min(FEWEST_ROWS, len(rising))]
    if inner > middle:  # a mistyped cell must not stretch the range
        rising = rising[rising <= inner + 10 * (inner - middle)]
    top, tenth = rising[-1], rising[-min(10, len(rising))]
    least = (top - rising[len(rising) // 20]) / np.clip(len(rising) / 10, 3, 10)  # few rows: more
    margin = max(min(top - tenth, (top - middle) / 2), least)
    if top == np.floor(top) and len(np.unique(rising[-len(rising) // 2 :])) > 1 + (top == 1):
        margin = max(margin, 1)  # the next year, or one more room
    return top + margin


def _sizes(values: np.ndarray, fewest: int) -> np.ndarray:
    if len(sizes := np.sort(np.abs(values[values != 0]))) < fewest:
        return sizes[:0]
    return np.interp(_SIZE_QUANTILES, np.linspace(0, 1, len(sizes)), sizes)  # np.quantile is slow


def _round_step(size: float) -> float:
    return 10.0 ** np.floor(np.log10(size or 1))


def _span(values: np.ndarray) -> float:
    return float(np.fmax.reduce(values, initial=np.nan) - np.fmin.reduce(values, initial=np.nan))
