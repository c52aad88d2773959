"""Export: how do I take this with me?"""

import streamlit as st

from tabnet_core.ui.current import current_run, show_no_run
from tabnet_core.ui.export.downloads import show_python, show_readiness, show_report, show_run_file
from tabnet_core.ui.export.importing import show_import
from tabnet_core.ui.export.predictions import show_predictions
from tabnet_core.ui.loading import load_table
from tabnet_core.ui.text import errors_as_messages
from tabnet_core.ui.waiting import wait_for

run = current_run()
if run is None:
    show_no_run()
else:
    with st.container(), errors_as_messages():
        load_table(run)  # A damaged table is said here; a download could only fail in silence.
        show_readiness(run)
        report, whole = st.columns(2, border=True)
        with report:
            show_report(run)
        with whole:
            show_run_file(run)
        with st.container(border=True):
            st.subheader("Predict new rows", anchor=False)
            if is_trained := wait_for(run.job("tabnet")):
                show_predictions(run)
        if is_trained:
            show_python(run)
show_import()
