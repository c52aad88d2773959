"""The top of the page: the verdict, and the scores and times behind it."""

import streamlit as st

from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import link_to
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.display.page.text import headline, show_note, show_warning
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison.charts.scores import overview_chart
from tabnet_core.features.comparison.page.two_runs import other_runs
from tabnet_core.features.comparison.page.view import View
from tabnet_core.features.comparison.scoreboard import Scoreboard
from tabnet_core.features.comparison.stages import (
    SHARED_SPLIT,
    DecidingMetric,
    cross_validate,
    read_scoreboard,
    scored_jobs,
)
from tabnet_core.features.comparison.verdict import basis, cautions, verdict
from tabnet_core.measures.metrics import METRICS, Metric
from tabnet_core.runs.run import Run

_FOLDS = (3, 5, 10)


def show_verdict(run: Run) -> View:
    jobs = scored_jobs(run)
    boards = {key: read_scoreboard(job) for key, job in jobs.items()}
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        metric = _choose_metric(run, boards[SHARED_SPLIT])
        chosen = list(boards)[-1]
        if len(boards) > 1:
            chosen = st.segmented_control(
                "Based on", list(boards), required=True, **kept("basis", boards, chosen)
            )
    view = View(run, jobs, boards, chosen, metric)
    with answer:
        headline(verdict(view.board, metric.key), basis(view.board))
        if found := cautions(view.board, metric.key):
            show_note(" ".join(found))
        for warning in jobs[chosen].status.warnings:
            show_warning(warning)
    show_chart(
        overview_chart(view.board, metric.key, narrow=is_narrow()),
        key="overview",
        alt="Each model's score with its 95% interval, training time and prediction time.",
    )
    _offer_cross_validation(view)
    if other_runs(run):
        label, icon = "Compare this run with another", ":material/difference:"
        link_to("comparison", label, icon=icon, section="Two runs", metric=metric.label)
    return view


def _choose_metric(run: Run, board: Scoreboard) -> Metric:
    metrics = {METRICS[key].label: METRICS[key] for key in board.scores}
    meanings = "\n".join(f"- **{label}**: {metric.meaning}" for label, metric in metrics.items())

    def choose() -> None:
        keep()
        if visitor.owns(run):
            run.choose(DecidingMetric(metrics[st.session_state["metric"]].key))

    advice = "Choose it before you look: among many, one may win by chance. The report follows it."
    options = kept("metric", metrics, METRICS[board.default_metric].label)
    options |= {"on_change": choose, "help": f"{meanings}\n\n{advice}"}
    if is_narrow():
        return metrics[st.selectbox("Deciding metric", list(metrics), **options)]
    label = st.segmented_control("Deciding metric", list(metrics), required=True, **options)
    return metrics[label]


def _offer_cross_validation(view: View) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    last = view.last_asked(cross_validate, "folds", 5)
    choices = sorted({*_FOLDS, last})
    folds = row.selectbox(
        "Folds",
        choices,
        format_func="{} folds".format,
        label_visibility="collapsed",
        width=120,
        **kept("folds", choices, last),
    )
    extra = view.jobs[SHARED_SPLIT].parameters.get("extra", [])
    job = view.job_in_sight(cross_validate, folds=folds, extra=extra)
    with row:
        if on_request(job, "Cross-validate"):
            st.caption("Cross-validation is done.")
        elif job.status.state == "absent":
            seconds = folds * sum(c.fit_seconds for c in view.boards[SHARED_SPLIT].costs.values())
            wait = "under a minute" if seconds < 50 else f"about {seconds / 60:.0f} min"
            st.caption(f"Retrains every model on each fold, for a surer verdict: {wait}.")
