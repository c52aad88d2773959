"""run.py, on a copy of itself whose requirements install nothing."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import run

STAND_IN = "import sys; print(__spec__.name, *sys.argv[1:]); sys.exit(7)"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a clone with spaces")
    shutil.copy(Path(run.__file__), folder)
    (folder / "requirements-dev.txt").write_text("-r requirements.txt\n")
    (folder / "tabnet_core.py").write_text(STAND_IN)
    (folder / "pytest.py").write_text(STAND_IN)
    return folder


def start(clone, *arguments):
    command = [sys.executable, clone / "run.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=clone.parent)


def test_installs_once_then_starts_the_dashboard(clone):
    (clone / "requirements.txt").write_text("# nothing\n")
    first, second = start(clone), start(clone, "--port", "8600")
    assert "Creating" in first.stdout
    assert "Installing" in first.stdout
    assert second.stdout == "tabnet_core app --port=8600\n"


def test_runs_the_tests_and_passes_on_their_result(clone):
    (clone / "requirements.txt").write_text("# nothing\n")
    result = start(clone, "test", "-k", "masks")
    assert result.stdout.endswith("pytest -k masks\n")
    assert result.returncode == 7


def test_a_failed_install_is_explained_and_tried_again(clone):
    (clone / "requirements.txt").write_text("./no-such-folder\n")
    for _ in range(2):
        result = start(clone)
        assert "could not be installed" in result.stderr
        assert "tabnet_core" not in result.stdout


def test_an_old_python_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 0))
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 or newer"):
        run.ensure_environment(tmp_path / ".venv")


@pytest.mark.parametrize(
    ("system", "chip", "depth", "long_paths", "reason"),
    [
        ("darwin", "x86_64", 20, False, "Intel Macs"),
        ("darwin", "arm64", 200, False, ""),
        ("win32", "AMD64", 64, False, "short path"),
        ("win32", "AMD64", 63, False, ""),
        ("win32", "AMD64", 200, True, ""),
    ],
)
def test_what_cannot_be_installed_is_said_first(
    monkeypatch, system, chip, depth, long_paths, reason
):
    monkeypatch.setattr(run, "ROOT", "x" * depth)
    monkeypatch.setattr(run, "allows_long_paths", lambda: long_paths)
    monkeypatch.setattr(run.platform, "machine", lambda: chip)
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform=system))
    assert reason in run.obstacle() if reason else not run.obstacle()
