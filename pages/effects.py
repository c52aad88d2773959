"""Effects: which way does a column push, and by how much?"""

import streamlit as st

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.effects import measure_effects
from tabnet_core.features.effects.page.column import show_column
from tabnet_core.features.effects.page.sections import show_sections

run = require_run()
job = run.job(measure_effects)
with st.container():
    wait_for(job, partial=True)
if job.result_so_far:
    show_sections(run, *show_column(run))
