"""Train: did the model learn?"""

import streamlit as st

from tabnet_core.display.page.current import current_run, show_no_run
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.features.train.page.earlier import show_runs
from tabnet_core.features.train.page.progress import show_stages, show_training, show_used
from tabnet_core.features.train.page.settings import show_settings

run = current_run()
if run is None:
    show_no_run()
else:
    # A damaged result must not hide the list below, where its run can be deleted.
    with st.container(), errors_as_messages():
        with st.container():
            show_training(run)
        show_used(run)
        show_stages(run)
        st.subheader("Settings", anchor=False)
        show_settings(run)
show_runs()
