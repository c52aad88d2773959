"""Writing a file so that it appears whole or not at all, and a failure leaves the old one."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tabnet_core.errors import TabNetLensError

Result = TypeVar("Result")

_WINDOWS_PATIENCE_SECONDS = 5.0


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, for a file or a folder, that takes the place of `path` at the end."""
    temporary = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield temporary
        patiently(lambda: temporary.replace(path))
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
        with suppress(OSError):
            temporary.unlink()


def patiently(action: Callable[[], Result]) -> Result:
    """Windows refuses to replace a file that is being read, and to read one being replaced."""
    deadline = time.monotonic() + _WINDOWS_PATIENCE_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    """To a place that the user named. A link is followed, and an old file's permissions stay."""
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():  # a pipe or a device
            given.write_bytes(content)
            return
        with replacing(given.resolve()) as temporary:
            temporary.write_bytes(content)
            if given.exists():
                shutil.copymode(given, temporary)
    except OSError as error:
        raise TabNetLensError(
            f"Cannot write {given}: {error.strerror}. Free some space, or choose another place."
        ) from error
