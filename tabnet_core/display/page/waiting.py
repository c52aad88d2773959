"""What a page shows in place of a result: a place in the queue, progress, or why it stopped."""

from typing import Any, NoReturn

import streamlit as st

from tabnet_core.display.labels import duration
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import catch_up
from tabnet_core.display.page.current import pool
from tabnet_core.display.page.elements import safe, show_error, show_note, show_warning
from tabnet_core.runs.run import Job
from tabnet_core.runs.status import Status

_POLL_SECONDS = visitor.poll_seconds(0.5)


def wait_for(job: Job, *, partial: bool = False, key: str = "") -> bool:
    """True when the job is done. Otherwise starts it if need be, and shows how it stands.

    The page runs again when the job ends and, with `partial`, whenever it saves a result.
    `key` tells apart two places on one page that wait for the same job.
    """
    status = job.status
    if status.state == "absent":
        # Asking for a job also resumes those that it needs, which someone may have stopped.
        if stopped := next((need for need in job.needs if need.status.stopped), None):
            show_stopped(stopped, stopped.status, f"{job.key}{key}")
            return False
        job.request()
        status = job.status
    if status.active:
        _follow(job, status.revision if partial else None, key)
    elif status.stopped:
        show_stopped(job, status, key)
    return status.done


def on_request(job: Job, label: str, *, partial: bool = False, key: str = "") -> bool:
    """Like `wait_for`, but the job starts only when the button with this label is pressed."""
    if job.status.state != "absent":
        return wait_for(job, partial=partial, key=key)
    st.button(
        label,
        key=f"start-{job.key}{key}",
        icon=":material/play_arrow:",
        on_click=job.request,
        **_owner_only(job),
    )
    return False


@st.fragment(run_every=_POLL_SECONDS)
def _follow(job: Job, revision: int | None, key: str) -> None:
    status = job.status
    if not status.active or revision not in (None, status.revision):
        redraw()
    show_progress(job, status, key)


def redraw() -> NoReturn:
    """Run the whole page again, from a fragment that polls."""
    catch_up()
    st.rerun()


def _owner_only(job: Job) -> dict[str, Any]:
    """A visitor's own rows, and the models behind the lessons, are anyone's to start."""
    return {} if job.stage.private or not job.run.spec.listed else visitor.owner_only(job.run)


def show_progress(job: Job, status: Status, key: str = "") -> None:
    # While it waits for an earlier stage, that one's progress is the thing to see.
    shown = job if status.state == "running" else _first_unfinished(job)
    now = status if shown is job else shown.status
    text = f"**{shown.stage.title}** · {safe(describe(shown, now))}"
    if shown is not job:
        text += f" · then {job.stage.title}"
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        st.progress(now.fraction or 0.0, text)
        if visitor.owns(job.run):
            st.button("Cancel", key=f"cancel-{job.key}{key}", on_click=_cancel, args=(job, shown))
    if pool().trouble:
        show_error(pool().trouble)


def _cancel(job: Job, shown: Job) -> None:
    if shown.stage.automatic and not shown.stage.slow:
        # The first pass is one thing to the user, though its stages run side by side.
        job.run.cancel()
    else:
        job.cancel()
        shown.cancel()


def _first_unfinished(job: Job) -> Job:
    return next((_first_unfinished(need) for need in job.needs if not need.status.done), job)


def describe(job: Job, status: Status) -> str:
    """How a queued or running job stands, in a few words."""
    if status.state == "queued":
        return _describe_queued(job)
    if job.asked_to_stop:
        return "Stopping…"
    doing = status.message or "Working…"
    if status.seconds_left is None or not status.seconds_left >= 1:
        return doing
    return f"{doing} · at most {duration(round(status.seconds_left)).replace('.0', '')} left"


def _describe_queued(job: Job) -> str:
    if waits_for := [need.stage.title for need in job.needs if not need.status.done]:
        return f"Waiting for {waits_for[0]}"
    queue = pool().queue
    place = queue.place_of(job) if queue else None
    if not queue or not place or not queue.running:
        return "Starting…"
    return f"Number {place} in the queue"


def show_stopped(job: Job, status: Status, key: str = "") -> None:
    """Say why a job did not finish, and offer to carry on."""
    cause = job
    while needs := [need for need in cause.needs if need.status.stopped]:
        cause, status = needs[0], needs[0].status
    title = cause.stage.title
    if status.state == "failed":
        show_error(f"{title} failed. {status.message}")
    elif status.state == "damaged":
        show_error(f"{title} is damaged. {status.message} Resume rebuilds it and keeps the rest.")
    elif status.state == "interrupted":
        why = pool().trouble or "Its process ended early."
        show_warning(f"{title} was interrupted. {why} Finished stages are kept.")
    else:
        show_note(f"{title} was cancelled. Finished stages are kept.")
    st.button(
        "Try again" if status.state == "failed" else "Resume",
        key=f"resume-{job.key}{key}",
        icon=":material/play_arrow:",
        on_click=job.run.start if job.stage.automatic else job.request,
        **_owner_only(job),
    )
