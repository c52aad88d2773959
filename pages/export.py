"""Export: how do I take this with me?"""

import streamlit as st

from tabnet_core.display.page.current import current_run, load_table, show_no_run
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.features.export.page.downloads import (
    show_python,
    show_readiness,
    show_report,
    show_run_file,
)
from tabnet_core.features.export.page.importing import show_import
from tabnet_core.features.export.page.predictions import show_predictions
from tabnet_core.features.train import train

run = current_run()
if run is None:
    with st.container():
        show_no_run()
else:
    with st.container(), errors_as_messages():
        load_table(run)  # A damaged table is said here; a download could only fail in silence.
        with st.container():  # What comes and goes above an uploader would rebuild it.
            show_readiness(run)
        report, whole = st.columns(2, border=True)
        with report:
            show_report(run)
        with whole:
            show_run_file(run)
        with st.container(border=True):
            st.subheader("Predict new rows", anchor=False)
            with errors_as_messages():
                show_predictions(run)
        if run.job(train).status.done:
            show_python(run)
show_import()
