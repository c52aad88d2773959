"""The file that a run's table was read from, kept so that it can be read in another way."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tabnet_core.runs.run import Run


def original_of(run: Run) -> Path | None:
    return run.original


def link_or_copy(source: Path, target: Path, *, home: Path) -> None:
    """Our own files never change, so one copy on the disk serves every run of an upload."""
    if source.is_relative_to(home):
        with suppress(OSError):  # Some file systems have no links.
            os.link(source, target)
            return
    shutil.copyfile(source, target)


def fingerprint(file: Path) -> tuple[int, int, int]:
    """A cheap key for caches, which is the same for every link to a file."""
    found = file.stat()
    return found.st_ino, found.st_mtime_ns, found.st_size
