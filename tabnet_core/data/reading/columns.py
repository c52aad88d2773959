"""Give one column of text its type, and say what was uncertain."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading import blanks, booleans, dates, numbers
from tabnet_core.data.reading.labels import Labels
from tabnet_core.data.reading.options import ColumnType, Kind, ReadOptions
from tabnet_core.data.reading.result import Misfits

# A column is worth parsing as a type when this share of the probed values looks like it.
_PROBE_SHARE = 0.3


@dataclass(frozen=True)
class Column:
    values: Any  # a NumPy or pandas array
    type: ColumnType
    # Cells that kept the column from a type or, if the type was asked for, became blanks.
    misfits: Misfits | None = None
    ambiguous: tuple[str, str] | None = None  # a cell with two readings, and the one taken
    proves_order: bool = False  # its dates are valid in one day-month order only
    words: tuple[str, str] | None = None  # for False and True
    units: tuple[str, ...] = ()


@dataclass(frozen=True)
class ColumnReader:
    """Types columns under the conventions of one file."""

    options: ReadOptions = field(default_factory=ReadOptions)
    decimal: str | None = None  # what the user chose, or else what the other columns prove
    day_first: bool | None = None  # likewise
    is_continental: bool = False  # the file has the marks of a decimal-comma, day-first locale
    lines: np.ndarray | None = None

    def read(self, cells: pa.Array, wanted: ColumnType | None = None) -> Column:
        """Infer the type of text `cells`, or force them into `wanted`."""
        if pa.types.is_string(cells.type) and (column := self._read_plain(cells, wanted)):
            return column
        labels = Labels.of(cells)
        if wanted and wanted.kind == "category":
            return self._category(labels, wanted)
        filled = labels.without(blanks.blank_among_values(labels.values, self.options.blanks))
        if wanted:
            readers = {"number": self._number, "date": self._date, "boolean": self._boolean}
            return readers[wanted.kind](filled, wanted)
        return self._infer(labels, filled)

    def _read_plain(self, cells: pa.Array, wanted: ColumnType | None) -> Column | None:
        kind = wanted.kind if wanted else None
        if kind in (None, "number"):
            values = numbers.plain_numbers(cells, self.options.blanks)
            if values is not None and not self._points_may_group(cells, wanted):
                return Column(numbers.whole_if_possible(values), ColumnType("number"))
        if kind in (None, "date") and not self.options.blanks:
            moments = dates.iso_dates(cells)
            return None if moments is None else Column(moments, ColumnType("date"))
        return None

    def _points_may_group(self, cells: pa.Array, wanted: ColumnType | None) -> bool:
        decimal = self.decimal or (wanted.decimal if wanted else None)
        may_be_comma = decimal == "," or (decimal is None and self.is_continental)
        return may_be_comma and bool(pc.any(pc.match_substring(cells, ".")).as_py())

    def _infer(self, labels: Labels, filled: Labels) -> Column:
        if not len(filled.values):
            text = self._category(labels, None)
            is_empty = text.values.isna().all()
            return (
                Column(np.full(len(labels.rows), np.nan), ColumnType("number"))
                if is_empty
                else text
            )
        if booleans.boolean_words(filled.values) and not self._has_third_answer(labels):
            return self._boolean(filled, None)
        probe, attempt = filled.probe(), None
        if sum(map(numbers.looks_numeric, probe)) >= _PROBE_SHARE * len(probe):
            attempt = None if numbers.has_codes(filled.values) else self._number(filled, None)
        elif sum(map(dates.looks_like_date, probe)) >= _PROBE_SHARE * len(probe):
            attempt = self._date(filled, None)
        if attempt and attempt.misfits is None:
            return attempt
        misfits = attempt.misfits if attempt else None
        return self._category(labels, None, misfits if misfits and misfits.share <= 0.5 else None)

    def _has_third_answer(self, labels: Labels) -> bool:
        """Beside Yes and No, None is an answer. Beside True and False, it is Python's blank."""
        words = {label.lower() for label in labels.values.to_pylist()}
        is_said_blank = any(word.lower() == "none" for word in self.options.blanks or ())
        return "none" in words and not words & {"true", "false"} and not is_said_blank

    def _category(
        self, labels: Labels, wanted: ColumnType | None, misfits: Misfits | None = None
    ) -> Column:
        kept = (*blanks.lookalike_labels(labels.values), *(wanted.labels if wanted else ()))
        labels = labels.without(blanks.blank_among_labels(labels.values, self.options.blanks, kept))
        if wanted:  # numbers used as labels: 3.0 in one file must be the 3 of another
            labels = Labels(numbers.without_point_zero(labels.values), labels.rows)
        values = pd.array(labels.text(), dtype="str")
        return Column(values, ColumnType("category", labels=tuple(sorted(set(kept)))), misfits)

    def _boolean(self, labels: Labels, wanted: ColumnType | None) -> Column:
        parsed = booleans.parse_booleans(labels.values)
        return Column(
            as_booleans(labels.spread(parsed)),
            ColumnType("boolean"),
            self._misfits(labels, "boolean", np.isnan(parsed)),
            words=booleans.boolean_words(labels.values),
        )

    def _number(self, labels: Labels, wanted: ColumnType | None) -> Column:
        parsed = numbers.parse_numbers(labels.values)
        is_proven = parsed.count(".") != parsed.count(",")
        if is_proven and not self.options.decimal:
            mark = max(".,", key=parsed.count)
        else:
            mark = self.decimal or (wanted and wanted.decimal) or self._likely_mark(labels)
        values = parsed.by_mark[mark]
        units = pd.Series(parsed.units[~np.isnan(values)]).value_counts().drop("", errors="ignore")
        if len(units) > 1:  # 5 kg and 5 lb are not the same number
            values = np.where(np.isin(parsed.units, units.index[1:]), np.nan, values)
        position, ambiguous = parsed.first_ambiguous(), None
        if position is not None and not is_proven and not self.options.decimal:
            ambiguous = (labels.values[position].as_py(), f"{values[position]:.15g}")
        return Column(
            numbers.whole_if_possible(labels.spread(values)),
            ColumnType("number", decimal=mark if is_proven or position is not None else None),
            self._misfits(labels, "number", np.isnan(values)),
            ambiguous,
            units=tuple(units.index[:1]),
        )

    def _likely_mark(self, labels: Labels) -> str:
        """The decimal mark for cells like 1,234 when nothing in the file proves one."""
        if not self.is_continental:
            return "."
        for mark, other in (",.", ".,"):
            has_mark = pc.match_substring(labels.values, mark)
            if pc.any(has_mark).as_py():
                # Beside 950, a cell like 1.200 is grouped: decimals come in equal lengths or vary.
                return mark if pc.all(has_mark).as_py() else other
        return "."

    def _date(self, labels: Labels, wanted: ColumnType | None) -> Column:
        parsed = dates.parse_dates(labels.values)
        is_proven = parsed.count(True) != parsed.count(False)
        if is_proven and self.options.day_first is None:
            day_first = parsed.count(True) > parsed.count(False)
        else:
            day_first = self._likely_order(labels, parsed, wanted)
        values = parsed.by_order[day_first]
        if wanted and np.isnat(values).all():
            values = dates.dates_from_numbers(numbers.parse_numbers(labels.values).by_mark["."])
        position, ambiguous = parsed.first_ambiguous(), None
        if position is not None and not is_proven and self.options.day_first is None:
            taken = pd.Timestamp(values[position])
            ambiguous = (labels.values[position].as_py(), f"{taken.day} {taken:%B %Y}")
        return Column(
            labels.spread(values),
            ColumnType("date", day_first=day_first if is_proven or position is not None else None),
            self._misfits(labels, "date", np.isnat(values)),
            ambiguous,
            proves_order=is_proven,
        )

    def _likely_order(self, labels: Labels, parsed: dates.Dates, wanted: ColumnType | None) -> bool:
        for order in (self.day_first, wanted.day_first if wanted else None, parsed.monthly_order()):
            if order is not None:
                return order
        has_points = pc.any(pc.match_substring_regex(labels.values[:20], r"^\d+\.")).as_py()
        return bool(has_points) or self.is_continental

    def _misfits(self, labels: Labels, kind: Kind, is_bad: np.ndarray) -> Misfits | None:
        return labels.misfits(kind, is_bad, self.lines) if is_bad.any() else None


def as_booleans(values: np.ndarray) -> Any:
    """Floats 0, 1 and NaN as booleans, nullable only where there are blanks."""
    is_blank = np.isnan(values)
    return pd.arrays.BooleanArray(values == 1, is_blank) if is_blank.any() else values == 1
