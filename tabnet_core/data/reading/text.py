"""From bytes to UTF-8 text with plain line ends."""

import codecs
import re

import chardet

from tabnet_core.data.reading.result import Note, shorten
from tabnet_core.errors import TabNetLensError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The encodings that spreadsheets write, by their usual names. Python's codecs of those names
# lack some of the characters, so the wider ones stand in.
_LEGACY = {f"windows-{page}": f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256)}
_LEGACY |= {"gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc-kr": "cp949"}
_LEGACY |= {"mac-roman": "mac-roman"}
_NAMES = {codec: name for name, codec in _LEGACY.items()}
_NAMES |= {"ascii": "utf-8", "utf-8-sig": "utf-8", "big5hkscs": "big5"}
ENCODINGS = ("utf-8", "utf-16", *_LEGACY, "windows-1257", "cp874", "cp850", "latin-1")


def to_utf8(data: bytes, chosen: str | None, likely: str | None) -> tuple[bytes, str, list[Note]]:
    """The text, the encoding it had, and notes. `likely` is that of the file's older rows."""
    is_legacy = likely in ENCODINGS[2:]
    legacy = [_LEGACY.get(likely, likely)] if likely and is_legacy else _LEGACY.values()
    found = chosen or chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*_UNICODE, *legacy],
        compat_names=False,
        no_match_encoding=None,
    ).get("encoding")
    encoding = chosen or _NAMES.get(found or "utf-8", found or "utf-8")
    text = data.removeprefix(codecs.BOM_UTF8)
    if chosen or not found or encoding != "utf-8" or not text[-1:].isascii():
        text = _decode(text, encoding, "strict" if chosen else "replace")
    text = text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a").replace(b"\0", b"")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    is_sure = chosen or (found and encoding in _UNICODE) or text.isascii()
    return text, encoding, [] if is_sure else [_guess_note(text, encoding)]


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
