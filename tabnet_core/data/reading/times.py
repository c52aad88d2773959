"""Durations and times of day, as numbers: 1:30:00, 1h 30m and 1:30 AM are all 1.5 hours."""

import re

import numpy as np

# By notation: the hours in the 1 of 1:30, and the hours in a 1 of the result.
HOURS = {"h:m": (1, 1), "m:s": (1 / 60, 1 / 60), "h:m:s": (1 / 60, 1), "s": (1, 1 / 3600)}
_CLOCK = re.compile(
    r"(?i)(?:(?P<days>-?\d+)(?: days?,? \+?|[d.-] ?)|(?P<minus>-))?(?P<first>\d{1,4})"
    r"(?:(?P<mark>[:h])(?P<then>[0-5]\d(?:[.,]\d+)?)(?::(?P<last>[0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.?m\.?|h|uhr|z)?"
)
_WORDS = {"w(?:ks?|eeks?)?|周": 168, "d(?:ays?)?|天": 24, "h(?:rs?|ours?)?|std|小时|時間": 1}
_WORDS |= {"m(?:ins?|inutes?)?|分钟?": 1 / 60, "s(?:ecs?|econds?)?|秒": 1 / 3600}  # type: ignore[dict-item]
_PARTS = "".join(rf"(?:t?(\d+(?:\.\d+)?) ?(?:{word})\.?,? ?)?" for word in _WORDS)
_WORDED = re.compile(rf"(?i)(?=.*\d)p?{_PARTS}")


def looks_like_time(cell: str) -> bool:
    return len(cell) < 50 and bool(_CLOCK.fullmatch(cell) or _WORDED.fullmatch(cell))


def _is_short(clock: re.Match[str]) -> bool:
    return clock["mark"] == ":" and not (clock["last"] or clock["half"] or clock["days"])


def find_notation(cells: list[str]) -> tuple[str, str]:
    """A key of `HOURS`, and the unit where it is certain. Alone, 1:30 is 1.5 either way.

    There is none for cells such as 45 min, which are numbers with one unit, or 3d and 2h.
    """
    clocks = [found for cell in cells if len(cell) < 50 and (found := _CLOCK.fullmatch(cell))]
    short = [found for found in clocks if _is_short(found)]
    if not short or any(found["half"] for found in clocks):
        worded = [found for cell in cells if len(cell) < 50 and (found := _WORDED.fullmatch(cell))]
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
    short, result = HOURS[notation]
    if not looks_like_time(cell):
        return np.nan
    if not (found := _CLOCK.fullmatch(cell)):
        parts = _WORDED.findall(cell)[0]
        return np.dot([float(part or 0) for part in parts], list(_WORDS.values())) / result
    fields = found.group("days", "first", "then", "last")
    days, first, then, last = (float((field or "0").replace(",", ".")) for field in fields)
    first = first % 12 + 12 * (found["half"] in "pP") if found["half"] else first
    hours = (first + then / 60) * (short if _is_short(found) else 1)
    return (24 * days + hours + last / 3600) * (-1 if found["minus"] else 1) / result
