"""Work out a text file's encoding and turn it into UTF-8.

The order is: byte-order mark, UTF-16 by its zero bytes, strict UTF-8, then the legacy encoding
under which the text looks most like writing. General detectors need more non-ASCII text than a
table with one accented header has, so they only break ties.
"""

import codecs
import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from tabnet_core.data.reading.result import Note, shorten
from tabnet_core.errors import TabNetLensError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Python's names for the Windows supersets, which are what spreadsheets really write.
_SUPERSETS = {"gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc-kr": "cp949"}
_NON_ASCII_CELL = re.compile(rb"[^\x00-\x1f,;\x80-\xff]{0,8}+[\x80-\xff][^\x00-\x1f,;]*")
_USUAL_SIGNS = set("€£¥°µ²³±×§©®™–—‘’“”„…«»¿¡ºª½¼¾·•‰´№\xa0")


def _latin_score(text: str) -> float:
    """Accented letters sit among plain ones, in a fitting case; signs do not sit inside words."""
    fits = []
    for match in re.finditer(r"[^\x00-\x7f]", text):
        at, char = match.start(), match.group()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        if char.isalpha() and char not in _USUAL_SIGNS:
            is_crowded = not any(near.isascii() for near in text[max(at - 1, 0) : at + 2])
            is_miscased = char.isupper() and before.islower()
            is_alone = not (before.isalpha() or after.isalpha()) and char not in "àéèåÀÉØ"
            fits.append(not (is_crowded or is_miscased or is_alone or char in "ƒˆ"))
        else:
            is_inside = before.isalpha() and after.isalpha() and char not in "’´–—\xa0"
            fits.append(char in _USUAL_SIGNS and not is_inside and (before + after).isascii())
    return sum(fits) / len(fits)


def _cyrillic_score(text: str) -> float:
    """Words are wholly Cyrillic, and capitals come first or throughout."""
    words = re.findall(r"\b(?:[А-ЯЁІЇЄ]?[а-яёіїє]{2,}|[А-ЯЁІЇЄ][а-яёіїє]|[А-Я]{3,})\b", text)
    return 0.99 * sum(map(len, words)) / sum(not char.isascii() for char in text)


def _everyday_score(codec: str, everyday: bytes, text: str) -> float:
    """East Asian encodings keep their everyday characters in one block of codes."""
    pattern = re.compile(everyday)
    fits = [
        bool(pattern.fullmatch(match.group().encode(codec, "replace")))
        * (0.6 if re.search("[a-z]", text[max(match.start() - 1, 0) : match.end() + 1]) else 1)
        for match in re.finditer(r"[^\x00-\x7f]", text)
    ]
    return sum(fits) / len(fits)


# In order of preference among equals.
_LEGACY: dict[str, Callable[[str], float]] = {
    "windows-1252": _latin_score,
    "gbk": partial(_everyday_score, "gb18030", rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]"),
    "big5": partial(_everyday_score, "cp950", rb"[\xa1\xa4-\xc6][\x40-\xfe]"),
    "shift_jis": partial(_everyday_score, "cp932", rb"[\x81-\x83\x88-\x98][\x40-\xfc]"),
    "euc-kr": partial(_everyday_score, "cp949", rb"[\xa1\xa3\xb0-\xc8][\xa1-\xfe]"),
    "windows-1251": _cyrillic_score,
    "windows-1250": lambda text: _latin_score(text) - 0.05,
    "mac-roman": lambda text: _latin_score(text) - 0.1,
    "cp850": lambda text: _latin_score(text) - 0.1,
}
ENCODINGS = ("utf-8", "utf-16", *_LEGACY, "latin-1")


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str, list[Note]]:
    """Return the text as UTF-8, the encoding it had, and notes."""
    notes: list[Note] = []
    encoding = encoding or _wide_encoding(data)
    if encoding is not None:
        text = _decode(data, encoding).encode()
    elif _is_utf8(data):
        text, encoding = data, "utf-8"
    else:
        decoded, encoding, notes = _guess(data)
        text = decoded.encode()
    text = text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    return text.replace(b"\0", b"") if b"\0" in text else text, encoding, notes


def plain_line_ends(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _is_utf8(data: bytes) -> bool:
    """Arrow checks the bytes where they lie; decoding would copy them."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    start = data[:4096]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(_SUPERSETS.get(encoding.lower(), encoding))
    except LookupError:
        raise TabNetLensError(
            f"{encoding!r} is not an encoding. Try one of {', '.join(ENCODINGS)}."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise TabNetLensError(
            f"Line {line} is not valid {encoding} text. Choose another encoding, "
            "or save the file again as UTF-8."
        ) from None


def _try_decode(data: bytes, encoding: str) -> str | None:
    try:
        return _decode(data, encoding)
    except TabNetLensError:
        return None


def _guess(data: bytes) -> tuple[str, str, list[Note]]:
    sample = _non_ascii_sample(data)
    as_utf8 = sample.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if data.startswith(codecs.BOM_UTF8) or sum(not c.isascii() for c in as_utf8) > 4 * broken:
        text = "Some characters are not UTF-8 like the rest, and were read as windows-1252."
        return _mend_utf8(data), "utf-8", [Note("encoding", text)]
    for encoding in [*_rank_encodings(sample), "latin-1"]:
        if (decoded := _try_decode(data, encoding)) is not None:
            break
    assert decoded is not None  # latin-1 decodes any bytes
    example = shorten(_decode(sample, encoding).split("\n")[0], 30)
    text = f"The file is not UTF-8. It was read as {encoding}, which gives text like {example!r}."
    is_sure = encoding == "windows-1252" and _latin_score(_decode(sample, encoding)) > 0.95
    return decoded, encoding, [Note("encoding", text, is_warning=not is_sure)]


def _non_ascii_sample(data: bytes) -> bytes:
    """Up to 300 different cells with non-ASCII bytes, one a line."""
    cells: dict[bytes, None] = {}
    lines = (line for line in data.splitlines() if not line.isascii())
    for _, line in zip(range(2000), lines, strict=False):
        cells.update(dict.fromkeys(_NON_ASCII_CELL.findall(line)))
        if len(cells) >= 300:
            break
    return b"\n".join(list(cells)[:300])


def _mend_utf8(data: bytes) -> str:
    def as_windows(match: re.Match[str]) -> str:
        return match.group().encode(errors="surrogateescape").decode("cp1252", "replace")

    return re.sub("[\udc80-\udcff]+", as_windows, data.decode(errors="surrogateescape"))


def _rank_encodings(sample: bytes) -> list[str]:
    texts = {encoding: _try_decode(sample, encoding) for encoding in _LEGACY}
    scores = {name: _LEGACY[name](text) for name, text in texts.items() if text is not None}
    ranked = sorted(scores, key=lambda name: -scores[name])
    tied = [name for name in ranked if scores[name] == scores[ranked[0]]]
    if "euc-kr" in tied and sum(byte > 127 for byte in set(sample)) >= 20:
        # Korean fills only half of GBK's everyday block; this much Chinese would have left it.
        return ["euc-kr", *ranked]
    if len(tied) > 1 and set(tied) <= set(_SUPERSETS):
        from charset_normalizer import from_bytes

        by_codec = {_SUPERSETS[name]: name for name in tied}
        best = from_bytes(sample, cp_isolation=list(by_codec)).best()
        if best is not None and best.coherence > 0:
            return [by_codec[best.encoding], *ranked]
    return ranked
