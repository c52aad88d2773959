"""From bytes to UTF-8 text with plain line ends."""

import re
from codecs import BOM_UTF8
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
_NAMES: dict[str | None, str] = {codec: name for name, codec in _LEGACY.items()}
_NAMES |= {"ascii": "utf-8", "utf-8-sig": "utf-8", "big5hkscs": "big5"}
ENCODINGS = ("utf-8", "utf-16", *_LEGACY, "windows-1257", "cp874", "cp850", "latin-1")


def to_utf8(data: bytes, chosen: str | None, likely: str | None) -> tuple[bytes, str, list[Note]]:
    """The text, the encoding it had, and notes. `likely` is that of the file's older rows."""
    legacy = [_LEGACY[likely]] if likely in _LEGACY else _LEGACY.values()
    # chardet must read as far as the first accent. Reading on would cost as much as parsing.
    reach = next(
        (at for at in range(0, len(data), _STEP) if not data[at : at + _STEP].isascii()), 0
    )
    found = chosen or chardet.detect(
        data,
        max_bytes=reach + 2 * _STEP,
        include_encodings=[*_UNICODE, *legacy],
        compat_names=False,
    ).get("encoding")
    encoding, text = chosen or _NAMES.get(found, found) or "utf-8", data.removeprefix(BOM_UTF8)
    is_utf8 = False
    with suppress(pa.ArrowInvalid):  # valid UTF-8 needs no copy
        is_utf8 = encoding == "utf-8" and bool(as_one_cell(text).cast(pa.large_string()))
    text = text if is_utf8 else _decode(text, encoding, "strict" if chosen else "replace")
    text = text.removeprefix(BOM_UTF8).removesuffix(b"\x1a").replace(b"\0", b"")
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    is_sure = chosen or is_utf8 or encoding.startswith(("utf-16", "utf-32"))
    return text, encoding, [] if is_sure else [_guess_note(text, encoding)]


def as_one_cell(text: bytes) -> pa.Array:
    """Without a copy. Arrow checks and searches text many times faster than Python."""
    buffers = [None, pa.array([0, len(text)]).buffers()[1], pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)


def _decode(data: bytes, encoding: str, errors: str) -> bytes:
    try:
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


def _guess_note(text: bytes, encoding: str) -> Note:
    example = next(re.finditer(rb"[^\n,;\t]{0,12}[\x80-\xff][^\n,;\t]*|\Z", text[:200_000]))[0]
    shown = f", which gives text like {shorten(example.decode(errors='ignore'), 30)!r}"
    said = f"The file was read as {encoding}{shown * bool(example)}."
    return Note("encoding", f"{said} If its text looks wrong, set another encoding.")
