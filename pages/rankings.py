"""Rankings: which columns matter, and how sure can I be?"""

import streamlit as st

from tabnet_core.display.page.current import require_run
from tabnet_core.features.rankings.page.loading import load_findings
from tabnet_core.features.rankings.page.needed import show_groups
from tabnet_core.features.rankings.page.page import (
    follow_stages,
    show_answer,
    show_details,
    show_ranks,
)

run = require_run()
top = st.container()
# Before the results are read, so that one saved in between makes the page run again.
with st.container():
    follow_stages(run)
if findings := load_findings(run):
    with top:
        show_answer(findings)
    with st.container():
        if findings.groups:
            show_groups(run, findings.groups)
    show_ranks(findings)
    show_details(run, findings)
