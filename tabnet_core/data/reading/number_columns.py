"""Read a column as numbers. A word after one may be a unit, a scale or a flag; in 12B, none."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from tabnet_core.data.reading import numbers, times
from tabnet_core.data.reading.labels import Labels, first_doubt, matches, proven_way
from tabnet_core.data.reading.numbers import CURRENCY, SURE_UNIT
from tabnet_core.data.reading.options import ColumnType
from tabnet_core.data.reading.result import Column, Conventions, Remark

_Meanings = dict[str, tuple[str, float]]  # by word: a unit, and what to multiply by
_MOST_IN_OTHER_UNITS = 0.1
# In place of a number: Eurostat's ": c", a flag alone, or a laboratory's "not detected".
_UNDETECTED = r"<? ?(?:l?lo[dq]|m?dl)|n\.?d\.?(?: ?\(?<.*)?|b[dq]l|blq|not detected"
_NO_VALUE = rf"^(?:: ?[a-z]*|{numbers.FLAG}|(?i:{_UNDETECTED}))$"
_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9, "mn": 1e6, "bn": 1e9, "mio": 1e6, "万": 1e4, "亿": 1e8}
_SCALES |= {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"lakh": 1e5, "lac": 1e5, "crore": 1e7, "cr": 1e7}
_SCALED = re.compile(rf"((?i:{'|'.join(_SCALES)}))s?\.? ?({CURRENCY}|元|)")
KNOWN_UNIT = re.compile(
    rf"(?:{SURE_UNIT.pattern[1:]}|[\"'CFWVLshdlt]|(?i:[µμnmck][gm]|[mcd]l|lbs?|in|mi|cc|b?hp|"
    r"[kmgt]b|[kmg]?hz|[km]wh?|mah|[kh]?pa|psi|bar|rpm|mpg|kmpl|k?cal|ppm|sq\.? ?\w+\.?|"
    r"(?:sec|second|min|minute|hr|hour|day|week|month|yr|year|mile|acre|ton|kg|km)s?))[23]?(/.+)?"
)
_NO_UNIT = re.compile(r"(?i)st|nd|rd|th|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[./]+")
# Eurostat's flags. Other letters count only after decimals, since 12a is a house.
_FLAG, _FLAG_OF_DECIMALS = re.compile("[bcdefinprsuz]{1,3}"), re.compile("[a-fprsuA-FJPRU]{1,2}")


def read_numbers(labels: Labels, wanted: ColumnType | None, file: Conventions) -> Column:
    is_old, chosen = file.options.is_format_1, file.options.decimal
    if not is_old and (column := _read_times(labels, wanted, file)):
        return column
    by_mark, parts = numbers.parse_numbers(labels.values)
    units, factors, changes = _surroundings(labels, parts, wanted, is_old)
    by_mark = {mark: values * factors for mark, values in by_mark.items()}
    by_mark = numbers.sure_numbers(labels.values) if is_old else by_mark
    proven, doubt = proven_way(by_mark), first_doubt(by_mark)
    mark = chosen or proven or file.decimal or (wanted and wanted.decimal) or _likely(labels, file)
    values = np.where(factors > 1, by_mark[mark].round(4), by_mark[mark])
    is_read = ~np.isnan(values)
    remarks = [
        Remark(text, f"{text}: {labels.example(marks & is_read, values)}.", "category")
        for text, marks in changes.items()
        if (marks & is_read).any()
    ]
    unit, is_other, all_units = _main_unit(labels, np.where(is_read, units, ""), wanted, is_old)
    unit_alone = rf"|^(?i:null|nan?|none|-)? ?{re.escape(unit)}$" if unit else ""
    is_blank = matches(labels.values, _NO_VALUE + unit_alone)
    if is_blank.any():
        text = f"cells that give no number, such as {labels.example(is_blank)}, are blank."
        remarks.append(Remark("no value", text, "category"))
    ambiguous = None
    if doubt is not None and not (proven or chosen):
        ambiguous = (labels.values[doubt].as_py(), f"{values[doubt]:.15g}")
    misfits = labels.misfits("number", ~is_read & ~is_blank, file.lines)
    kind = ColumnType("number", mark if proven or doubt is not None else None, unit=unit)
    if is_other.any():  # 5 kg and 5 lb are not the same number
        text = f"the units differ: {all_units}, as in {labels.example(is_other)}. "
        if not wanted and labels.share(is_other) > _MOST_IN_OTHER_UNITS:
            text += f"So it is text. As numbers, the cells that are not in {unit} would be blank."
            return Column(None, kind, misfits, remarks=[Remark("mixed units", text, "number")])
        text += f"The cells that are not in {unit} are blank."
        remarks.append(Remark("mixed units", text, "category"))
    elif unit:
        remarks.append(Remark("units", f"{unit} was left off and the numbers kept as written."))
    values = numbers.whole_if_possible(labels.spread(np.where(is_other, np.nan, values)))
    return Column(values, kind, misfits, ambiguous, remarks=remarks)


def _read_times(labels: Labels, wanted: ColumnType | None, file: Conventions) -> Column | None:
    notation, unit = (wanted.notation, wanted.unit) if wanted else ("", "")
    if not (notation or unit) and labels.seem(times.looks_like_time):
        notation, unit = times.find_notation(labels.values.to_pylist())
    if not notation:
        return None
    values = np.array([times.parse_time(cell, notation) for cell in labels.values.to_pylist()])
    is_read, kind = ~np.isnan(values), ColumnType("number", unit=unit, notation=notation)
    said = [f"{labels.example(is_read, values)} {unit}".strip()] if is_read.any() else []
    remarks = [Remark("times", f"the cells became numbers: {example}.") for example in said]
    misfits = labels.misfits("number", ~is_read, file.lines)
    return Column(labels.spread(values), kind, misfits, remarks=remarks)


def _surroundings(
    labels: Labels, parts: pa.StructArray, wanted: ColumnType | None, is_old: bool
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Each label's unit, its factor or NaN if it is not understood, and what changes its sense."""
    after, is_number = parts.field("after").dictionary_encode(), parts.is_valid().to_numpy(False)
    words, at = after.dictionary.to_pylist(), after.indices.to_numpy()
    known = {word: (word, 1.0) for word in words if SURE_UNIT.fullmatch(word)}
    if any(words) and not is_old:
        rows = dict(zip(words, np.bincount(at, labels.counts() * is_number), strict=True))
        known |= _meanings(parts, rows, wanted.unit if wanted else None)
    found = np.array([known.get(word, ("", np.nan)) for word in words], object).reshape(-1, 2)[at]
    factors = found[:, 1].astype(float)
    factors[matches(labels.values, r"\d-[A-Za-z]")] = np.nan  # 6-pack
    is_limit = matches(parts.field("bound"), ".") | matches(parts.field("plus"), ".")
    is_flagged = matches(parts.field("flag"), ".")
    if not wanted and is_limit.sum() > (is_number & ~is_limit).sum():
        factors[is_limit] = np.nan  # classes, such as <=50K and >50K
    is_flagged |= matches(parts.field("after"), ".") & (found[:, 0] == "") & (factors == 1)
    changes = {
        "flags beside the numbers were left off": is_flagged,
        "a limit stands for the value beyond it": is_limit,
        "thousands and millions were written out": factors > 1,
    }
    return parts.field("before").to_numpy(False) + found[:, 0], factors, changes


