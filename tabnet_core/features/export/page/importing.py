"""Opening a run that was exported on another machine."""

import streamlit as st

from tabnet_core.display.page import visitor
from tabnet_core.display.page.uploads import ask_for_file
from tabnet_core.runs.archive import SUFFIX, unpack_run
from tabnet_core.runs.store import Store


def show_import() -> None:
    st.subheader("Import a run", anchor=False)
    owner = visitor.owner()
    ask_for_file(
        f"A `{SUFFIX}` file from this page or from the command line",
        lambda _, content: {"run": unpack_run(content, Store(), owner).id, "table": None},
        key="import_run",
        page="summary",
    )
