"""Atomic writes, locks, and what to say when a file cannot be written or read."""

import errno
import hashlib
import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from tabnet_core.errors import TabNetLensError
from tabnet_core.writing import patiently, replacing

_LEAST_FREE_BYTES = 1 << 20


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failed write into a message with its remedy."""
    try:
        yield
    except OSError as error:
        raise TabNetLensError(_why_unwritable(folder, error)) from error


def _why_unwritable(folder: Path, error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"There is no room left on the disk that holds {folder}. "
            "Delete earlier runs or free some space, then try again."
        )
    return (
        f"Cannot write to {folder}: {error.strerror or error}. Make the folder writable, "
        "or set the TABNET_LENS_HOME environment variable to one that is."
    )


def require_room(folder: Path) -> None:
    """Refuse work on a disk so full that not even its failure could be recorded."""
    with writing_to(folder):
        if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            raise OSError(errno.ENOSPC, "No space left on device")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path that replaces `path` at the end: readers see all of it or nothing."""
    with writing_to(path.parent), replacing(path) as temporary:
        yield temporary
        temporary.chmod(0o700 if temporary.is_dir() else 0o600)


def private_folder(folder: Path) -> None:
    """Make a folder of the home, which other accounts on this machine cannot enter."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def is_locked(path: Path) -> bool:
    """Whether a living process holds this lock. The system frees the locks of a dead one."""
    if not path.exists():
        return False
    try:
        # Waiting a moment tells a holder from another process that is only asking too.
        with FileLock(path).acquire(timeout=0.004, poll_interval=0.002):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain, indent=1)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    raise TypeError(f"A {type(value).__name__} cannot be stored as JSON.")


def save_json(path: Path, value: Any) -> None:
    with atomic(path) as temporary:
        temporary.write_text(to_json(value))


def load_json(path: Path) -> Any:
    try:
        return json.loads(patiently(path.read_bytes))
    except (OSError, ValueError) as error:
        raise damaged(path) from error


def read_parquet(content: bytes) -> pd.DataFrame:
    # With threads, Arrow reserves gigabytes for a table of many thousand columns.
    table = pq.ParquetFile(io.BytesIO(content)).read(use_threads=False, use_pandas_metadata=True)
    return table.to_pandas(use_threads=False)


def damaged(path: Path) -> TabNetLensError:
    if path.parent.name in ("stages", "models"):
        return TabNetLensError(
            f"This run's {path.parent.name}/{path.name} is missing or damaged. Resume on the "
            "Train page, or `tabnet-lens runs RUN --resume`, rebuilds it and keeps the rest."
        )
    return TabNetLensError(
        f"{path} is missing or damaged. Delete this run on the Train page and analyse the "
        "table again; other runs are not affected."
    )


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_mtime_ns, found.st_ctime_ns, found.st_size


def digest(path: Path) -> str:
    """The file's SHA-256, or nothing if it cannot be read."""
    return _digest(path, stamp(path))


@lru_cache(maxsize=4096)
def _digest(path: Path, stamp: tuple[int, ...]) -> str:
    with suppress(OSError), patiently(lambda: path.open("rb")) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
