"""Numbers as people write them: decimal commas, thousands marks, signs, and words around them."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.labels import change_non_ascii, matches
from tabnet_core.data.reading.vocabulary import blank_among_values

LONGEST_EXACT = 1e15
CURRENCY = r"(?:US|NZ|HK|NT|[RACS])?\$|[€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|kr\.?"
# Units beyond doubt, even in one cell.
SURE_UNIT = re.compile(
    rf"|{CURRENCY}|[%‰元円]|zł|Kč|°[CF]?|[mk]?g|[mck]?m|ml|lbs?|oz|ft|ms|min|kWh?|km/h|mph|[KMG]B"
)
_RARER_CURRENCY = r"Rs\.?|Rp\.?|[₱₦₴₸]|AED|SAR|BRL|MXN|ZAR|NOK|DKK|PLN|CZK|RUB|RMB|NZD|SGD|HKD"
FLAG = r"[*†‡#^]+|\([A-Za-z]{1,3}\.?\)|\[(?:note )?\w{1,3}\]|@[A-Z]|± ?[\d.,]+"
_TAIL = r"100 ?(?:km|g|m[lL])| old| of \d+(?: stars)?| CO2(?:/km)?"  # as in l/100 km
_WORD = r"(?:[A-Za-z%$/.\"']|[^\x00-\x7f†‡])+[23]?"
_PARTS = (
    rf"^(?P<bound>[<>]=?|[≤≥~≈])? ?(?P<outer>[-+(])? ?(?P<before>{CURRENCY}|{_RARER_CURRENCY})? ?"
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


def looks_numeric(cell: str, any_unit: bool = False) -> bool:
    parts = len(cell) < 400 and _PARTS_PATTERN.match(_plain_characters(cell))
    if not parts or not _SHAPE_PATTERN.match(parts["digits"]):
        return False
    return any_unit or bool(not parts["bound"] and SURE_UNIT.fullmatch(parts["after"] or ""))


def parse_numbers(labels: pa.Array) -> tuple[dict[str, np.ndarray], pa.StructArray]:
    """Trimmed cells under each decimal mark, NaN where they are no number; and their parts."""
    labels = change_non_ascii(labels, _plain_characters)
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