def _main_unit(
    labels: Labels, units: np.ndarray, wanted: ColumnType | None, is_old: bool
) -> tuple[str, np.ndarray, str]:
    """The column's unit, the labels that have another, and a list of all the units."""
    counts = Counter[str]()
    for unit, count in zip(units[units != ""], labels.counts()[units != ""], strict=True):
        counts[unit] += 1 if is_old else count
    common, key = dict(counts.most_common(5)), str if is_old else _unit_key
    main = (wanted and wanted.unit) or next(iter(common), "")
    is_other = np.isin(units, [unit for unit in counts if key(unit) != key(main)])
    return main, is_other, ", ".join(f"{unit} ({count:,})" for unit, count in common.items())


def _likely(labels: Labels, file: Conventions) -> str:
    """The decimal mark for cells like 1,234 when nothing in the file proves one."""
    for mark, other in (",.", ".,") if file.is_continental else ():
        if (has_mark := matches(labels.values, f"[{mark}]")).any():
            # Beside 950, a cell like 1.200 is grouped: decimals come in equal lengths or vary.
            return mark if has_mark.all() else other
    return "."


def _unit_key(unit: str) -> str:
    """The same for Year and years, but not for mW and MW."""
    key = unit if re.fullmatch("[mM][WVAg]h?|[KMG][bB]", unit) else unit.casefold().replace(" ", "")
    return key.rstrip("s.") if len(key) > 2 and "/" not in key else key


def _meanings(parts: pa.StructArray, rows: dict[str, float], unit: str | None) -> _Meanings:
    """Of the words that are understood. `rows` counts the cells by word, "" among them.

    `unit` is given for a column that is known to hold numbers.
    """
    words = sorted(filter(None, rows), key=lambda word: -rows[word])
    digits, bare = parts.field("digits").filter(parts.is_valid()), rows.get("", 0)
    if not 0 < len(words) <= 30 or (unit is None and matches(digits, r"^0\d+$").any()):
        return {}
    is_expected = bool(unit) and _unit_key(str(unit)).endswith(_unit_key(words[0]))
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
    is_alone = sum(rows[w] for w in words if _unit_key(w) == _unit_key(top)) >= 0.9 * (total - bare)
    is_letters = top.isascii() and top.isupper() and not KNOWN_UNIT.fullmatch(top)
    is_joined = not is_spaced or len(top) == 1 or matches(digits, r"^\d{4,}$").all()  # 1012 AB
    is_code = (is_letters and is_joined) or (top == "s" and matches(digits, "0$").all())  # 1990s
    is_likely = has_decimals or (not is_code and (is_alone or are_known))
    if is_sure or (is_likely and bare <= total / 2 and len(digits.unique()) >= 3):
        return {word: (word, 1) for word in words if not _NO_UNIT.fullmatch(word)}
    return {}
