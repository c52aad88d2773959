"""What is kept for a download on its way is freed in the end."""

from types import SimpleNamespace

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from tabnet_core.display.page.downloads import GRACE_SECONDS, sweep_late


@pytest.fixture
def server():
    files, clock = MediaFileManager(MemoryMediaFileStorage("/media")), SimpleNamespace(now=0)
    sweep_late(files, lambda: clock.now)
    button = files.add_deferred(lambda: b"rows", "text/csv", "0.1")

    def sweep_after(seconds):
        clock.now += seconds
        files.remove_orphaned_files()

    def press():
        return files.execute_deferred(button).rpartition("/")[2]

    return SimpleNamespace(files=files, press=press, sweep_after=sweep_after)


def test_a_button_lasts_while_it_is_shown_and_a_little_longer(server):
    server.sweep_after(0)
    server.sweep_after(10 * GRACE_SECONDS)
    server.files.clear_session_refs()
    server.sweep_after(10 * GRACE_SECONDS)
    server.sweep_after(GRACE_SECONDS - 1)
    assert server.files.read_file(server.press()).content == b"rows"
    server.sweep_after(2)
    with pytest.raises(MediaFileStorageError):
        server.press()


def test_a_built_file_lasts_from_its_latest_press(server):
    built = server.press()
    server.sweep_after(0)
    assert server.press() == built
    server.sweep_after(10 * GRACE_SECONDS)
    assert server.files.read_file(built).content == b"rows"
    server.sweep_after(GRACE_SECONDS + 1)
    assert server.files.read_file(built) is None
