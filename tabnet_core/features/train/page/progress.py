"""The top of the Train page: did it learn, the curves, and the state of every stage."""

import streamlit as st

from tabnet_core.display.labels import duration
from tabnet_core.display.page import visitor
from tabnet_core.display.page.current import link_to
from tabnet_core.display.page.elements import headline, safe, show_chart, show_note, show_warning
from tabnet_core.display.page.waiting import describe, redraw, show_progress, show_stopped
from tabnet_core.features.train import sentences
from tabnet_core.features.train.charts import honesty_chart, loss_curves, metric_curve, trials_note
from tabnet_core.features.train.stages import pretrain, train, training_summary
from tabnet_core.features.train.used import what_it_used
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


def show_training(run: Run) -> None:
    job = run.job(train)
    if job.status.state == "absent":
        run.start()
    status = job.status
    if status.active:
        _follow_training(job)
    elif status.done:
        _show_result(run)
        _show_curves(run)
        _show_honesty(run)
    else:
        show_stopped(job, status)
        _show_curves(run)


@st.fragment(run_every=_REDRAW_SECONDS)
def _follow_training(job: Job) -> None:
    status = job.status
    if not status.active:
        redraw()
    show_progress(job, status)
    _show_curves(job.run)


def _show_result(run: Run) -> None:
    summary = training_summary(run)
    headline(sentences.training_headline(summary, run.spec), sentences.training_basis(summary))
    for warning in sentences.training_warnings(run):
        show_warning(warning)
    for title, note, names in (
        ("Columns set aside", sentences.screening_note(summary, run.spec), summary.screened_out),
        ("Closed columns", sentences.closing_note(summary, run.spec), summary.closed),
    ):
        if note:
            show_note(note)
            if not all(name in note for name in names):
                st.expander(title).dataframe({"Column": names}, height=240)
    with st.container(horizontal=True, gap="xsmall"):
        link_to("summary", "Read the summary", icon=":material/summarize:")
        link_to("masks", "See which columns it used", icon=":material/grid_view:")
        link_to("rankings", "See which columns matter", icon=":material/leaderboard:")
        link_to("comparison", "Compare it with XGBoost", icon=":material/compare_arrows:")


def _show_honesty(run: Run) -> None:
    summary = training_summary(run)
    sentence = sentences.honesty_sentence(summary, run.spec)
    if not summary.honesty:
        show_note(sentence)
        return
    title = "Do the ranges hold?" if summary.ranges else "Can the probabilities be trusted?"
    words, chart = st.columns(2, gap="medium")
    words.subheader(title, anchor=False)
    words.markdown(safe(sentence))
    words.caption("Each point is a group of test rows, and its bar shows what chance allows.")
    with chart:
        show_chart(honesty_chart(summary.honesty), key="honesty", alt=title)


def show_used(run: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="used"):
        st.caption(safe(what_it_used(run)))
        link_to("data", "See its table", icon=":material/table:", table=None)


def _show_curves(run: Run) -> None:
    training, pretraining = run.job(train), run.job(pretrain)
    if (trained := training.result_so_far) and len(history := trained.history):
        left, right = st.columns(2, gap="medium")
        with left:
            show_chart(loss_curves(history), key="loss", alt="Loss after each epoch")
        with right:
            show_chart(metric_curve(history), key="metric", alt="Validation score by epoch")
        if note := trials_note(history):
            st.caption(note)
        if not training.status.done:
            st.caption(safe(f"Device: {sentences.device_name(history['device'].iloc[-1])}"))
    if (pretrained := pretraining.result_so_far) and len(history := pretrained.history):
        st.subheader("Pretraining", anchor=False)
        if used := pretrained.summary:
            unlabelled = f"{used.unlabelled:,}" if used.unlabelled else "none"
            st.caption(
                f"TabNet first learned to fill in hidden cells of {used.rows:,} rows, "
                f"{unlabelled} of them without a target."
            )
        figure = loss_curves(history, "Reconstruction error")
        show_chart(figure, key="reconstruction", alt="Reconstruction error after each epoch")


def show_stages(run: Run) -> None:
    is_active = any(job.status.active for job in run.jobs())
    st.fragment(_list_stages, run_every=_REDRAW_SECONDS if is_active else None)(run, is_active)


def _list_stages(run: Run, was_active: bool) -> None:
    statuses = [(job, job.status) for job in run.jobs()]
    is_active = any(status.active for _, status in statuses)
    if is_active != was_active:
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
