"""The top of the page: the verdict, and the scores and times behind it."""

from dataclasses import replace

import streamlit as st

from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import link_to, load_problem
from tabnet_core.display.page.elements import (
    headline,
    is_narrow,
    show_chart,
    show_note,
    show_warning,
)
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison.charts.scores import overview_chart
from tabnet_core.features.comparison.page.parts import job_in_sight, last_asked
from tabnet_core.features.comparison.page.two_runs import other_runs
from tabnet_core.features.comparison.stages import cross_validate
from tabnet_core.features.comparison.tables import verdict_notes
from tabnet_core.features.comparison.verdict import basis, verdict
from tabnet_core.features.comparison.view import SHARED_SPLIT, DecidingMetric, View
from tabnet_core.measures.metrics import METRICS, Metric
from tabnet_core.runs.run import Run


def show_verdict(run: Run) -> View:
    view, answer = View.of(run, load_problem(run)), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        view = replace(view, metric=_choose_metric(view))
        if len(bases := list(view.jobs)) > 1:
            options = kept("basis", bases, view.basis)
            chosen = st.segmented_control("Based on", bases, required=True, **options)
            view = replace(view, basis=chosen)
    with answer:
        headline(verdict(view.board, view.metric.key), basis(view.board))
        if notes := verdict_notes(view):
            show_note(" ".join(notes))
        for warning in view.jobs[view.basis].status.warnings:
            show_warning(warning)
    figure = overview_chart(view, narrow=is_narrow())
    show_chart(figure, key="overview", alt="Each model's score with its 95% interval, and times.")
    _offer_cross_validation(view)
    if other_runs(run):
        label, icon = "Compare this run with another", ":material/difference:"
        link_to("comparison", label, icon=icon, section="Two runs", metric=view.metric.label)
    return view


def _choose_metric(view: View) -> Metric:
    metrics = {METRICS[key].label: METRICS[key] for key in view.board.scores}
    meanings = "\n".join(f"- **{label}**: {metric.meaning}" for label, metric in metrics.items())

    def choose() -> None:
        keep()
        if visitor.owns(view.run):
            view.run.choose(DecidingMetric(metrics[st.session_state["metric"]].key))

    advice = "Choose it before you look: among many, one may win by chance. The report follows it."
    options = kept("metric", metrics, view.metric.label)
    options |= {"on_change": choose, "help": f"{meanings}\n\n{advice}"}
    if is_narrow():
        return metrics[st.selectbox("Deciding metric", list(metrics), **options)]
    return metrics[st.segmented_control("Deciding metric", list(metrics), required=True, **options)]


def _offer_cross_validation(view: View) -> None:
    last = last_asked(view.run, cross_validate, "folds", 5)
    choices = sorted({3, 5, 10, last})
    with st.container(horizontal=True, vertical_alignment="center"):
        folds = st.selectbox(
            "Folds",
            choices,
            format_func="{} folds".format,
            label_visibility="collapsed",
            width=120,
            **kept("folds", choices, last),
        )
        extra = view.jobs[SHARED_SPLIT].parameters.get("extra", [])
        job = job_in_sight(view.run, cross_validate, folds=folds, extra=extra)
        if on_request(job, "Cross-validate"):
            st.caption("Cross-validation is done.")
        elif job.status.state == "absent":
            seconds = folds * sum(c.fit_seconds for c in view.shared.scoreboard.costs.values())
            wait = "under a minute" if seconds < 50 else f"about {seconds / 60:.0f} min"
            st.caption(f"Retrains every model on each fold, for a surer verdict: {wait}.")
