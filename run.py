"""Set up TabNet Lens in .venv, then open the dashboard or run the tests.

    python run.py [--port 8501]
    python run.py test [pytest options]

Only the standard library is used here, in a syntax that old Pythons can read far enough to
say that they are too old.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import importlib
import os
import platform
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)
# Windows refuses longer paths unless it is told otherwise; the deepest file is one of torch's.
LONGEST_PATH, DEEPEST_FILE = 259, len("/.venv/Lib/site-packages/") + 171


def main(arguments: list[str]) -> int:
    is_test = arguments[:1] == ["test"]
    command = ["pytest", *arguments[1:]] if is_test else dashboard_command(arguments)
    reason = obstacle()
    if reason:
        sys.exit(reason)
    if is_test:
        # Two processes of one thread each finish sooner than one of two. `-n 0` turns that off.
        os.environ.setdefault("PYTEST_ADDOPTS", "-n 2 --dist loadgroup --no-loadscope-reorder")
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    python = ensure_environment(ROOT / ".venv")
    install(python, "requirements-dev.txt" if is_test else "requirements.txt")
    return run_module(python, command)


def dashboard_command(arguments: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(
        description="Set up TabNet Lens in .venv and open the dashboard.",
        epilog="`python run.py test` runs the tests instead; further options go to pytest.",
    )
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    port = parser.parse_args(arguments).port
    if port is not None and not 0 < port < 65536:
        parser.error("--port must be from 1 to 65535")
    return ["tabnet_core", "app"] + ([f"--port={port}"] if port else [])


def obstacle() -> str:
    """Why the libraries cannot be installed here, where that is known before pip says it badly."""
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return (
            "PyTorch no longer supports Intel Macs, so TabNet Lens cannot run on one. Use it in a "
            "browser from a server (docs/classroom.md). If this Mac has an Apple chip, this Python "
            "is an Intel build: install one from python.org, delete .venv and run this again."
        )
    room = LONGEST_PATH - DEEPEST_FILE
    if sys.platform == "win32" and len(str(ROOT)) > room and not allows_long_paths():
        return (
            f"The path of this folder has {len(str(ROOT))} characters, and with more than {room} "
            "Windows refuses some of PyTorch's files. Move the folder to a short path such as "
            "C:\\tabnet-lens, or turn on Windows' long paths, and run this again."
        )
    return ""


def allows_long_paths() -> bool:
    winreg = importlib.import_module("winreg")
    settings = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, settings) as key:
        return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
    return False


def ensure_environment(folder: Path) -> Path:
    """The Python of a working virtual environment in `folder`, made if there is none."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if succeeds(python, "-c", f"import sys, pip; sys.exit(sys.version_info < {OLDEST_PYTHON})"):
        return python
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"TabNet Lens needs Python 3.11 or newer, and this is {sys.version.split()[0]}. "
            "Install a newer one from python.org and run this again with it."
        )
    print(f"Creating {folder} ...", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(folder)]):
        sys.exit(
            f"Could not create {folder}. Check that this folder is writable. "
            "On Debian or Ubuntu, install the python3-venv package first."
        )
    return python


def install(python: Path, requirements: str) -> None:
    """Install a requirements file, unless this very list is installed already."""
    listed = {ROOT / "requirements.txt", ROOT / requirements}
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(listed))).hexdigest()
    stamp = python.parent.parent / f"installed-{requirements}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print("Installing the libraries. The first time takes a few minutes ...", flush=True)
    pip = ["pip", "install", "--disable-pip-version-check", "-r", requirements]
    if run_module(python, pip):
        sys.exit(
            "\nThe libraries could not be installed; pip's reason is above. Check the network "
            "connection and the free disk space, then run this again. If pip found no matching "
            "version, delete .venv and try with Python 3.11, which the versions were tested on."
        )
    stamp.write_text(digest)
    # Compiling now saves the first analysis a few seconds. A failure here costs only those.
    succeeds(python, "-c", "import tabnet_core.nn.compiled")


def succeeds(python: Path, *arguments: str) -> bool:
    try:
        command = [str(python), *arguments]
        return subprocess.run(command, capture_output=True, cwd=ROOT).returncode == 0
    except OSError:
        return False


def run_module(python: Path, command: list[str]) -> int:
    process = subprocess.Popen([str(python), "-m", *command], cwd=ROOT)
    # Ctrl+C reaches the child by itself; a request to terminate must be passed on.
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    while True:
        with contextlib.suppress(KeyboardInterrupt):
            return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
