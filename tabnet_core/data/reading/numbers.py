"""Numbers as people write them: decimal commas, thousands marks, signs and units."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.blanks import blank_among_values

_CURRENCY = r"(?:US|NZ|HK|NT|[RACS])?\$|[€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|kr\.?"
_MEASURE = r"[%‰元円]|zł|Kč|°[CF]?|[mk]?g|[mck]?m|ml|lbs?|oz|ft|ms|min|kWh?|km/h|mph|[KMG]B"
_PARTS = (
    rf"^(?P<outer>[-+(])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
    rf"(?P<early>[-)])? ?(?P<after>{_CURRENCY}|{_MEASURE})?(?P<late>[-)])?$"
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
# Leading zeros mark a code. So does a run of digits too long for a float to hold.
_CODE = r"^(?:0\d+|\d{16,})$"
LONGEST_EXACT = 1e15


@dataclass(frozen=True)
class Numbers:
    """Text read under both decimal marks. NaN marks what is no number under that mark."""

    by_mark: dict[str, np.ndarray]
    units: np.ndarray  # the sign or unit beside each number, or ""

    def count(self, mark: str) -> int:
        return int((~np.isnan(self.by_mark[mark])).sum())

    def first_ambiguous(self) -> int | None:
        """The position of a cell such as 1,234, which is a different number under each mark."""
        point, comma = self.by_mark["."], self.by_mark[","]
        differing = np.flatnonzero((point != comma) & ~np.isnan(point) & ~np.isnan(comma))
        return int(differing[0]) if len(differing) else None


def looks_numeric(cell: str) -> bool:
    parts = _PARTS_PATTERN.match(_plain_characters(cell))
    return parts is not None and _SHAPE_PATTERN.match(parts["digits"]) is not None


def has_codes(labels: pa.Array) -> bool:
    """Whether whole numbers such as 007 are names. Among decimals they are only padded."""
    has_code = pc.any(pc.match_substring_regex(labels, _CODE)).as_py()
    return bool(has_code) and pc.mean(pc.match_substring_regex(labels, r"\d[.,]\d")).as_py() < 0.5


def without_point_zero(labels: pa.Array) -> pa.Array:
    """Write 3.0 as 3, if all the labels are whole numbers."""
    if pc.all(pc.match_substring_regex(labels, r"^-?\d+(\.0+)?$")).as_py():
        return pc.replace_substring_regex(labels, r"\.0+$", "")
    return labels


def parse_numbers(labels: pa.Array) -> Numbers:
    """Read trimmed text cells without nulls."""
    if not pc.all(pc.string_is_ascii(labels)).as_py():
        labels = pa.array([_plain_characters(cell) for cell in labels.to_pylist()], pa.string())
    parts = pc.extract_regex(labels, _PARTS)
    marks = pc.binary_join_element_wise(*map(parts.field, ("outer", "inner", "early", "late")), "")
    position = pc.index_in(marks, value_set=pa.array(list(_SIGNS))).fill_null(len(_SIGNS))
    signs = np.array([*_SIGNS.values(), np.nan])[position.to_numpy()]
    digits = pc.if_else(parts.is_valid(), parts.field("digits"), "")
    units = pc.binary_join_element_wise(parts.field("before"), parts.field("after"), "")
    by_mark = {mark: signs * _magnitudes(digits, mark) for mark in _SHAPES}
    return Numbers(by_mark, units.fill_null("").to_numpy(zero_copy_only=False))


def _magnitudes(digits: pa.Array, mark: str) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(digits, _SHAPES[mark]), digits, "nan")
    for thousands in {",", ".", " ", "'"} - {mark}:
        digits = pc.replace_substring(digits, thousands, "")
    return pc.replace_substring(digits, mark, ".").cast(pa.float64()).to_numpy()


def _plain_characters(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)


def plain_numbers(cells: pa.Array, blanks: tuple[str, ...] | None) -> np.ndarray | None:
    """The fast path: floats if every cell is a blank or written like 12 or -1.5e3, else None."""
    if not cells.buffers()[2] or (blanks and any(map(looks_numeric, blanks))):
        return None
    offsets = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]
    text = np.frombuffer(cells.buffers()[2], np.uint8)
    starts, lengths = offsets[:-1], np.diff(offsets)
    is_odd = (lengths == 0) | ~_is_digit(text[offsets[1:] - 1])
    if is_odd.any():
        for odd in (np.flatnonzero(is_odd)[:20], np.flatnonzero(is_odd)):  # text fails early
            words = pc.utf8_trim_whitespace(cells.take(odd))
            if not pc.all(blank_among_values(words, blanks)).as_py():
                return None
        cells = pc.if_else(is_odd, None, cells)
    long_starts = starts[lengths > 1]
    if _is_digit(text[long_starts[text[long_starts] == ord("0")] + 1]).any():
        return None
    try:
        cells[:50].cast(pa.float64())  # a failing cast is slow, so let it fail on a few cells
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None
    return None if is_odd.all() or (np.abs(values) >= LONGEST_EXACT).any() else values


def _is_digit(characters: np.ndarray) -> np.ndarray:
    return (characters >= ord("0")) & (characters <= ord("9"))


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Integers where nothing is lost, so that 12.0 in one format equals 12 in another."""
    if not (values[:50] == np.rint(values[:50])).all():
        return values
    with np.errstate(invalid="ignore"):  # NaN and huge values fail the comparison below
        whole = values.astype(np.int64)
    return whole if (whole == values).all() else values


def proven_decimal_mark(columns: list[pa.Array]) -> str | None:
    """The mark that most columns' first cells allow while ruling out the other."""
    if not columns:
        return None
    rows = max(5, min(300, 20_000 // len(columns)))
    sample = pc.utf8_trim_whitespace(
        pa.concat_arrays([c[:rows].cast(pa.string()) for c in columns])
    )
    is_blank = blank_among_values(sample, None).to_numpy(zero_copy_only=False)
    fits = {
        mark: (~np.isnan(values) | is_blank).reshape(len(columns), -1).mean(axis=1)
        for mark, values in parse_numbers(sample).by_mark.items()
    }
    points = int(((fits["."] > fits[","]) & (fits["."] > 0.9)).sum())
    commas = int(((fits[","] > fits["."]) & (fits[","] > 0.9)).sum())
    return None if points == commas == 0 else "," if commas > points else "."
