"""One row: why this prediction, and what if a value changed?"""

import streamlit as st

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.masks.page.common import (
    choose_member,
    show_unseen_columns,
    warn_if_untrained,
)
from tabnet_core.features.masks.stages import collect_masks
from tabnet_core.features.one_row.page.address import current_row
from tabnet_core.features.one_row.page.loading import load_case
from tabnet_core.features.one_row.page.picker import show_picker
from tabnet_core.features.one_row.page.sections import choose_output, show_case

run = require_run()
if wait_for(run.job(collect_masks)):
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
    with st.container():
        number = current_row(run)
        with controls:
            show_picker(run, number)
            member = choose_member(run)
        case = load_case(run, number, member)
        with controls:
            case = choose_output(case)
        warn_if_untrained(run)
    show_case(case)
    show_unseen_columns(run)
