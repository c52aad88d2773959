"""Rankings: which columns matter, which are needed, and how sure can I be?"""

import streamlit as st

from tabnet_core.display.page.current import require_run
from tabnet_core.features.rankings.page import page
from tabnet_core.features.rankings.page.needed import show_groups

run = require_run()
top = st.container()
with st.container():
    findings = page.follow_stages(run)
if findings:
    with top:
        page.show_answer(findings)
    with st.container():
        if findings.groups:
            show_groups(run, findings.groups)
    page.show_ranks(findings)
    page.show_details(run, findings)
