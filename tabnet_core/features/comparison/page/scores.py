"""Scores and costs in full."""

import numpy as np
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison.charts import scores as charts
from tabnet_core.features.comparison.contest import optional_models
from tabnet_core.features.comparison.page.view import View, section, show_table
from tabnet_core.features.comparison.scoreboard import LABELS
from tabnet_core.features.comparison.stages import compare_more, cross_validate
from tabnet_core.measures.metrics import METRICS, positive_class
from tabnet_core.models.registry import MODELS
from tabnet_core.words import listed


def show_scores(view: View) -> None:
    _show_gap(view)
    section("Every metric")
    show_table(charts.score_table(view.board))
    if notes := _metric_notes(view):
        st.caption(safe(" ".join(notes)))
    _offer_more_models(view)
    section("Cost")
    show_table(charts.cost_table(view.board))
    st.caption(safe(" ".join(_cost_notes(view))))
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Score against training time**")
        figure = charts.score_against_time_chart(view.board, view.metric.key)
        show_chart(figure, key="score_against_time", alt="Each model's score and training time.")
    with right:
        st.markdown("**Validation loss while training**")
        histories = view.shared.histories
        figure = charts.validation_chart(histories, view.problem.is_classification)
        show_chart(figure, key="validation", alt="Validation loss over wall time.")


def _show_gap(view: View) -> None:
    section("The gap between the two")
    last = list(view.jobs.values())[-1]
    folds = last.result.folds if last.stage is cross_validate else []
    figure = charts.difference_chart(view.boards, view.metric.key, folds)
    show_chart(figure, key="difference", alt="The paired difference with its 95% interval.")
    st.caption(
        "A model wins when the whole 95% interval lies on its side. Both are scored on the same "
        "rows, so the gap is known better than either score."
        + (" Ticks are single folds." if folds else "")
    )


def _metric_notes(view: View) -> list[str]:
    classes, summary = view.problem.classes, view.board.summary()
    notes = [
        f"{METRICS[key].label} is undefined where {METRICS[key].undefined_when}."
        for key in summary
        if np.isnan(summary[key]).any()
    ]
    if len(classes) == 2:
        notes.append(f"PR-AUC and F1 are about the class {classes[positive_class(view.problem)]}.")
    elif classes:
        notes.append("AUC, PR-AUC and F1 are means over the classes, each against the rest.")
    return notes


def _cost_notes(view: View) -> list[str]:
    notes = ["Times are by the clock, so other work on this computer lengthens them."]
    if note := view.shared.scoreboard.costs["xgboost"].note:
        where = "On the shared split, " if view.board.folds > 1 else ""
        notes.append(f"{where}{note} Its training time covers every fit.")
    if view.run.spec.pretrain:
        notes.append("TabNet's training time leaves out its pretraining.")
    if view.run.spec.exclude:
        notes.append("The excluded columns are kept from every model.")
    return notes


def _offer_more_models(view: View) -> None:
    offered = optional_models()
    asked = [name for name in view.last_asked(compare_more, "extra", []) if name in offered]
    section("Add models")
    chosen = st.pills(
        "Also compare",
        offered,
        selection_mode="multi",
        format_func=LABELS.__getitem__,
        label_visibility="collapsed",
        **kept("add", offered, asked),
    )
    with st.container():
        job = view.run.job(compare_more, extra=sorted(chosen))
        if chosen and on_request(job, "Train them") and view.board.folds > 1:
            st.caption("Added models join the shared split, and the next cross-validation.")
    if absent := [entry.label for entry in MODELS.values() if not entry.is_installed]:
        st.caption(f"{listed(absent)} can be added too, once installed with pip.")
