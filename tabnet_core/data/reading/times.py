"""Durations and times of day, as numbers: 1:30:00, 1h 30m and 1:30 AM are all 1.5 hours."""

import re

import numpy as np

# By notation: the hours in the 1 of 1:30, and the hours in a 1 of the result.
HOURS = {"h:m": (1, 1), "m:s": (1 / 60, 1 / 60), "h:m:s": (1 / 60, 1), "s": (1, 1 / 3600)}
_CLOCK = re.compile(
    r"(?i)(?:(?P<days>-?\d+)(?: days?,? \+?|[d.-] ?(?=\d+[:h]))|(?P<minus>-))?(?P<first>\d{1,4})"
    r"(?:(?P<mark>[:h])(?P<then>[0-5]\d(?:[.,]\d+)?)(?::(?P<last>[0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.?m\.?|h|uhr|z)?"
)
_DOTTED = re.compile(r"(?i)([01]\d|2[0-3])\.\d\d\.\d\d|\d\d?\.\d\d ?([ap]\.?m\.?|uhr)")
_SHEET_DAYS = re.compile(r"1900-01-(\d\d)T?(.*)")  # how a sheet's clock runs on past 24:00
_WORDS: dict[str, float] = {"w(?:ks?|eeks?)?|周": 168, "d(?:ays?)?|天": 24}
_WORDS |= {"h(?:rs?|ours?)?|std|小时|時間": 1, "m(?:ins?|inutes?)?|分钟?": 1 / 60}
_WORDS |= {"s(?:ecs?|econds?)?|秒": 1 / 3600}
_PARTS = "".join(rf"(?:t?(\d+(?:\.\d+)?) ?(?:{word})\.?,? ?(?:and )?)?" for word in _WORDS)
_WORDED = re.compile(rf"(?i)(?=.*\d)p?{_PARTS}")
# Years and months, and likewise feet and inches, by the smaller unit.
_DOZENS = {
    "months": re.compile(r"(?i)(?=\d)(?:(\d+) ?y[ears]*,? ?(?:and )?)?(?:(\d\d?) ?m[onths]*)?"),
    "in": re.compile(
        r"""(\d) ?(?:['’]|ft|feet) ?(?:(1[01]|\d(?:\.5)?) ?(?:["”]|''|in[ches]*)?)?"""
    ),
}


def looks_like_time(cell: str) -> bool:
    forms = (_WORDED, *_DOZENS.values())
    return len(cell) < 50 and bool(_clock(cell) or any(form.fullmatch(cell) for form in forms))


def _clock(cell: str) -> re.Match[str] | None:
    if late := _SHEET_DAYS.fullmatch(cell):
        cell = f"{late[1]}d {late[2] or '0:00'}"
    return _CLOCK.fullmatch(re.sub(r"\.(?=\d)", ":", cell) if _DOTTED.fullmatch(cell) else cell)


def _is_short(clock: re.Match[str]) -> bool:
    return clock["mark"] == ":" and not (clock["last"] or clock["half"] or clock["days"])


def find_notation(cells: list[str]) -> tuple[str, str]:
    """A key of `HOURS` or `_DOZENS`, and the unit if it is certain. Alone, 1:30 is 1.5 either way.

    There is none for cells such as 45 min, which are numbers with one unit, or 3d and 2h.
    """
    cells = [cell for cell in cells if len(cell) < 50]
    for unit, form in _DOZENS.items():
        if any(all(found.groups()) for found in map(form.fullmatch, cells) if found):
            return unit, unit
    clocks = list(filter(None, map(_clock, cells)))
    short = [found for found in clocks if _is_short(found)]
    if not short or any(found["half"] for found in clocks):
        worded = list(filter(None, map(_WORDED.fullmatch, cells)))
        is_varied = len({part for found in worded for part in range(5) if found[part + 1]}) > 1
        is_clear = any(not re.fullmatch(r"[\d.]+ ?\w", found[0]) for found in worded)
        return ("h:m", "h") if clocks or (is_varied and is_clear) else ("", "")
    latest = max(int(found["first"]) for found in short)
    has_fractions = any(len(found["then"]) > 2 for found in short)
    may_be_clock = latest <= 24 and not has_fractions
    if len(short) < len(clocks):
        is_padded = all(len(found["first"]) == 2 for found in clocks)
        return "h:m" if may_be_clock and is_padded else "h:m:s", "h"
    return ("h:m", "h" * (latest >= 16)) if may_be_clock else ("m:s", "min" * has_fractions)


def parse_time(cell: str, notation: str) -> float:
    if notation in _DOZENS:
        return _sum_of(_DOZENS[notation].fullmatch(cell), [12, 1])
    short, result = HOURS[notation]
    if not (found := _clock(cell)):
        return _sum_of(_WORDED.fullmatch(cell), list(_WORDS.values())) / result
    fields = found.group("days", "first", "then", "last")
    days, first, then, last = (float((field or "0").replace(",", ".")) for field in fields)
    first = first % 12 + 12 * (found["half"] in "pP") if found["half"] else first
    hours = (first + then / 60) * (short if _is_short(found) else 1)
    return (24 * days + hours + last / 3600) * (-1 if found["minus"] else 1) / result


def _sum_of(parts: re.Match[str] | None, sizes: list[float]) -> float:
    return np.dot([float(part) for part in parts.groups("0")], sizes) if parts else np.nan
