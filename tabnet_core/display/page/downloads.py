"""Files that are built when their button is pressed, and that arrive whatever the page does."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.media_file_manager import MediaFileManager

GRACE_SECONDS = 60


def offer(label: str, name: str, content: Callable[[], bytes | str], **options: Any) -> None:
    """The file is built beside the page, without holding it up."""
    st.download_button(
        label, content, name, on_click="ignore", icon=":material/download:", **options
    )


@asynccontextmanager
async def keeping_downloads(_: st.App) -> AsyncIterator[None]:
    """The server's lifespan."""
    sweep_late(get_instance().media_file_mgr)
    yield


def sweep_late(files: MediaFileManager, clock: Callable[[], float] = time.monotonic) -> None:
    """Keep buttons and built files for a while after the last page that showed them.

    Streamlit drops them whenever any visitor's script ends. A press, or the request for the built
    file, may be on its way then, and would fail.
    """
    unused_since: dict[tuple[str, int], float] = {}

    def sweep() -> None:
        nonlocal unused_since
        with files._lock:
            now, pages = clock(), files._files_by_session_and_coord.values()
            shown = {name for page in pages for name in page.values()}
            held = files._deferred_callables | files._file_metadata
            # A file that is built again keeps its name, but has a new entry.
            unused = [(name, id(entry)) for name, entry in held.items() if name not in shown]
            unused_since = {key: unused_since.get(key, now) for key in unused}
            for (name, _), since in unused_since.items():
                if now - since > GRACE_SECONDS:
                    is_built = name in files._file_metadata
                    (files._delete_file if is_built else files._drop_deferred_id)(name)

    files.remove_orphaned_files = sweep  # type: ignore[method-assign]
