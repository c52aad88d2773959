"""Errors: where does the model fail, and for whom?"""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.errors import find_errors
from tabnet_core.features.errors.page.groups import show_groups
from tabnet_core.features.errors.page.over_time import show_over_time
from tabnet_core.features.errors.page.segments import show_answer, show_segment

run = require_run()
if wait_for(run.job(find_errors)):
    result = run.job(find_errors).result
    show_answer(run, result)
    sections = {"Inside a segment": show_segment} if result.segments else {}
    sections["By group"] = show_groups
    if result.over_time:
        sections["Over time"] = show_over_time
    tabs = st.tabs(list(sections), **kept("section", sections))
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                show(run, result)
