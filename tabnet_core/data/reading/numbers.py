"""Numbers as people write them: with marks, signs, units and flags, or as times."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.cells import (
    LONGEST_EXACT,
    Labels,
    blank_among_values,
    change_some,
    first_doubt,
    matches,
    proven_way,
)
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import Conventions, Remark, TypedColumn

CURRENCY = r"(?:US|NZ|HK|NT|[RACS])?\$|[€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|kr\.?"
# Units beyond doubt, even in one cell.
SURE_UNIT = re.compile(
    rf"|{CURRENCY}|[%‰元円]|zł|Kč|°[CF]?|[mk]?g|[mck]?m|ml|lbs?|oz|ft|ms|min|kWh?|km/h|mph|[KMG]B"
)
_RARER_CURRENCY = (
    r"(?:Rs|Rp|S?Fr)\.?|[₱₦₴₸]|AED|SAR|BRL|MXN|ZAR|NOK|DKK|PLN|CZK|RUB|RMB|NZD|SGD|HKD"
)
FLAG = r"[*†‡#^]+|\([A-Za-z]{1,3}\.?\)|\[(?:note )?\w{1,3}\]|@[A-Z]|± ?[\d.,]+"
_TAIL = r"100 ?(?:km|g|m[lL])| old| of \d+(?: stars)?| CO2(?:/km)?"  # as in l/100 km
_WORD = r"(?:[A-Za-z%$/.\"']|[^\x00-\x7f†‡])+[23]?"
_PARTS = (
    rf"^(?P<bound>[<>]=?|[≤≥~≈])? ?(?P<outer>[-+(])? ?(?P<before>{CURRENCY}|{_RARER_CURRENCY})? *"
    r"(?P<inner>[-+(])?(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
    rf"(?P<early>[-)])?(?P<plus>\+)?(?P<gap> *)(?P<after>(?:(?i:sq|square|fl|cu|deg)\.? )?{_WORD}"
    rf"(?:(?: per | / ){_WORD}| (?:{CURRENCY})|{_TAIL})?)?(?P<late>[-)])? ?(?P<flag>{FLAG})?$"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_EXPONENT = r"(?:[eE][-+]?\d+)?$|^(?i:inf|infinity)$"
_INDIAN = r"[1-9]\d?(?:,\d\d)+,\d{3}"
_SHAPES = {
    ".": rf"^(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+|{_INDIAN})(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"^(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}",
}
_PARTS_PATTERN = re.compile(_PARTS, re.ASCII)
_SHAPE_PATTERN = re.compile("|".join(_SHAPES.values()), re.ASCII)
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "’": "'"})
_BLOCK_ROWS = 50_000
_NO_CENTS = re.compile(r"(?<=\d)([.,:])[-–—]{1,2}(?!\d)")
_MONEY = rf"(?:{CURRENCY}|{_RARER_CURRENCY}|zł|Kč)"
_NO_AMOUNT = re.compile(rf"{_MONEY} *[-–—]|[-–—] *{_MONEY}")
# A lone letter counts only after cents. S and H are Soll and Haben.
_SIDES = {
    "Dr": r"(\d ?\(?(?i:dr|debit)\.?\)?|[.,]\d\d ?(DB|D|S))$",
    "Cr": r"(\d ?\(?(?i:cr|credit)\.?\)?|[.,]\d\d ?[CH])$",
}


def looks_numeric(cell: str, any_unit: bool = False) -> bool:
    parts = len(cell) < 400 and _PARTS_PATTERN.match(_plain_characters(_dashes_as_zeros(cell)))
    if not parts or not _SHAPE_PATTERN.match(parts["digits"]):
        return False
    return any_unit or bool(not parts["bound"] and SURE_UNIT.fullmatch(parts["after"] or ""))


def _dashes_as_zeros(cell: str) -> str:
    """In 120.- a dash stands for the cents, and in the accounting format's $- for the amount."""
    if "-" not in cell and cell.isascii():
        return cell
    if _NO_AMOUNT.fullmatch(cell):
        return re.sub(" *[-–—] *", "0", cell)
    return _NO_CENTS.sub(lambda found: "" if found[1] == ":" else f"{found[1]}00", cell)


