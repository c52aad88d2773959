"""For a split by time: the error over time, and the columns that drifted."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import is_narrow, safe, show_answer, show_chart
from tabnet_core.features.errors import sentences
from tabnet_core.features.errors.charts import drift_chart, time_chart
from tabnet_core.features.errors.stages import Errors
from tabnet_core.runs.run import Run
from tabnet_core.words import counted


def show_over_time(run: Run, result: Errors) -> None:
    time = result.over_time
    assert time is not None
    show_answer(sentences.time_sentence(result, time))
    show_chart(time_chart(result, time), key="over_time", alt="The error in each period.")
    st.caption("The model learned from the training rows, so its error there flatters it.")
    show_answer(sentences.drift_sentence(time))
    if time.drifts:
        drifts = {drift.column: drift for drift in time.drifts}
        column = st.selectbox(
            "Column, most drifted first",
            drifts,
            format_func=lambda name: f"{name} · {drifts[name].shift:.0%} of rows moved",
            width=400,
            **kept("drift", drifts),
        )
        st.markdown(safe(sentences.drift_detail(drifts[column])))
        show_chart(
            drift_chart(drifts[column], narrow=is_narrow()),
            key="drift_chart",
            alt="The column's values in the training rows and in the test rows.",
        )
    st.caption(
        f"Checked: {counted(time.columns_checked, 'column')}, the target among them. One has "
        "drifted when a tenth of the rows or more moved to other values, beyond chance."
    )
