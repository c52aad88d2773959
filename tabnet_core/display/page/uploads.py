"""Taking a file from the visitor."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tabnet_core.data.reading.limits import MAX_FILE_BYTES, MEGABYTE
from tabnet_core.display.page.address import as_query
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.display.page.moving import link_query, set_off, this_tab


def ask_for_file(
    label: str,
    save: Callable[[str, bytes], Mapping[str, object]],
    *,
    key: str,
    page: str | None = None,
    **options: Any,
) -> None:
    """An uploader that hands each file once to `save(name, content)`, and then lets go of it.

    `save` writes it to disk and returns the parameters that show it on `page`, or on this page. It
    must not use Streamlit, which could interrupt it. A refusal is shown, and leaves the file in the
    widget. Tests find the uploader under `.st-key-<key>`.
    """
    tab, context, query = this_tab(), get_script_run_ctx(), link_query()
    with st.container(key=key), errors_as_messages():
        # A new key empties the widget.
        number = tab.uploads
        file = st.file_uploader(
            label, key=f"file{number}-{key}", max_upload_size=MAX_FILE_BYTES // MEGABYTE, **options
        )
        with tab.lock:
            if file and context and number == tab.uploads:
                saved = save(file.name, file.getvalue())
                tab.destination = page or tab.page, as_query({**query, **saved})
                tab.uploads += 1
                memory = cast(MemoryUploadedFileManager, context.uploaded_file_mgr)
                memory.remove_file(context.session_id, file.file_id)
                set_off()
