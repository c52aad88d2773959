"""From a path or an upload to the unpacked bytes of one table, whose content tells its format."""

import bz2
import gzip
import io
import lzma
import mmap
import os
import re
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from tabnet_core.data.reading import limits
from tabnet_core.errors import TabNetLensError, quote_some

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

ZIP_SIGNATURE = b"PK\x03\x04"
TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".psv", ".arff", ".parquet", ".pq"}
    | {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".ndjson"}
    | {".feather", ".arrow", ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"}
)
_STREAMS: dict[bytes, tuple[str, Callable[..., Any]]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"\xfd7zXZ\x00": ("xz", lzma.open),
    rb"BZh\d1AY&SY": ("bzip2", bz2.open),
}
_TABLES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "Workbook",
    rb"PAR[1E].{0,60}[\x00-\x08\x0e-\x19]": "Parquet",
    rb"ARROW1\x00|FEA1.{0,60}\x00": "Feather",
    rb"\$FL[23]@": "SPSS",
    rb".{40}ASCII SPSS PORT FILE": "SPSS portable",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "Stata",
    rb"\x00{12}\xc2\xea\x81\x60": "SAS",
    rb"HEADER RECORD\*{7}LIB": "SAS transport",
}


class Unpacked(NamedTuple):
    data: bytes
    compression: str | None = None
    member: str | None = None
    members: tuple[str, ...] = ()
    catalog: bytes | None = None  # of SAS's value labels


def read_bytes(source: Any) -> Any:
    """A large file is mapped, as copying it costs a fifth of the time that parsing takes."""
    is_path = isinstance(source, str | os.PathLike)
    if not is_path and not hasattr(source, "read"):
        raise TabNetLensError(f"Expected a path or an open file, not {type(source).__name__}.")
    try:
        with Path(source).expanduser().open("rb") if is_path else nullcontext(source) as file:
            if hasattr(file, "seekable") and file.seekable():
                limits.check_file_size(size := file.seek(0, os.SEEK_END) or 0)
                if is_path and size > limits.MEGABYTE:
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                file.seek(0)
            content = file.read(limits.MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise TabNetLensError(f"There is no file at {source}. Check the path.") from None
    except OSError as error:
        cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror
        raise TabNetLensError(f"Cannot open {source}: {cause}. Choose a readable file.") from None
    limits.check_file_size(len(content))
    return content.encode(errors="replace") if isinstance(content, str) else content


def unpack(data: bytes, wanted: str | int | None) -> Unpacked:
    """Undo gzip, bzip2, xz or zip. `wanted` picks one of several tables in a zip."""
    try:
        for signature, (name, open_stream) in _STREAMS.items():
            if re.match(signature, data):
                return Unpacked(_read_capped(open_stream(io.BytesIO(data))), name)
        return _unzip(data, wanted) if data[:4] == ZIP_SIGNATURE else Unpacked(data)
    except TabNetLensError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, BadZipFile):
        raise TabNetLensError(
            "This workbook or packed file is damaged, truncated, password-protected or packed by "
            "an unusual method. Download it again, or unpack it and read the table inside."
        ) from None


def binary_format(data: bytes) -> str | None:
    return next((name for sign, name in _TABLES.items() if re.match(sign, data[:512], re.S)), None)


def pick(names: Sequence[str], wanted: str | int, noun: str) -> str:
    """The sheet or archive member that the user asked for, by name or by position from 0."""
    if wanted in names or (isinstance(wanted, int) and 0 <= wanted < len(names)):
        return wanted if isinstance(wanted, str) else names[wanted]
    raise TabNetLensError(f"There is no {noun} {wanted!r}. Choose from {quote_some(names, 20)}.")


def _read_capped(stream: IO[bytes]) -> bytes:
    """A long stream is measured first, so that a bomb never reaches memory."""
    start = stream.read(limits.MAX_UNPACKED_BYTES // 16)
    while stream.read(4 * limits.MEGABYTE):
        limits.check_unpacked_size(stream.tell())
    size = stream.tell()
    stream.seek(0)
    return start if size == len(start) else stream.read()


def _unzip(data: bytes, wanted: str | int | None) -> Unpacked:
    archive = ZipFile(io.BytesIO(data))
    sizes = {entry.filename: entry.file_size for entry in archive.infolist() if not entry.is_dir()}
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(sizes):
        limits.check_unpacked_size(sum(sizes.values()))
        return Unpacked(data)
    files = [name for name in sizes if not re.search(r"(^|/)(\.[^/]+$|__MACOSX/)", name)]
    tables = [name for name in files if Path(name).suffix.lower() in TABLE_SUFFIXES]
    if not (members := tuple(tables or files * (len(files) == 1))):
        raise TabNetLensError("This zip or document has no table in it. Save one as CSV or xlsx.")
    is_chosen = wanted is not None and len(members) > 1
    member = max(members, key=sizes.__getitem__)
    member = pick(members, wanted or 0, "file in the zip named") if is_chosen else member
    limits.check_unpacked_size(sizes[member])
    content = _read_capped(archive.open(member))
    if content.startswith(ZIP_SIGNATURE) and not member.lower().endswith(".zip"):
        content = _unzip(content, None).data  # a zipped workbook has its own unpacked size
    catalogs = (_read_capped(archive.open(name)) for name in files if name.endswith(".sas7bcat"))
    return Unpacked(content, "zip", member, members, next(catalogs, None))
