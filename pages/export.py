"""Export: how do I take this with me?"""

import streamlit as st

from tabnet_core.display.page.current import current_run, show_no_run
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.features.export.page import show_export, show_import

run = current_run()
with st.container(), errors_as_messages():
    if run is None:
        show_no_run()
    else:
        show_export(run)
show_import()
