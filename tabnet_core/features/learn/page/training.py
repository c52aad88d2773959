"""A lesson's model: trained by a worker on first use, then read from its run by everyone."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from tabnet_core.display.page.text import errors_as_messages
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.learn.stages import lesson_job
from tabnet_core.runs.job import Job
from tabnet_core.runs.store import Store

Loaded = TypeVar("Loaded")


def when_trained(stage: str, load: Callable[[Job], Loaded]) -> Loaded | None:
    """`load(job)` once the stage is done. Until then, shows its progress and gives None."""
    # Caught here, so that the buttons under the lesson still lead to the others.
    with errors_as_messages():
        job = _job(str(Store().home), stage)
        if wait_for(job):
            return load(job)
        if job.status.active:
            st.caption("This happens once. The result is kept for everyone who opens the lesson.")
    return None


@st.cache_resource(show_spinner=False, validate=lambda job: job.run.folder.exists())
def _job(home: str, stage: str) -> Job:
    return lesson_job(Store(), stage)
