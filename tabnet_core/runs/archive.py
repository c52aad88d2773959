"""A whole run as one file: a zip of its folder, whose comment is a checksum of all before it."""

import hashlib
import io
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow.parquet as pq

from tabnet_core.data.reading.limits import MEGABYTE, check_shape
from tabnet_core.errors import TabNetLensError
from tabnet_core.old_formats import FORMAT_VERSION
from tabnet_core.runs import files
from tabnet_core.runs.run import Run, seal_of
from tabnet_core.runs.status import read_status
from tabnet_core.runs.store import Store, new_id, require_quota

SUFFIX = ".tabnet-run"
MAX_BYTES = 2_000 * MEGABYTE  # packed or unpacked

_MAX_FILES = 10_000
_MAX_JSON_BYTES = 100 * MEGABYTE
_SEAL = b"tabnet-lens run, sha256 "
_DIGEST_LENGTH = 64
# All that a run may hold. No such name can leave its folder, or be a lock or a stop request.
_MEMBER = re.compile(
    r"run\.json|table\.parquet|original|models/\w{1,64}|choices/\w{1,64}/result\.zip"
    r"|stages/\w{1,64}(-[0-9a-f]{12})?/[\w-]{1,64}\.(zip|json|parquet|safetensors)",
    re.ASCII,
)
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def pack_run(run: Run, *, include_upload: bool = False) -> bytes:
    """The table, models and results so far; not the owner, nor new rows and their predictions.

    The upload, and the columns that were left out, go along only on request.
    """
    run = run if include_upload else run.shared()
    table = run.table().to_parquet(index=False)
    run.refuse_damage()
    record = files.load_json(run.folder / "run.json")
    spec = asdict(replace(run.spec, owner="", listed=True))
    spec["reading"].pop("draft", None)  # It is the address of an upload on this server.
    digest = hashlib.sha256(table).hexdigest()
    record |= {"format_version": FORMAT_VERSION, "spec": spec, "digest": digest}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("run.json", files.to_json(record | {"seal": seal_of(record)}))
        archive.writestr("table.parquet", table)
        for path in _stored_files(run):
            name = path.relative_to(run.folder).as_posix()
            if _MEMBER.fullmatch(name):
                archive.writestr(name, path.read_bytes())
        archive.comment = _SEAL + b"0" * _DIGEST_LENGTH
    content = packed.getbuffer()
    content[-_DIGEST_LENGTH:] = _digest(content)
    return bytes(content)


def _stored_files(run: Run) -> Iterator[Path]:
    """Each status before its results, so that a stage which is done in the file is whole in it."""
    if run.original:
        yield run.original
    for job in run.jobs():
        status = job.folder / "status.json"
        if not job.stage.private and status.is_file():
            yield status
            yield from sorted(set(job.folder.iterdir()) - {status})
    yield from sorted([*run.folder.glob("models/*"), *run.folder.glob("choices/*/*")])


def _digest(content: bytes | memoryview) -> bytes:
    return hashlib.sha256(memoryview(content)[:-_DIGEST_LENGTH]).hexdigest().encode()


def read_run_file(path: Path) -> bytes:
    path = path.expanduser()
    try:
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise TabNetLensError(f"Cannot open {path}: {error.strerror}. Check the path.") from None


def unpack_run(content: bytes, store: Store, owner: str = "") -> Run:
    """Add the run under a new id, or nothing at all. No code runs and no work starts."""
    _check_size(len(content))
    folder = store.folder / new_id()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            record = _checked_record(archive, content)
            require_quota(store, owner, sum(entry.file_size for entry in archive.infolist()))
            record["spec"] |= {"owner": owner, "listed": True}
            with files.atomic(folder) as temporary:
                files.private_folder(store.folder)
                _extract(archive, temporary)
                files.save_json(temporary / "run.json", record)
                _check_contents(temporary)
    except TabNetLensError:
        raise
    except (*_BROKEN_ZIP, OSError, KeyError, TypeError, ValueError) as error:
        raise _damaged() from error
    return Run(folder)


def _checked_record(archive: zipfile.ZipFile, content: bytes) -> dict:
    entries = archive.infolist()
    _check_size(sum(entry.file_size for entry in entries))
    is_long = any(e.filename.endswith(".json") and e.file_size > _MAX_JSON_BYTES for e in entries)
    if is_long or len(entries) > _MAX_FILES:
        raise _damaged()
    with archive.open("run.json") as stream:
        record = json.loads(stream.read(_MAX_JSON_BYTES))
    # Before the rest, which a later format may do differently.
    if record["format_version"] > FORMAT_VERSION:
        raise TabNetLensError(
            f"This run file has format version {record['format_version']}, from a newer TabNet "
            f"Lens; this one reads up to version {FORMAT_VERSION}. Update TabNet Lens to open it."
        )
    for entry in entries:
        if not _MEMBER.fullmatch(entry.filename):
            raise TabNetLensError(
                f"This run file holds {entry.filename[:80]!r}, which is no part of a run, so "
                "nothing was imported. Export the run again."
            )
    if not content.endswith(_SEAL + _digest(content)):
        raise _damaged()
    return record


def _extract(archive: zipfile.ZipFile, folder: Path) -> None:
    """As plain files, whatever the entries claim to be. zipfile stops at each stated size."""
    (folder / "stages").mkdir(parents=True)
    for entry in archive.infolist():
        path = folder / entry.filename
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)


def _check_contents(folder: Path) -> None:
    for path in folder.rglob("*.parquet"):
        with path.open("rb") as file:
            shape = pq.read_metadata(file)
        check_shape(shape.num_rows, shape.num_columns)
        _check_size(sum(shape.row_group(i).total_byte_size for i in range(shape.num_row_groups)))
    try:
        run = Run(folder)
        run.table()[[run.spec.target, *run.spec.columns]]
    except TabNetLensError as error:
        raise _damaged() from error
    for stage in folder.glob("stages/*"):
        status = read_status(stage)
        if status.active:
            stopped = replace(status, state="interrupted", message="", fraction=None, pid=None)
            files.save_json(stage / "status.json", stopped)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TabNetLensError(
            f"This run is larger than the limit of {MAX_BYTES // MEGABYTE:,} MB for a run file. "
            "If you trust it, copy its folder into the runs folder of this machine instead."
        )


def _damaged() -> TabNetLensError:
    return TabNetLensError(
        "This is not a TabNet Lens run file, or it was cut short or altered after it was "
        "exported. Copy it again from the original, or export the run again."
    )
