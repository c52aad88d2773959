"""The top of the Train page: did it learn, the curves, and the state of every stage."""

import streamlit as st

from tabnet_core.display.labels import duration
from tabnet_core.display.page import visitor
from tabnet_core.display.page.current import link_to
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import headline, safe, show_note, show_warning
from tabnet_core.display.page.waiting import describe, redraw, show_progress, show_stopped
from tabnet_core.features.train.charts import honesty_chart, loss_curves, metric_curve, trials_note
from tabnet_core.features.train.page.settings import DEVICES
from tabnet_core.features.train.sentences import (
    baseline_name,
    closing_note,
    honesty_sentence,
    in_sentence,
    screening_note,
    training_headline,
    what_it_used,
)
from tabnet_core.features.train.stages import pretrain, train, training_summary
from tabnet_core.measures.metrics import METRICS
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
        return
    if status.done:
        _show_result(run)
    else:
        show_stopped(job, status)
    _show_curves(run)
    if status.done:
        _show_honesty(run)


@st.fragment(run_every=_REDRAW_SECONDS)
def _follow_training(job: Job) -> None:
    status = job.status
    if not status.active:
        redraw()
    show_progress(job, status)
    _show_curves(job.run)


def _show_result(run: Run) -> None:
    summary = training_summary(run)
    check, rows = summary.check, summary.rows
    metric = METRICS[check.metric]
    headline(
        training_headline(summary, run.spec),
        f"It learned from {rows['train']:,} rows and used {rows['valid']:,} others to decide when "
        "to stop. The test rows played no part in training.",
    )
    if not check.beats_baseline:
        show_warning(
            "The masks and rankings of such a model mean little. Check the target and the columns "
            "on the Data page, or add rows."
        )
    jobs = (*run.job(train).needs, run.job(train))
    for warning in dict.fromkeys(warning for job in jobs for warning in job.status.warnings):
        show_warning(warning)
    with st.container(horizontal=True):
        st.metric(f"Test {in_sentence(metric)}", metric.format(check.score), help=metric.meaning)
        st.metric(
            "Baseline",
            metric.format(check.baseline),
            help=f"The score of {baseline_name(run.spec)}.",
        )
        st.metric("Training time", duration(summary.fit_seconds))
        st.metric("Device", _device_name(summary.device))
    for title, note, names in (
        ("Columns set aside", screening_note(summary, run.spec), summary.screened_out),
        ("Closed columns", closing_note(summary, run.spec), summary.closed),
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
    if check := summary.honesty:
        title = "Do the ranges hold?" if summary.ranges else "Can the probabilities be trusted?"
        words, chart = st.columns(2, gap="medium")
        words.subheader(title, anchor=False)
        words.markdown(safe(honesty_sentence(summary, run.spec)))
        words.caption("Each point is a group of test rows, and its bar shows what chance allows.")
        with chart:
            show_chart(honesty_chart(check), key="honesty", alt=title)
    elif run.spec.task == "regression":
        st.caption(
            "This model has no ranges: it is from an earlier version, or had too few rows. "
            "Train it as a new run, on 100 rows or more."
        )


def show_used(run: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="used"):
        st.caption(safe(what_it_used(run)))
        link_to("data", "See its table", icon=":material/table:", table=None)


def _device_name(device: str) -> str:
    return DEVICES.get(device.partition(":")[0], safe(device))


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
            st.caption(f"Device: {_device_name(history['device'].iloc[-1])}")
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
    with st.container(border=True, gap="xsmall", key="stages"):
        for job, status in statuses:
            # Pages ask for many small jobs; once done, those are of no interest here.
            if job.stage.automatic or job.stage.slow or not status.done:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(job.stage.title, width=220)
                    st.markdown(_BADGES[status.state], width=120)
                    st.caption(safe(_detail(job, status)))


def _detail(job: Job, status: Status) -> str:
    if status.active:
        return describe(job, status)
    return duration(status.seconds) if status.done else status.message
