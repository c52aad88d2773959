"""Dates in their common spellings, with or without a time. Zoned times become UTC."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

DATE_DTYPE = "datetime64[us]"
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
_TIME = (
    r"(?:(?:t|,? +|:| at )(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>am|pm)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
# `first` and `then` are the day and the month, in an order that the spelling does not give.
_SPELLINGS = [
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?{date}{_TIME}$"
    for date in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d{1,2})[-/.月](?P<day>\d{1,2})日?",
        rf"(?P<first>\d{{1,2}})[-/](?P<then>\d{{1,2}})[-/]{_YEAR}",
        r"(?P<first>\d{1,2})\. ?(?P<then>\d{1,2})\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d)\.(?P<then>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is a version
        rf"{_DAY}(?:[-/ ]| de | of )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        rf"{_NAME}[-/ ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])",
    )
]
_PATTERNS = [re.compile(spelling, re.ASCII) for spelling in _SPELLINGS]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*)?")


@dataclass(frozen=True)
class Dates:
    """Text read in both orders. NaT marks what is no date in that order."""

    by_order: dict[bool, np.ndarray]  # the key says whether the day comes first

    def count(self, day_first: bool) -> int:
        return int((~np.isnat(self.by_order[day_first])).sum())

    def first_ambiguous(self) -> int | None:
        """The position of a cell such as 03/04/2024, which is a different date in each order."""
        one, other = self.by_order[True], self.by_order[False]
        differing = np.flatnonzero((one != other) & ~np.isnat(one) & ~np.isnat(other))
        return int(differing[0]) if len(differing) else None

    def monthly_order(self) -> bool | None:
        """The order in which every date is the first of a month, as in monthly figures."""
        for day_first, dates in self.by_order.items():
            dates = dates[~np.isnat(dates)]
            years = len(np.unique(dates.astype("datetime64[Y]")))
            if years > 1 and (dates == dates.astype("datetime64[M]")).all():
                return day_first
        return None


def looks_like_date(cell: str) -> bool:
    return 6 < len(cell) < 50 and any(pattern.match(cell.lower()) for pattern in _PATTERNS)


def iso_dates(cells: pa.Array) -> np.ndarray | None:
    """The fast path: dates if every cell is written like 2024-01-31 12:00, else None."""
    if not len(cells) or not _ISO.fullmatch(cells[0].as_py()):
        return None
    try:
        return cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None


def parse_dates(labels: pa.Array) -> Dates:
    """Read trimmed text cells without nulls. Spellings may be mixed."""
    by_order = {order: np.full(len(labels), "NaT", DATE_DTYPE) for order in (True, False)}
    lowered, left = pc.utf8_lower(labels), np.arange(len(labels))
    for spelling in _SPELLINGS:
        parts = pc.extract_regex(lowered.take(left), spelling)
        matches = parts.is_valid().to_numpy(zero_copy_only=False)
        if matches.any():
            matched = parts.filter(matches)
            fields = {field.name: matched.field(field.name) for field in matched.type}
            for day_first, dates in by_order.items():
                dates[left[matches]] = _days(fields, day_first) + _times(fields)
            left = left[~matches]
    return Dates(by_order)


def dates_from_numbers(values: np.ndarray) -> np.ndarray:
    """Read numbers that stand for dates: years, spreadsheet days, 20240131, or Unix time."""
    known = np.isfinite(values) & (np.abs(values) < 1e14)
    values = np.where(known, values, 0)
    size = np.median(values[known]) if known.any() else 0
    whole = values.astype(np.int64)
    if 1_000 <= size < 3_000:
        dates = _calendar(whole, np.ones_like(whole), np.ones_like(whole))
    elif 1e7 <= size < 3e7:
        dates = _calendar(whole // 10_000, whole // 100 % 100, whole % 100)
    else:
        seconds = (values - 25_569) * 86_400 if size < 1e6 else values / (1e3 if size > 1e11 else 1)
        known &= np.abs(seconds) < 5e10  # the calendar starts not long before
        dates = np.rint(seconds * known * 1e3).astype("datetime64[ms]")
    return np.where(known, dates.astype(DATE_DTYPE), np.datetime64("NaT"))


def _integers(digits: pa.Array) -> np.ndarray:
    return pc.utf8_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()


def _days(fields: dict[str, pa.Array], day_first: bool) -> np.ndarray:
    year = _integers(fields["year"])
    is_short = pc.binary_length(fields["year"]).to_numpy() == 2
    year = np.where(is_short, year + np.where(year < 69, 2000, 1900), year)
    if "first" in fields:
        first, then = _integers(fields["first"]), _integers(fields["then"])
        return _calendar(year, then, first) if day_first else _calendar(year, first, then)
    if "name" in fields:
        position = pc.index_in(fields["name"], value_set=pa.array(list(_MONTHS))).to_numpy()
        month = np.array(list(_MONTHS.values()))[position]
    else:
        month = _integers(fields["month"])
    day = _integers(fields["day"]) if "day" in fields else np.ones_like(year)
    return _calendar(year, month, day)


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    exists &= (year >= 1) & (year <= 9999)
    return np.where(exists, days, np.datetime64("NaT")).astype(DATE_DTYPE)


def _times(fields: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, second = (_integers(fields[name]) for name in ("hour", "minute", "second"))
    exists = (hour <= 24) & (minute < 60) & (second <= 60)
    half = fields["half"].to_numpy(zero_copy_only=False)
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    zone = 60 * _integers(fields["zone_hours"]) + _integers(fields["zone_minutes"])
    zone = np.where(fields["zone_sign"].to_numpy(zero_copy_only=False) == "-", -zone, zone)
    fraction = pc.utf8_slice_codeunits(pc.utf8_rpad(fields["fraction"], 6, "0"), 0, 6)
    micros = ((hour * 60 + minute - zone) * 60 + second) * 1_000_000 + _integers(fraction)
    return np.where(exists, micros.astype("timedelta64[us]"), np.timedelta64("NaT"))
