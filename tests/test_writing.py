import os

import pytest

from tabnet_core import TabNetLensError, writing
from tests.runs.test_store import posix_only, room_for


@posix_only
def test_a_failed_write_leaves_the_old_file_and_no_stump(tmp_path):
    (path := tmp_path / "report.html").write_bytes(b"old")
    with pytest.raises(TabNetLensError, match="Cannot write"), room_for(100):
        writing.write_file(path, bytes(1000))
    assert [(found.name, found.read_bytes()) for found in tmp_path.iterdir()] == [
        ("report.html", b"old")
    ]


@posix_only
def test_a_link_is_followed_and_a_private_file_stays_private(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    writing.write_file(link, b"new")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"new")
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("system", "succeeds"), [("win32", True), ("linux", False)])
def test_on_windows_a_file_in_use_is_waited_for(system, succeeds, tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "In use")] * 3, os.replace

    def busy_at_first(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", busy_at_first)
        patch.setattr(writing.sys, "platform", system)
        try:
            writing.write_file(tmp_path / "file", b"new")
        except TabNetLensError:
            assert not succeeds
    assert (tmp_path / "file").exists() == succeeds
