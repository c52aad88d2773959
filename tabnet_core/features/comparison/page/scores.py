"""Scores and costs in full."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import show_chart
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison import tables
from tabnet_core.features.comparison.charts import scores as charts
from tabnet_core.features.comparison.contest import optional_models
from tabnet_core.features.comparison.page.parts import last_asked, section, show_table
from tabnet_core.features.comparison.scoreboard import LABELS
from tabnet_core.features.comparison.stages import compare_more
from tabnet_core.features.comparison.view import View
from tabnet_core.models.registry import MODELS
from tabnet_core.words import listed


def show_scores(view: View) -> None:
    section("The gap between the two")
    show_chart(charts.gap_chart(view), key="difference", alt="The difference with its interval.")
    st.caption(
        "A model wins when the whole 95% interval lies on its side. Both are scored on the same "
        "rows, so the gap is known better than either score."
        + (" Ticks are single folds." if len(view.jobs) > 1 else "")
    )
    section("Every metric")
    show_table(tables.score_table(view.board), tables.score_note(view))
    _offer_more_models(view)
    section("Cost")
    show_table(tables.cost_table(view.board), tables.cost_note(view))
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Score against training time**")
        figure = charts.score_against_time_chart(view)
        show_chart(figure, key="score_against_time", alt="Each model's score and training time.")
    with right:
        st.markdown("**Validation loss while training**")
        show_chart(charts.validation_chart(view), key="validation", alt="Loss over wall time.")


def _offer_more_models(view: View) -> None:
    offered = optional_models()
    asked = [name for name in last_asked(view.run, compare_more, "extra", []) if name in offered]
    chosen = st.pills(
        "Add models",
        offered,
        selection_mode="multi",
        format_func=LABELS.__getitem__,
        **kept("add", offered, asked),
    )
    with st.container():
        job = view.run.job(compare_more, extra=sorted(chosen))
        if chosen and on_request(job, "Train them") and view.board.folds > 1:
            st.caption("Added models join the shared split, and the next cross-validation.")
    if absent := [entry.label for entry in MODELS.values() if not entry.is_installed]:
        st.caption(f"{listed(absent)} can be added too, once installed with pip.")
