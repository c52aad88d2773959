"""From bytes to UTF-8 text with plain line ends."""

import re
from codecs import BOM_UTF8, lookup
from contextlib import suppress

import chardet
import pyarrow as pa

from tabnet_core.data.reading.result import Note, shorten
from tabnet_core.errors import TabNetLensError

# chardet starts at the first block with an accent: all of a large file takes as long as parsing.
_BLOCK, _JUDGED_BYTES = 250_000, 5_000_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The encodings that spreadsheets write, by their usual names. Python's codecs of those names
# lack some of the characters, so the wider ones stand in.
_LEGACY = {f"windows-{page}": f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256)}
_LEGACY |= {"gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc-kr": "cp949"}
_LEGACY |= {"mac-roman": "mac-roman"}
_NAMES = {lookup(codec).name: name for name, codec in _LEGACY.items()}
_NAMES |= {"ascii": "utf-8", "utf-8-sig": "utf-8", "big5hkscs": "big5"}
ENCODINGS = ("utf-8", "utf-16", *_LEGACY, "windows-1257", "cp874", "cp850", "latin-1")


def detect_encoding(data: bytes, likely: str | None) -> str:
    """`likely` is the encoding of the file's older rows."""
    among = [*_UNICODE, *([_LEGACY[likely]] if likely in _LEGACY else _LEGACY.values())]
    at = next((i for i in range(0, len(data), _BLOCK) if not data[i : i + _BLOCK].isascii()), 0)
    judged = data[at : at + _JUDGED_BYTES + 1]
    found = chardet.detect(judged, max_bytes=_JUDGED_BYTES, include_encodings=among)
    if found["encoding"] is None:
        kind = found["mime_type"]
        raise TabNetLensError(f"This file holds binary data ({kind}). Export it as CSV or xlsx.")
    return _NAMES.get(codec := lookup(found["encoding"]).name, codec)


def to_utf8(data: bytes, encoding: str) -> bytes:
    text = _recoded(data, encoding)
    if text[:3] == BOM_UTF8 or text[-1:] == b"\x1a" or max(map(text.find, (b"\0", b"\r"))) >= 0:
        text = text[:].removeprefix(BOM_UTF8).removesuffix(b"\x1a").replace(b"\0", b"")
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text


def guess_note(text: bytes, encoding: str) -> Note:
    """An example, by which the user can judge a guess."""
    cell = re.search(rb"[^\n,;\t\x80-\xff]{0,12}+[\x80-\xff][^\n,;\t]*", text)
    example = shorten(cell[0].decode() if cell else "", 30)
    said = f"The file was read as {encoding}, which gives text like {example!r}."
    return Note("encoding", f"{said} If that looks wrong, set the encoding.")


def as_one_cell(text: bytes) -> pa.Array:
    """Without a copy. Arrow checks and searches text many times faster than Python."""
    buffers = [None, pa.array([0, len(text)]).buffers()[1], pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)


def _recoded(data: bytes, encoding: str) -> bytes:
    with suppress(pa.ArrowInvalid):  # Python's codec will name the line
        if encoding == "utf-8" and as_one_cell(data).cast("large_string"):
            return data
    data = data[:].removeprefix(BOM_UTF8)
    try:
        return data.decode(_LEGACY.get(encoding.lower(), encoding)).encode()
    except LookupError:
        raise TabNetLensError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise TabNetLensError(
            f"Line {line} is not valid {encoding} text. Choose another encoding, such as "
            "windows-1252, or save the file again as UTF-8."
        ) from None