def _negative_side(labels: pa.Array) -> str:
    """Debits, beside credits; else the only side that is marked. "" if the letters are no sides."""
    debits, credits = (matches(labels, pattern) for pattern in _SIDES.values())
    if debits.any() and credits.any():
        return "Dr"
    is_bare, is_marked = matches(labels, r"\d$"), matches(labels, r"[.,]\d\d ?[A-Za-z]{2}")
    is_marked &= debits | credits
    if is_bare.any() and is_marked.any() and (is_bare | is_marked).all():
        return "Dr" if debits.any() else "Cr"
    return ""


def _from_ledger(labels: pa.Array, wanted: ColumnType | None) -> tuple[pa.Array, str, np.ndarray]:
    """The labels without bookkeepers' marks, the negative side, and each label's sign."""
    labels = change_some(labels, _dashes_as_zeros, matches(labels, r"[-–—](\D|$)"))
    side = wanted.notation if wanted and wanted.notation in _SIDES else ""
    is_sided = matches(labels, "|".join(_SIDES.values()))
    if not (side := side or (_negative_side(labels) if is_sided.any() else "")):
        return labels, "", np.ones(len(labels))
    bare = pc.replace_substring_regex(labels, r" ?\(?[A-Za-z.]+\)?$", "")
    signs = np.where(matches(labels, _SIDES[side]), -1.0, 1.0)
    return pc.if_else(is_sided, bare, labels), side, signs


def parse_numbers(labels: pa.Array) -> tuple[dict[str, np.ndarray], pa.StructArray]:
    """Trimmed cells under each decimal mark, NaN where they are no number; and their parts."""
    labels = change_some(labels, _plain_characters)
    parts = pc.extract_regex(labels, _PARTS)
    marks = pc.binary_join_element_wise(*map(parts.field, ("outer", "inner", "early", "late")), "")
    position = pc.index_in(marks, value_set=pa.array(list(_SIGNS))).fill_null(len(_SIGNS))
    signs = np.array([*_SIGNS.values(), np.nan])[position.to_numpy()]
    return {mark: signs * _magnitudes(parts.field("digits"), mark) for mark in _SHAPES}, parts


def sure_numbers(labels: pa.Array) -> dict[str, np.ndarray]:
    """Likewise, with NaN for a number that has more around it than a sign and a sure unit."""
    by_mark, parts = parse_numbers(labels)
    around = map(parts.field, ("bound", "plus", "flag", "before", "after"))
    joined = pc.binary_join_element_wise(*around, "\t")
    is_sure = matches(joined, rf"^\t\t\t(?:|{CURRENCY})\t(?:{SURE_UNIT.pattern})$")
    return {mark: np.where(is_sure, values, np.nan) for mark, values in by_mark.items()}


def _magnitudes(digits: pa.Array, mark: str) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(digits, _SHAPES[mark]), digits, "nan")
    for thousands in {",", ".", " ", "'"} - {mark}:
        digits = pc.replace_substring(digits, thousands, "")
    return pc.replace_substring(digits, mark, ".").cast(pa.float64()).to_numpy()


def _plain_characters(cell: str) -> str:
    """A raised digit after a number marks a footnote, and must not join the number."""
    cell = cell if cell.isascii() else re.sub(r"(?<=\d)[¹²³⁰⁴-⁹]+", "*", cell)
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)


def plain_numbers(cells: pa.Array, blanks: tuple[str, ...] | None) -> np.ndarray | None:
    """The fast path: floats if every cell is a blank or written like 12 or -1.5e3, else None."""
    if not len(cells) or not cells.buffers()[2] or (blanks and any(map(looks_numeric, blanks))):
        return None
    values = np.empty(len(cells))
    # A failing cast is slow, so a few cells go first. The other blocks stay in the cache.
    for start, stop in pairwise([0, *range(50, len(cells), _BLOCK_ROWS), len(cells)]):
        try:
            values[start:stop] = _cast_plain(cells[start:stop], blanks)
        except pa.ArrowInvalid:
            return None
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))  # NaN if all are blank
    return values if largest < LONGEST_EXACT else None


