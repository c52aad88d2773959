"""Dates in their common spellings, with or without a time. Zoned times become UTC."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.cells import Labels, first_doubt, matches, proven_way
from tabnet_core.data.reading.numbers import sure_numbers
from tabnet_core.data.reading.options import ColumnType
from tabnet_core.data.reading.result import Conventions, Remark, TypedColumn

_MONTH_NAMES = (
    "january jan januar janvier janv enero ene gennaio janeiro januari",
    "february feb februar février févr febrero febbraio fevereiro februari",
    "march mar märz mrz mär mars marzo março maart",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug août agosto ago augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {name: i + 1 for i, names in enumerate(_MONTH_NAMES) for name in names.split()}
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d{2})"
_ERA = r"(?P<year>(?:19|20)\d\d)"
_QUARTER = r"(?:q|qtr\.? ?|quarter |t|k)(?P<quarter>[1-4])"
_NTH_QUARTER = r"(?P<quarter>[1-4])(?:q|(?:st|nd|rd|th|\.)? ?(?:quarter|qtr\.?|quartal|trimestre))"
_TIMED = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<day>.{4,40}?)"
    r"(?:(?:t|,? +|:| at )(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>am|pm)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
_TIMED_PATTERN = re.compile(_TIMED, re.ASCII)
# `first` and `then` are the day and the month, in an order that the spelling does not give.
_DAYS = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d{1,2})[-/.月](?P<day>\d{1,2})日?",
    rf"(?P<first>\d{{1,2}})[-/](?P<then>\d{{1,2}})[-/]{_YEAR}",
    r"(?P<first>\d{1,2})\. ?(?P<then>\d{1,2})\. ?(?P<year>\d{4})",
    r"(?P<first>\d\d)\.(?P<then>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is a version
    rf"{_DAY}(?:[-/ ]| de | of )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_NAME}[-/ ](?P<year>\d{{4}})",
    rf"{_ERA}-(?P<month>0[1-9]|1[0-2])",
)
# Each stands for its first day.
_PERIODS = (
    rf"{_ERA}[-/._: ]?{_QUARTER}",
    rf"{_ERA}[-/._ ]{_NTH_QUARTER}",
    rf"{_ERA}[. 年]第?(?P<quarter>[1-4])(?:/4|季度?)",
    rf"{_QUARTER}(?:[-/._ ]|, )?{_ERA}",
    rf"{_NTH_QUARTER}[-/ ]?{_YEAR}",
    r"q(?P<quarter>[1-4])(?:[-/ ]| ?')(?P<year>[012]\d)",
    r"(?P<year>[012]\d)q(?P<quarter>[1-4])",
    rf"{_ERA}[- ]?[hs](?P<half>[12])",
    rf"{_NAME} ?- ?(?:mar|jun|sep|dec)[a-z]* {_ERA}",
    rf"{_ERA}(?:[- ]?m|年)(?P<month>\d\d?)月?",
    rf"{_ERA}[- ]{_NAME}",
    rf"{_NAME}-(?P<year>\d\d)",  # as spreadsheets write months
    rf"(?P<month>0[1-9]|1[0-2])[-/]{_ERA}",
    rf"{_ERA}-?w(?P<week>\d\d)",
)
_SPELLINGS = [re.compile(spelling, re.ASCII) for spelling in (*_PERIODS, *_DAYS)]
_ISO = r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*)?$"
_SHEET_DAY = r"^[2-5]\d{4}(?:\.\d+)?$"  # a date whose cell has lost its format


def looks_like_date(cell: str) -> bool:
    found = len(cell) < 60 and re.search(r"\d\d", cell) and _TIMED_PATTERN.match(cell.lower())
    return bool(found and any(spelling.fullmatch(found["day"]) for spelling in _SPELLINGS))


def iso_dates(cells: pa.Array) -> np.ndarray | None:
    """The fast path: dates if every cell is written like 2024-01-31 12:00, else None."""
    try:
        is_iso = matches(cells[:50], _ISO).all()
        return cells.cast(pa.timestamp("us")).to_numpy(False, writable=True) if is_iso else None
    except pa.ArrowInvalid:
        return None


def read_dates(labels: Labels, wanted: ColumnType | None, file: Conventions) -> TypedColumn:
    chosen, notation, remarks = file.options.day_first, wanted.notation if wanted else "", []
    is_strict = not file.options.does("notations")
    by_order = _parse(labels.values, _SPELLINGS[len(_PERIODS) if is_strict else 0 :])
    proven, doubt = proven_way(by_order), first_doubt(by_order)
    has_points = bool(matches(labels.values[:20], r"^\d+\.").any())
    orders = (chosen, proven, file.day_first, wanted and wanted.day_first, _monthly_order(by_order))
    day_first = next((bool(o) for o in orders if o is not None), has_points or file.is_continental)
    values = by_order[day_first]
    if "%" in notation and chosen is None:  # the file states its pattern
        stated = _coerced(labels.values.to_pandas(), format=notation)
        values, doubt = np.where(np.isnat(stated), values, stated), None
    if wanted and np.isnat(values).all():
        values = _from_numbers(sure_numbers(labels.values)["."])
    elif file.is_sheet and not is_strict and (is_day := matches(labels.values, _SHEET_DAY)).any():
        values[is_day] = _from_numbers(labels.values.filter(is_day).cast(pa.float64()).to_numpy())
    if file.is_sheet and file.options.does("swapped") and doubt is None:
        is_stored = matches(labels.values, _ISO)
        turned = _coerced(pd.Index(values).strftime("%Y-%d-%m %X.%f"), format="ISO8601")
        if _were_swapped(values, turned, is_stored, proven is not None, notation):
            values, notation = np.where(is_stored, turned, values), "swapped"
            text = "the sheet swapped day and month where it could, and left other dates as text. "
            text += f"They were swapped back: {labels.example(is_stored, values)}."
            remarks.append(Remark("swapped", text))
    ambiguous = None
    if doubt is not None and proven is None and chosen is None:
        taken = pd.Timestamp(values[doubt])
        ambiguous = (labels.values[doubt].as_py(), f"{taken.day} {taken:%B %Y}")
    order = None if proven is None and doubt is None else day_first
    kind = ColumnType("date", day_first=order, notation=notation)
    misfits = labels.misfits("date", np.isnat(values), file.lines)
    return TypedColumn(labels.spread(values), kind, misfits, ambiguous, proven, remarks=remarks)


def _parse(labels: pa.Array, spellings: list[re.Pattern[str]]) -> dict[bool, np.ndarray]:
    """With the day first and not, NaT where there is no date. Each day is read only once."""
    parts = pc.extract_regex(pc.utf8_lower(labels), _TIMED)
    days, times, by_order = parts.field("day").dictionary_encode(), _times(parts), {}
    texts = days.dictionary.to_pylist()
    found = [next(filter(None, (s.fullmatch(text) for s in spellings)), None) for text in texts]
    for day_first in (True, False):
        read = np.array([match and _day(match.groupdict(), day_first) for match in found], "M8[us]")
        by_order[day_first] = read[days.indices.to_numpy()] + times
    return by_order


def _day(fields: dict[str, str], day_first: bool) -> date | None:
    month = _MONTHS.get(fields.pop("name", ""), 1)
    found = {name: int(digits) for name, digits in fields.items()}
    year = found["year"] + (len(fields["year"]) == 2) * (2000 if found["year"] < 69 else 1900)
    month += 3 * (found.get("quarter", 1) - 1) + 6 * (found.get("half", 1) - 1)
    day, month = found.get("day", 1), found.get("month", month)
    if "first" in found:
        day, month = (found["first"], found["then"])[:: 1 if day_first else -1]
    try:
        is_week = "week" in found
        return date.fromisocalendar(year, found["week"], 1) if is_week else date(year, month, day)
    except ValueError:
        return None


def _times(parts: pa.StructArray) -> np.ndarray:
    def digits(name: str, places: int = 0) -> np.ndarray:
        text = pc.utf8_slice_codeunits(pc.utf8_rpad(parts.field(name), places or 1, "0"), 0, 6)
        return text.cast(pa.int64()).to_numpy()

    hour, minute, second, half = *map(digits, ("hour", "minute", "second")), parts.field("half")
    exists = (hour <= 24) & (minute < 60) & (second <= 60)
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "p"), hour)
    zone = 60 * digits("zone_hours") + digits("zone_minutes")
    zone = np.where(matches(parts.field("zone_sign"), "-"), -zone, zone)
    micros = ((hour * 60 + minute - zone) * 60 + second) * 1_000_000 + digits("fraction", 6)
    return np.where(exists, micros.astype("m8[us]"), np.timedelta64("NaT"))


def _coerced(cells: object, format: str) -> np.ndarray:
    dates = pd.Index(pd.to_datetime(cells, format=format, errors="coerce", utc=True))
    return dates.tz_convert(None).to_numpy("M8[us]")


def _from_numbers(values: np.ndarray) -> np.ndarray:
    """Read numbers that stand for dates: years, spreadsheet days, 20240131, or Unix time."""
    size = np.median(values[np.isfinite(values)]) if np.isfinite(values).any() else 0
    if 1_000 <= size < 3_000 or 1e7 <= size < 3e7:
        return _coerced([f"{value:.0f}" for value in values], "%Y" if size < 3_000 else "%Y%m%d")
    seconds = (values - 25_569) * 86_400 if size < 1e6 else values / (1e3 if size > 1e11 else 1)
    seconds = np.where(np.abs(seconds) < 5e10, seconds, np.nan)  # the calendar's start is near
    return np.rint(seconds * 1e3).astype("M8[ms]").astype("M8[us]")


def _monthly_order(by_order: dict[bool, np.ndarray]) -> bool | None:
    """The order in which every date is the first of a month, as in monthly figures."""
    for day_first, dates in by_order.items():
        dates = dates[~np.isnat(dates)]
        if len(np.unique(dates.astype("M8[Y]"))) > 1 and (dates == dates.astype("M8[M]")).all():
            return day_first
    return None


def _were_swapped(
    values: np.ndarray, turned: np.ndarray, is_stored: np.ndarray, is_proven: bool, notation: str
) -> bool:
    """A sheet of the other order converts just the dates that it can misread."""
    typed, turned = values[~is_stored & ~np.isnat(values)].astype("M8[M]"), turned[is_stored]
    is_likely = len(typed) > len(turned) / 3 or np.isin(typed, turned.astype("M8[M]")).all()
    can_be = not np.isnat(turned).any() and (turned != values[is_stored]).any()
    return bool(can_be and (notation == "swapped" or (is_proven and is_likely)))
