"""TabNet vs XGBoost: which model is better on my table, and at what cost?"""

from functools import partial

import streamlit as st

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.elements import show_tabs
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.comparison.page.differences import show_differences
from tabnet_core.features.comparison.page.effort import show_more_data, show_tuning
from tabnet_core.features.comparison.page.predictions import show_predictions
from tabnet_core.features.comparison.page.scores import show_scores
from tabnet_core.features.comparison.page.two_runs import show_two_runs
from tabnet_core.features.comparison.page.verdict import show_verdict
from tabnet_core.features.comparison.stages import compare

SECTIONS = {
    "Scores and costs": show_scores,
    "Predictions": show_predictions,
    "Where they differ": show_differences,
    "More data": show_more_data,
    "Tuning": show_tuning,
    "Two runs": show_two_runs,
}

run = require_run()
job = run.job(compare)
with st.container():
    wait_for(job, partial=True)
if job.result_so_far:
    view = show_verdict(run)
    show_tabs("section", {title: partial(show, view) for title, show in SECTIONS.items()})
