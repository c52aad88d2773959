"""Opening a run that was exported on another machine."""

import streamlit as st

from tabnet_core.data.reading.limits import MAX_FILE_BYTES, MEGABYTE
from tabnet_core.display.page import current, visitor
from tabnet_core.display.page.text import errors_as_messages
from tabnet_core.runs.archive import SUFFIX, unpack_run
from tabnet_core.runs.store import Store


def show_import() -> None:
    st.subheader("Import a run", anchor=False)
    with st.container(key="import_run"):
        file = st.file_uploader(
            f"A `{SUFFIX}` file from this page or from the command line",
            max_upload_size=MAX_FILE_BYTES // MEGABYTE,
        )
    if file:
        with errors_as_messages():
            st.session_state["run_id"] = unpack_run(file.getvalue(), Store(), visitor.owner()).id
            current.go_to("train")
