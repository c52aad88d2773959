"""The Train page: did it learn, the curves, and the state of every stage."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from tabnet_core.display.labels import duration
from tabnet_core.display.page import visitor
from tabnet_core.display.page.current import current_run, link_to, load_subject, show_no_run
from tabnet_core.display.page.elements import (
    errors_as_messages,
    safe,
    show_figure,
    show_note,
    show_view,
    show_words,
)
from tabnet_core.display.page.waiting import describe, redraw, show_progress, show_stopped
from tabnet_core.display.trust import read_trust
from tabnet_core.display.views import DoesNotApply, Subject
from tabnet_core.features.train import views
from tabnet_core.features.train.compute import train
from tabnet_core.features.train.page.runs import show_runs
from tabnet_core.features.train.page.settings import show_settings
from tabnet_core.runs.job import Job, Status
from tabnet_core.runs.run import Run

_REDRAW_SECONDS = visitor.poll_seconds(1.0)
_BADGES = {
    "absent": ":gray-badge[Not started]",
    "queued": ":gray-badge[:material/schedule: Waiting]",
    "blocked": ":gray-badge[:material/pause: On hold]",
    "running": ":blue-badge[:material/play_arrow: Running]",
    "done": ":green-badge[:material/check: Done]",
    "failed": ":red-badge[:material/error: Failed]",
    "damaged": ":red-badge[:material/error: Damaged]",
    "cancelled": ":orange-badge[:material/stop: Cancelled]",
    "interrupted": ":orange-badge[:material/warning: Interrupted]",
}


def show_page(limit_cost: Callable[[Subject], str]) -> None:
    """`limit_cost` says what `max_columns` costs in score. Masks knows, and builds on Train."""
    if (run := current_run()) is None:
        show_no_run()
    else:
        # A damaged result must not hide the list below, where its run can be deleted.
        with st.container(), errors_as_messages():
            _show_run(load_subject(run), limit_cost)
    show_runs()


def _show_run(subject: Subject, limit_cost: Callable[[Subject], str]) -> None:
    run = subject.run
    with st.container():
        _show_training(subject)
    with st.container(horizontal=True, vertical_alignment="center", key="used"):
        st.caption(safe(views.what_it_used(run)))
        link_to("data", "See its table", icon=":material/table:", table=None)
    is_active = any(job.status.active for job in run.jobs())
    follow = st.fragment(_list_stages, run_every=_REDRAW_SECONDS if is_active else None)
    follow(run, is_active, _basis(run))
    st.subheader("Settings", anchor=False)
    show_settings(run, "" if subject.warning else limit_cost(subject))


def _show_training(subject: Subject) -> None:
    job = subject.run.job(train)
    if job.status.state == "absent":
        subject.run.start()
    status = job.status
    if status.active:
        _follow_training(subject)
    elif status.done:
        _show_result(subject)
        _show_curves(subject)
        _show_calibration(subject)
    else:
        show_stopped(job, status)
        _show_curves(subject)


@st.fragment(run_every=_REDRAW_SECONDS)
def _follow_training(subject: Subject) -> None:
    job = subject.run.job(train)
    if not (status := job.status).active:
        redraw()
    show_progress(job, status)
    _show_curves(subject)


def _show_result(subject: Subject) -> None:
    show_words(views.training(subject), lead=True)
    for title, (note, names) in views.unused_columns(subject.run).items():
        show_note(note)
        if not all(name in note for name in names):
            st.expander(title).dataframe({"Column": names}, height=240)
    with st.container(horizontal=True, gap="xsmall"):
        link_to("summary", "Read the summary", icon=":material/summarize:")
        link_to("masks", "See which columns it used", icon=":material/grid_view:")
        link_to("rankings", "See which columns matter", icon=":material/leaderboard:")
        link_to("comparison", "Compare it with XGBoost", icon=":material/compare_arrows:")


def _show_curves(subject: Subject) -> None:
    job = subject.run.job(train)
    if (trained := job.result_so_far) and len(history := trained.history):
        for column, curve in zip(st.columns(2, gap="medium"), views.CURVES, strict=True):
            with column:
                show_view(curve, subject)
        if not job.status.done:
            st.caption(safe(f"Device: {views.device_name(history['device'].iloc[-1])}"))
    with suppress(DoesNotApply):
        answer = views.pretraining(subject)
        st.subheader(answer.title, anchor=False)
        st.caption(safe(answer.sentence))
        show_figure(answer, key="reconstruction")


def _show_calibration(subject: Subject) -> None:
    check = views.ranges if subject.run.spec.task == "regression" else views.probabilities
    if not (answer := check(subject)).sentence:
        return
    words, chart = st.columns(2, gap="medium")
    words.subheader(answer.title, anchor=False)
    words.markdown(safe(answer.sentence))
    with chart:
        show_figure(answer, key="calibration")


def _basis(run: Run) -> str:
    """It changes when cross-validation ends, and the headline must follow."""
    return trust.basis if (trust := read_trust(run)) else ""


def _list_stages(run: Run, was_active: bool, basis: str) -> None:
    statuses = [(job, job.status) for job in run.jobs()]
    is_active = any(status.active for _, status in statuses)
    if is_active != was_active or basis != _basis(run):
        redraw()
    unfinished = [job for job, status in statuses if status.stopped or status.state == "absent"]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Stages", anchor=False)
        if any(job.stage.automatic for job in unfinished):
            st.button("Resume all", on_click=run.start, **visitor.owner_only(run))
        if is_active and visitor.owns(run):
            st.button("Stop all", on_click=run.cancel)
    # Pages ask for many small jobs; once done, those are of no interest here.
    lines = [
        _stage_line(job, status)
        for job, status in statuses
        if job.stage.automatic or job.stage.slow or not status.done
    ]
    st.container(border=True, key="stages").markdown("  \n".join(lines))


def _stage_line(job: Job, status: Status) -> str:
    detail = duration(status.seconds) if status.done else status.message
    detail = describe(job, status) if status.active else detail
    line = f"{_BADGES[status.state]} {job.stage.title}"
    return f"{line} :gray[· {safe(detail)}]" if detail else line
