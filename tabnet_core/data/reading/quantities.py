"""What the word after a number means: a unit, a scale or a flag. In a code such as 12B, nothing."""

import re
from typing import Any

import pyarrow as pa

from tabnet_core.data.reading.labels import matches
from tabnet_core.data.reading.numbers import CURRENCY, SURE_UNIT

Meaning = tuple[str, float]  # a unit, and what to multiply by

_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9, "mn": 1e6, "bn": 1e9, "mio": 1e6, "million": 1e6}
_SCALES |= {"billion": 1e9, "lakh": 1e5, "lac": 1e5, "crore": 1e7, "cr": 1e7, "万": 1e4, "亿": 1e8}
_SCALED = re.compile(rf"((?i:{'|'.join(_SCALES)}))s?\.? ?({CURRENCY}|元|)")
KNOWN_UNIT = re.compile(
    rf"(?:{SURE_UNIT.pattern[1:]}|[\"'WVLshdlt]|(?i:[µμnmck][gm]|[mcd]l|lbs?|in|mi|cc|b?hp|"
    r"[kmgt]b|[kmg]?hz|[km]wh?|mah|[kh]?pa|psi|bar|rpm|mpg|kmpl|k?cal|ppm|sq\.? ?\w+\.?|"
    r"(?:sec|second|min|minute|hr|hour|day|week|month|yr|year|mile|acre|ton|kg|km)s?))[23]?(/.+)?"
)
_NO_UNIT = re.compile(r"(?i)st|nd|rd|th|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[./]+")
# Eurostat's flags. Other letters count only after decimals, since 12a is a house.
_FLAG, _FLAG_OF_DECIMALS = re.compile("[bcdefinprsuz]{1,3}"), re.compile("[a-fprsuA-FPRU]{1,2}")


def unit_key(unit: str) -> str:
    """The same for Year and years, but not for mW and MW."""
    key = unit if re.fullmatch("[mM][WVAg]h?|[KMG][bB]", unit) else unit.casefold().replace(" ", "")
    return key.rstrip("s.") if len(key) > 2 and "/" not in key else key


def meanings(parts: pa.StructArray, rows: dict[str, float], unit: str | None) -> dict[str, Meaning]:
    """Of the words that are understood. `rows` counts the cells by word, "" among them.

    `unit` is given for a column that is known to hold numbers.
    """
    words = sorted(filter(None, rows), key=lambda word: -rows[word])
    digits, bare = parts.field("digits").filter(parts.is_valid()), rows.get("", 0)
    if not 0 < len(words) <= 30 or (unit is None and matches(digits, r"^0\d+$").any()):
        return {}
    is_expected = bool(unit) and unit_key(str(unit)).endswith(unit_key(words[0]))
    has_decimals = matches(digits, r"\.\d|,\d\d?$").any()
    is_spaced = matches(parts.field("gap"), " ")[matches(parts.field("after"), ".")].all()
    are_known = all(map(KNOWN_UNIT.fullmatch, words))

    flags = [_FLAG] * int(is_spaced) + [_FLAG_OF_DECIMALS] * int(has_decimals)
    are_flags = all(any(flag.fullmatch(word) for flag in flags) for word in words)
    if are_flags and (bare or words[1:] or unit is not None) and not (is_expected or are_known):
        return dict.fromkeys(words, ("", 1))

    scales = {word: found for word in words if (found := _SCALED.fullmatch(word))}
    if len(scales) == len(words) and not (is_expected and words[0] == unit):
        has_money = matches(parts.field("before"), ".").any()
        is_said = has_money or all(len(word) > 1 or word in "k万亿" for word in words)
        is_varied = {"K", "M"} <= set(map(str.upper, words)) or (has_decimals and bare > 0)
        if is_said or (not are_known and (unit is not None or (is_varied and not is_spaced))):
            return {word: (found[2], _SCALES[found[1].lower()]) for word, found in scales.items()}

    top, total = words[0], sum(rows.values())
    is_sure = is_expected or (KNOWN_UNIT.fullmatch(top) and (is_spaced or len(top) > 1))
    is_alone = sum(rows[w] for w in words if unit_key(w) == unit_key(top)) >= 0.9 * (total - bare)
    is_code: Any = top.isascii() and top.isupper() and not KNOWN_UNIT.fullmatch(top)
    is_code &= not is_spaced or len(top) == 1 or matches(digits, r"^\d{4,}$").all()  # 1012 AB
    is_code |= top == "s" and matches(digits, "0$").all()  # 1990s
    is_likely = has_decimals or (not is_code and (is_alone or are_known))
    if is_sure or (is_likely and bare <= total / 2 and len(digits.unique()) >= 3):
        return {word: (word, 1) for word in words if not _NO_UNIT.fullmatch(word)}
    return {}