def _cast_plain(cells: pa.Array, blanks: tuple[str, ...] | None) -> np.ndarray:
    _, offsets, data = cells.buffers()
    offsets = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
    text, starts, lengths = np.frombuffer(data, np.uint8), offsets.astype(np.intp), np.diff(offsets)
    first, second = (text.take(starts[:-1] + at, mode="clip") - ord("0") for at in (0, 1))
    is_word = (text.take(starts[1:] - 1) - ord("0") > 9) & (lengths > 0)
    words = pc.utf8_trim_whitespace(cells.filter(is_word).unique()) if is_word.any() else None
    has_words = words is not None and not blank_among_values(words, blanks).all()
    if has_words or ((first == 0) & (second <= 9) & (lengths > 1)).any():
        raise pa.ArrowInvalid("words, or leading zeros")
    is_filled = pa.py_buffer(np.packbits(~is_word & (lengths > 0), bitorder="little"))
    cells = pa.Array.from_buffers(pa.string(), len(cells), [is_filled, pa.py_buffer(offsets), data])
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Integers where nothing is lost, so that 12.0 in one format equals 12 in another."""
    if values.dtype.kind == "i" or not (values[:50] == np.rint(values[:50])).all():
        return values
    with np.errstate(invalid="ignore"):  # NaN and huge values fail the comparison below
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else values


def proven_decimal_mark(columns: list[pa.Array]) -> str | None:
    """The mark that most columns' first cells allow while ruling out the other."""
    if not (columns := columns[:: len(columns) // 1000 + 1]):
        return None
    rows = min(300, max(5, 3_000 // len(columns)))
    starts = [cells[:rows].cast(pa.string()) for cells in columns]
    sample = pc.utf8_trim_whitespace(pa.concat_arrays(starts).fill_null(""))
    is_blank = blank_among_values(sample, None)
    point, comma = (
        (~np.isnan(values) | is_blank).reshape(len(columns), -1).mean(axis=1)
        for values in sure_numbers(sample).values()
    )
    points, commas = (point > comma.clip(0.9)).sum(), (comma > point.clip(0.9)).sum()
    return None if points == commas == 0 else "," if commas > points else "."


# By notation: the hours in the 1 of 1:30, and the hours in a 1 of the result.
HOURS = {"h:m": (1, 1), "m:s": (1 / 60, 1 / 60), "h:m:s": (1 / 60, 1), "s": (1, 1 / 3600)}
_CLOCK = re.compile(
    r"(?i)(?:(?P<days>-?\d+)(?: days?,? \+?|[d.-] ?(?=\d+[:h]))|(?P<minus>-))?(?P<first>\d{1,4})"
    r"(?:(?P<mark>[:h])(?P<then>[0-5]\d(?:[.,]\d+)?)(?::(?P<last>[0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.?m\.?|h|uhr|z)?"
)
_DOTTED = re.compile(r"(?i)([01]\d|2[0-3])\.\d\d\.\d\d|\d\d?\.\d\d ?([ap]\.?m\.?|uhr)")
_SHEET_DAYS = re.compile(r"1900-01-(\d\d)T?(.*)")  # how a sheet's clock runs on past 24:00
_TIME_WORDS: dict[str, float] = {"w(?:ks?|eeks?)?|周": 168, "d(?:ays?)?|天": 24}
_TIME_WORDS |= {"h(?:rs?|ours?)?|std|小时|時間": 1, "m(?:ins?|inutes?)?|分钟?": 1 / 60}
_TIME_WORDS |= {"s(?:ecs?|econds?)?|秒": 1 / 3600}
_WORDED_PARTS = "".join(
    rf"(?:t?(\d+(?:\.\d+)?) ?(?:{word})\.?,? ?(?:and )?)?" for word in _TIME_WORDS
)
_WORDED = re.compile(rf"(?i)(?=.*\d)p?{_WORDED_PARTS}")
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
        return _sum_of(_WORDED.fullmatch(cell), list(_TIME_WORDS.values())) / result
    fields = found.group("days", "first", "then", "last")
    days, first, then, last = (float((field or "0").replace(",", ".")) for field in fields)
    first = first % 12 + 12 * (found["half"] in "pP") if found["half"] else first
    hours = (first + then / 60) * (short if _is_short(found) else 1)
    return (24 * days + hours + last / 3600) * (-1 if found["minus"] else 1) / result


def _sum_of(parts: re.Match[str] | None, sizes: list[float]) -> float:
    return np.dot([float(part) for part in parts.groups("0")], sizes) if parts else np.nan


_Meanings = dict[str, tuple[str, float]]  # by word: a unit, and what to multiply by
_MOST_IN_OTHER_UNITS = 0.1
# In place of a number: Eurostat's ": c", a flag alone, or a laboratory's "not detected".
_UNDETECTED = r"<? ?(?:l?lo[dq]|m?dl)|n\.?d\.?(?: ?\(?<.*)?|b[dq]l|blq|not detected"
_NO_VALUE = rf"^(?:: ?[a-z]*|{FLAG}|(?i:{_UNDETECTED}))$"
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
# Eurostat's flags. Other letters count only after decimals or long numbers, since 12a is a house.
_FLAG, _FLAG_OF_AMOUNTS = re.compile("[bcdefinprsuz]{1,3}"), re.compile("[a-fprsuA-FJPRU]{1,2}")


def read_numbers(labels: Labels, wanted: ColumnType | None, file: Conventions) -> TypedColumn:
    is_strict, chosen = not file.options.does("notations"), file.options.decimal
    if not is_strict and (column := _read_times(labels, wanted, file)):
        return column
    texts, side, signs = labels.values, "", np.ones(len(labels.values))
    if file.options.does("marks"):
        texts, side, signs = _from_ledger(texts, wanted)
    by_mark, parts = parse_numbers(texts)
    units, factors, changes = _surroundings(labels, parts, wanted, file.options)
    changes[f"{'credits' if side == 'Cr' else 'debits'} were given a minus sign"] = signs < 0
    by_mark = {mark: values * factors * signs for mark, values in by_mark.items()}
    by_mark = sure_numbers(labels.values) if is_strict else by_mark
    proven, doubt = proven_way(by_mark), first_doubt(by_mark)
    mark = chosen or proven or file.decimal or (wanted and wanted.decimal) or _likely(labels, file)
    values = np.where(factors > 1, by_mark[mark].round(4), by_mark[mark])
    is_read = ~np.isnan(values)
    remarks = [
        Remark(text, f"{text}: {labels.example(marks & is_read, values)}.", "category")
        for text, marks in changes.items()
        if (marks & is_read).any()
    ]
    unit, is_other, all_units = _main_unit(labels, np.where(is_read, units, ""), wanted, is_strict)
    unit_alone = rf"|^(?i:null|nan?|none|-)? ?{re.escape(unit)}$" if unit else ""
    is_blank = matches(labels.values, _NO_VALUE + unit_alone)
    if is_blank.any():
        text = f"cells that give no number, such as {labels.example(is_blank)}, are blank."
        remarks.append(Remark("no value", text, "category"))
    ambiguous = None
    if doubt is not None and not (proven or chosen):
        ambiguous = (labels.values[doubt].as_py(), f"{values[doubt]:.15g}")
    misfits = labels.misfits("number", ~is_read & ~is_blank, file.lines)
    kind = ColumnType(
        "number", mark if proven or doubt is not None else None, unit=unit, notation=side
    )
    if is_other.any():  # 5 kg and 5 lb are not the same number
        text = f"the units differ: {all_units}, as in {labels.example(is_other)}. "
        if not wanted and labels.share(is_other) > _MOST_IN_OTHER_UNITS:
            text += f"So it is text. As numbers, the cells that are not in {unit} would be blank."
            return TypedColumn(None, kind, misfits, remarks=[Remark("mixed units", text, "number")])
        text += f"The cells that are not in {unit} are blank."
        remarks.append(Remark("mixed units", text, "category"))
    elif unit:
        remarks.append(Remark("units", f"{unit} was left off and the numbers kept as written."))
    values = whole_if_possible(labels.spread(np.where(is_other, np.nan, values)))
    return TypedColumn(values, kind, misfits, ambiguous, remarks=remarks)


def _read_times(labels: Labels, wanted: ColumnType | None, file: Conventions) -> TypedColumn | None:
    notation, unit = (wanted.notation, wanted.unit) if wanted else ("", "")
    if not (notation or unit) and labels.seem(looks_like_time):
        notation, unit = find_notation(labels.values.to_pylist())
    if notation not in (*HOURS, *_DOZENS):
        return None
    values = np.array([parse_time(cell, notation) for cell in labels.values.to_pylist()])
    is_read, kind = ~np.isnan(values), ColumnType("number", unit=unit, notation=notation)
    said = [f"{labels.example(is_read, values)} {unit}".strip()] if is_read.any() else []
    remarks = [Remark("times", f"the cells became numbers: {example}.") for example in said]
    misfits = labels.misfits("number", ~is_read, file.lines)
    return TypedColumn(labels.spread(values), kind, misfits, remarks=remarks)


def _surroundings(
    labels: Labels, parts: pa.StructArray, wanted: ColumnType | None, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Each label's unit, its factor or NaN if it is not understood, and what changes its sense."""
    after, is_number = parts.field("after").dictionary_encode(), parts.is_valid().to_numpy(False)
    words, at = after.dictionary.to_pylist(), after.indices.to_numpy()
    known = {word: (word, 1.0) for word in words if SURE_UNIT.fullmatch(word)}
    if any(words) and options.does("notations"):
        rows = dict(zip(words, np.bincount(at, labels.counts() * is_number), strict=True))
        known |= _meanings(parts, rows, wanted.unit if wanted else None, options.does("marks"))
    if wanted and wanted.notation == "share" and not wanted.unit:
        known["%"] = ("", 0.01)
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
        "percentages became shares, which the training table had": factors < 1,
    }
    return parts.field("before").to_numpy(False) + found[:, 0], factors, changes


def _main_unit(
    labels: Labels, units: np.ndarray, wanted: ColumnType | None, is_strict: bool
) -> tuple[str, np.ndarray, str]:
    """The column's unit, the labels that have another, and a list of all the units."""
    counts = Counter[str]()
    for unit, count in zip(units[units != ""], labels.counts()[units != ""], strict=True):
        counts[unit] += 1 if is_strict else count
    common, key = dict(counts.most_common(5)), str if is_strict else _unit_key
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


def _meanings(
    parts: pa.StructArray, rows: dict[str, float], unit: str | None, joins: bool
) -> _Meanings:
    """Of the words that are understood. `rows` counts the cells by word, "" among them.

    `unit` is given for a column that is known to hold numbers. `joins` allows flags as in 1234p.
    """
    words = sorted(filter(None, rows), key=lambda word: -rows[word])
    digits, bare = parts.field("digits").filter(parts.is_valid()), rows.get("", 0)
    if not 0 < len(words) <= 30 or (unit is None and matches(digits, r"^0\d+$").any()):
        return {}
    is_expected = bool(unit) and _unit_key(str(unit)).endswith(_unit_key(words[0]))
    has_decimals = matches(digits, r"\.\d|,\d\d?$").any()
    is_spaced = matches(parts.field("gap"), " ")[matches(parts.field("after"), ".")].all()
    are_known = all(map(KNOWN_UNIT.fullmatch, words))

    are_few = joins and (bare > sum(rows.values()) / 2 or unit == "")
    is_long = joins and bare > 0 and matches(digits, r"\d.*\d.*\d.*\d").mean() > 0.5
    flags = [_FLAG] * int(is_spaced or are_few or is_long) + [_FLAG_OF_AMOUNTS] * int(
        has_decimals or is_long
    )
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
