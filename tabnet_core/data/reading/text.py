"""From bytes to UTF-8 text with plain line ends."""

import re
from codecs import BOM_UTF8, lookup
from contextlib import suppress

import chardet
import pyarrow as pa

from tabnet_core.data.reading.result import Note, shorten
from tabnet_core.errors import TabNetLensError

_STEP = 100_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The encodings that spreadsheets write, by their usual names. Python's codecs of those names
# lack some of the characters, so the wider ones stand in.
_LEGACY = {f"windows-{page}": f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256)}
_LEGACY |= {"gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc-kr": "cp949"}
_LEGACY |= {"mac-roman": "mac-roman"}
_NAMES = {lookup(codec).name: name for name, codec in _LEGACY.items()}
_NAMES |= {"ascii": "utf-8", "utf-8-sig": "utf-8", "big5hkscs": "big5"}
ENCODINGS = ("utf-8", "utf-16", *_LEGACY, "windows-1257", "cp874", "cp850", "latin-1")


def to_utf8(data: bytes, chosen: str | None, likely: str | None) -> tuple[bytes, str, list[Note]]:
    """The text, the encoding it had, and notes. `likely` is that of the file's older rows."""
    # chardet must read past the first accent. Reading on would cost as much as parsing.
    accents = (at for at in range(0, len(data), _STEP) if not data[at : at + _STEP].isascii())
    reach = next(accents, 0) + 2 * _STEP
    among = [*_UNICODE, *([_LEGACY[likely]] if likely in _LEGACY else _LEGACY.values())]
    found = chardet.detect(data[: reach + 1], max_bytes=reach, include_encodings=among)["encoding"]
    encoding = chosen or _NAMES.get(codec := lookup(found or "utf-8").name, codec)
    text = _decode(data, encoding, "strict" if chosen else "replace")
    is_sure = chosen or text is data or encoding.startswith(("utf-16", "utf-32"))
    if text[:3] == BOM_UTF8 or text[-1:] == b"\x1a" or max(map(text.find, (b"\0", b"\r"))) >= 0:
        text = text[:].removeprefix(BOM_UTF8).removesuffix(b"\x1a").replace(b"\0", b"")
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if is_sure:
        return text, encoding, []
    cell = re.search(rb"[^\n,;\t]{0,12}[\x80-\xff][^\n,;\t]*", text[max(reach - 3 * _STEP, 0) :])
    example = shorten(cell[0].decode(errors="ignore") if cell else "", 30)
    said = f"The file was read as {encoding}, which gives text like {example!r}."
    return text, encoding, [Note("encoding", f"{said} If that looks wrong, set the encoding.")]


def as_one_cell(text: bytes) -> pa.Array:
    """Without a copy. Arrow checks and searches text many times faster than Python."""
    buffers = [None, pa.array([0, len(text)]).buffers()[1], pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)


def _decode(data: bytes, encoding: str, errors: str) -> bytes:
    with suppress(pa.ArrowInvalid):
        if encoding == "utf-8" and as_one_cell(data).cast("large_string"):
            return data  # valid as it is
    try:
        data = data[:].removeprefix(BOM_UTF8)
        return data.decode(_LEGACY.get(encoding.lower(), encoding), errors).encode()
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
