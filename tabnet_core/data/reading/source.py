"""From a path or an upload to the unpacked bytes of one table."""

import bz2
import gzip
import io
import lzma
import mmap
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.result import Note
from tabnet_core.data.reading.scans import Content
from tabnet_core.errors import TabNetLensError, quote_some

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

ZIP_SIGNATURE = b"PK\x03\x04"
TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".psv", ".arff", ".parquet", ".pq"}
    | {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".ndjson"}
)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_STREAMS: dict[bytes, tuple[str, Callable[..., Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\xfd7zXZ\x00": ("xz", lzma.open),
    **{b"BZh%d1AY&SY" % level: ("bzip2", bz2.open) for level in range(1, 10)},
}
UNPACK_ERRORS = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_KEPT_UNMEASURED = 64 * limits.MEGABYTE


@dataclass(frozen=True)
class Unpacked:
    data: bytes
    compression: str | None = None
    member: str | None = None
    members: tuple[str, ...] = ()
    notes: list[Note] = field(default_factory=list)


@contextmanager
def opened(source: Source) -> Iterator[tuple[Content, Path | None]]:
    """The whole content of a path or an open file, and the path if it can be read again."""
    if not isinstance(source, str | os.PathLike):
        yield _read_all(source), None
        return
    path = Path(source).expanduser()
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise TabNetLensError(f"There is no file at {path}. Check the path.") from None
    except OSError as error:
        cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror
        raise TabNetLensError(f"Cannot open {path}: {cause}. Choose a readable file.") from None
    with file:
        try:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError):  # a pipe, or an empty file
            mapped = None
        with mapped or nullcontext(_read_all(file)) as content:
            limits.check_file_size(len(content))
            yield content, path if mapped else None


def _read_all(file: IO[Any]) -> bytes:
    if not hasattr(file, "read"):
        raise TabNetLensError(f"Expected a path or an open file, not {type(file).__name__}.")
    if hasattr(file, "seekable") and file.seekable():
        limits.check_file_size(file.seek(0, os.SEEK_END) or 0)
        file.seek(0)
    content = file.read(limits.MAX_FILE_BYTES + 1)
    limits.check_file_size(len(content))
    return content.encode() if isinstance(content, str) else content


def unpack(data: bytes, wanted: str | int | None) -> Unpacked:
    """Undo gzip, bzip2, xz or zip. `wanted` picks one of several tables in a zip."""
    for signature, (name, open_stream) in _STREAMS.items():
        if data.startswith(signature):
            return Unpacked(_read_capped(name, open_stream, lambda: io.BytesIO(data)), name)
    return _unzip(data, wanted) if data.startswith(ZIP_SIGNATURE) else Unpacked(data)


def pick(names: Sequence[str], wanted: str | int, noun: str) -> str:
    """The sheet or archive member that the user asked for, by name or by position from 0."""
    if wanted in names:
        return str(wanted)
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        return names[wanted]
    raise TabNetLensError(f"There is no {noun} {wanted!r}. Choose from {quote_some(names, 20)}.")


def _read_capped(name: str, open_stream: Callable[..., Any], packed: Callable[[], Any]) -> bytes:
    """Unpack a stream. A long one is measured first, so that a bomb never reaches memory."""
    try:
        with open_stream(packed()) as stream:
            start = stream.read(_KEPT_UNMEASURED)
            size = len(start)
            while block := stream.read(4 * limits.MEGABYTE):
                size += len(block)
                limits.check_unpacked_size(size)
        limits.check_unpacked_size(size)
        if size == len(start):
            return start
        with open_stream(packed()) as stream:
            return stream.read()
    except TabNetLensError:
        raise
    except UNPACK_ERRORS:
        raise TabNetLensError(
            f"This {name} file is damaged or cut short. Download or pack it again."
        ) from None
    except NotImplementedError:
        raise TabNetLensError(
            f"This {name} file is packed by an unusual method. Unpack it and read the table inside."
        ) from None


def _unzip(data: bytes, wanted: str | int | None) -> Unpacked:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*UNPACK_ERRORS, NotImplementedError):
        raise TabNetLensError(
            "This workbook or zip file is truncated or damaged: its end is missing. "
            "Download or save it again."
        ) from None
    if _WORKBOOK_PARTS & set(archive.namelist()):
        limits.check_unpacked_size(sum(part.file_size for part in archive.infolist()))
        return Unpacked(data)
    members = _table_members(archive)
    member = max(members, key=lambda name: archive.getinfo(name).file_size)
    notes = []
    if len(members) > 1 and wanted is not None:
        member = pick(members, wanted, "file in the zip named")
    elif len(members) > 1:
        text = f"The zip holds {quote_some(members)}. The largest, {member!r}, was read."
        notes.append(Note("sheet", text))
    entry = archive.getinfo(member)
    if entry.flag_bits & 1:
        raise TabNetLensError("This zip is password-protected. Unpack it and read the table.")
    limits.check_unpacked_size(entry.file_size)
    content = _read_capped("zip", archive.open, lambda: entry)
    if content.startswith(ZIP_SIGNATURE) and not member.lower().endswith(".zip"):
        content = _unzip(content, None).data  # a zipped workbook has its own unpacked size
    return Unpacked(content, "zip", member, tuple(members), notes)


def _table_members(archive: zipfile.ZipFile) -> list[str]:
    """The files of a zip that may be tables, without the ones that macOS adds."""
    paths = [PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir()]
    paths = [path for path in paths if "__MACOSX" not in path.parts and path.name[0] != "."]
    tables = [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES]
    if not tables and len(paths) != 1:
        raise TabNetLensError(
            "This file is a zip archive or a document with no table in it. "
            "Save the table as CSV or xlsx."
        )
    return [str(path) for path in tables or paths]
