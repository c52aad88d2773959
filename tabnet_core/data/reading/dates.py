"""Dates in their common spellings, with or without a time. A time keeps its own clock."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.cells import Labels, first_doubt, matches, proven_way
from tabnet_core.data.reading.numbers import sure_numbers
from tabnet_core.data.reading.options import ColumnType, ReadOptions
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
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?P<zone>z|utc|[a-z]{1,4}t|msk|me[s]?z)? ?(?:(?P<zone_sign>[-+])(?P<zone_hours>\d\d?):?"
    r"(?P<zone_minutes>\d\d)?)?(?: ?\([a-z ]+\)|\[[\w/]+\])?)?$"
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
_YEAR_FIRST = [
    re.compile(rf"(?P<year>\d\d)[-/.]{month}[-/.](?P<day>\d\d?)")
    for month in (r"(?P<month>\d\d?)", _NAME)
]
_USUAL_LAST_YEAR = 2068  # POSIX's
_ISO = r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*)?$"
_SHEET_DAY = r"^[2-5]\d{4}(?:\.\d+)?$"  # a date whose cell has lost its format


def looks_like_date(cell: str) -> bool:
    found = len(cell) < 90 and re.search(r"\d\d", cell) and _TIMED_PATTERN.match(cell.lower())
    return bool(found and any(spelling.fullmatch(found["day"]) for spelling in _SPELLINGS))


def iso_dates(cells: pa.Array) -> np.ndarray | None:
    """The fast path: dates if every cell is written like 2024-01-31 12:00, else None."""
    try:
        is_iso = matches(cells[:50], _ISO).all()
        return cells.cast(pa.timestamp("us")).to_numpy(False, writable=True) if is_iso else None
    except pa.ArrowInvalid:
        return None


def read_dates(labels: Labels, wanted: ColumnType | None, file: Conventions) -> TypedColumn:
    chosen, notation = file.options.day_first, wanted.notation if wanted else ""
    is_strict = not file.options.does("notations")
    parts = pc.extract_regex(pc.utf8_lower(labels.values), _TIMED)
    days, (clocks, offsets) = parts.field("day").dictionary_encode(), _times(parts)
    by_order, kind, remarks = _read_days(days.dictionary.to_pylist(), wanted, file.options)
    by_order = {order: read[days.indices.to_numpy()] + clocks for order, read in by_order.items()}
    proven, doubt = proven_way(by_order), first_doubt(by_order)
    has_points = bool(matches(labels.values[:20], r"^\d+\.").any())
    orders = (chosen, proven, file.day_first, wanted and wanted.day_first, _monthly_order(by_order))
    day_first = next((bool(o) for o in orders if o is not None), has_points or file.is_continental)
    values = by_order[day_first]
    if "%" in notation and chosen is None:  # the file states its pattern
        stated = _coerced(labels.values.to_pandas(), format=notation) + offsets
        values, doubt, remarks = np.where(np.isnat(stated), values, stated), None, []
    if not file.options.does("clock"):
        values = values - offsets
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
            remarks.append(Remark("swapped", text, None, "Undo", file.options.undoing("swapped")))
    ambiguous = None
    if doubt is not None and proven is None and chosen is None:
        taken = pd.Timestamp(values[doubt])
        ambiguous = (labels.values[doubt].as_py(), f"{taken.day} {taken:%B %Y}")
    order = None if proven is None and doubt is None else day_first
    kind = replace(kind, day_first=order, notation=notation)
    misfits = labels.misfits("date", np.isnat(values), file.lines)
    return TypedColumn(labels.spread(values), kind, misfits, ambiguous, proven, remarks=remarks)


def _read_days(
    texts: list[str], wanted: ColumnType | None, options: ReadOptions
) -> tuple[dict[bool, np.ndarray], ColumnType, list[Remark]]:
    """Each distinct day with the day first and not, and how its two-digit years were read."""
    spellings, remarks = _SPELLINGS[0 if options.does("notations") else len(_PERIODS) :], []
    if not options.does("years"):
        return _parse(texts, spellings, _USUAL_LAST_YEAR)[0], ColumnType("date"), []
    earlier = wanted or ColumnType("date")
    last_year = options.last_year or earlier.last_year
    year_first = earlier.year_first if options.year_first is None else options.year_first
    by_order, short = _parse(texts, spellings, last_year)
    if cell := next((text for text in texts if any(s.fullmatch(text) for s in _YEAR_FIRST)), None):
        turned = _parse(texts, _YEAR_FIRST + spellings, last_year)
        if year_first is None:
            year_first, is_sure = _is_year_first(turned[0][True], by_order)
            taken, other = ("first", "last") if year_first else ("last", "first")
            text = f"{cell!r} was read with the year {taken}. The year could also come {other}."
            remedy = f"Put the year {other}", {"year_first": not year_first}
            remarks += [] if is_sure else [Remark("dates", text, None, *remedy)]
        by_order, short = turned if year_first else (by_order, short)
    if short and not last_year:
        last_year, now = _last_year(short), date.today().year
        years = {_full_year(year, last_year): text for year, text in short.items()}
        # In doubt are the years that lie ahead, or would if they were read as usual.
        if doubts := [y for y in years if y > now + 2 or y + 100 <= _USUAL_LAST_YEAR]:
            year = max(doubts)
            other_year, latest = (year - 100, now) if year > now else (year + 100, year + 100)
            text = f"{years[year]!r} was read as in {year}. In another century it is {other_year}."
            remarks.append(Remark("dates", text, None, f"Use {other_year}", {"last_year": latest}))
    return by_order, ColumnType("date", year_first=year_first, last_year=last_year), remarks


def _parse(
    texts: list[str], spellings: list[re.Pattern[str]], last_year: int | None
) -> tuple[dict[bool, np.ndarray], dict[int, str]]:
    """With the day first and not, NaT where there is no date; and a text by two-digit year."""
    found = [next(filter(None, (s.fullmatch(text) for s in spellings)), None) for text in texts]
    short = {int(match["year"]): match[0] for match in found if match and len(match["year"]) == 2}
    last = last_year or _last_year(short)
    by_order = {
        order: np.array(
            [match and _day(match.groupdict(), order, last) for match in found], "M8[us]"
        )
        for order in (True, False)
    }
    return by_order, short


def _full_year(two_digits: int, last_year: int) -> int:
    return last_year - (last_year - two_digits) % 100


def _last_year(two_digits: Iterable[int]) -> int:
    """Years are past, unless they run on from today and end, as those of due dates do."""
    now = date.today().year
    ahead = np.array(sorted({0, 200, *((year - now) % 100 for year in two_digits)}))
    end = int((np.diff(ahead) > 6).argmax())
    latest, resumed = map(int, ahead[end : end + 2])
    # The further back the other years reach, the likelier these belong with them.
    if latest > (40 if resumed >= 65 else 3 if resumed > 40 else 0):
        return now
    return now + min(41, (latest + resumed) // 2)  # with room for new rows


def _is_year_first(turned: np.ndarray, by_order: dict[bool, np.ndarray]) -> tuple[bool, bool]:
    """Also whether that is sure. Days taken for years scatter the rows over three decades."""

    def fit(days: np.ndarray) -> tuple[int, bool, float]:
        """Lower is better: by the dates that exist, the rows' order, and the years spanned."""
        known = days[~np.isnat(days)].astype("M8[D]").astype(int)
        steps = np.sign(np.diff(known))
        is_shuffled = len(steps) < 7 or bool(abs(steps.sum()) < len(steps))
        return -len(known), is_shuffled, float(np.ptp(known)) / 365 if len(known) else 0

    first, last = fit(turned), min(map(fit, by_order.values()))
    if abs(first[0] - last[0]) > min(len(turned) / 4, 1 + len(turned) / 20):  # more than typos
        return first[0] < last[0], True
    # Dates that were sorted as text are in order too, if their day is taken for the year.
    if first[1] != last[1] and last[2] >= 5 and (first[1] or first[2] < last[2]):
        return last[1], first[1]
    # Figures for the first or last day of each month would seem to lie within a year or two.
    leading = set(pd.DatetimeIndex(turned).dropna().year % 100)
    is_monthly = leading == {1} or (31 in leading and min(leading) >= 28)
    is_closer = first[2] < last[2] / 2
    return is_closer and last[2] >= 5 and not is_monthly, is_monthly or not (
        is_closer or last[2] > 20
    )


def _day(fields: dict[str, str], day_first: bool, last_year: int) -> date | None:
    month = _MONTHS.get(fields.pop("name", ""), 1)
    found = {name: int(digits) for name, digits in fields.items()}
    year = found["year"] if len(fields["year"]) > 2 else _full_year(found["year"], last_year)
    month += 3 * (found.get("quarter", 1) - 1) + 6 * (found.get("half", 1) - 1)
    day, month = found.get("day", 1), found.get("month", month)
    if "first" in found:
        day, month = (found["first"], found["then"])[:: 1 if day_first else -1]
    try:
        is_week = "week" in found
        return date.fromisocalendar(year, found["week"], 1) if is_week else date(year, month, day)
    except ValueError:
        return None


def _times(parts: pa.StructArray) -> tuple[np.ndarray, np.ndarray]:
    """The time on the clock, and how far that is ahead of UTC."""

    def digits(name: str, places: int = 0) -> np.ndarray:
        text = pc.utf8_slice_codeunits(pc.utf8_rpad(parts.field(name), places or 1, "0"), 0, 6)
        return text.cast(pa.int64()).to_numpy()

    hour, minute, second, half = *map(digits, ("hour", "minute", "second")), parts.field("half")
    exists = (hour <= 24) & (minute < 60) & (second <= 60)
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "p"), hour)
    zone = 60 * digits("zone_hours") + digits("zone_minutes")
    zone = np.where(matches(parts.field("zone_sign"), "-"), -zone, zone)
    micros = ((hour * 60 + minute) * 60 + second) * 1_000_000 + digits("fraction", 6)
    return np.where(exists, micros.astype("m8[us]"), np.timedelta64("NaT")), zone.astype("m8[m]")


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
