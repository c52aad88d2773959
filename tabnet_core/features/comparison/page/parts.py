"""Pieces that the page's sections share."""

from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.display.page.elements import safe
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import Stage


def job_in_sight(run: Run, stage: Stage, **parameters: Any) -> Job:
    """The job that the controls describe, unless one is under way: it must keep its Cancel."""
    under_way = (job for job in run.requested_jobs(stage) if job.status.active)
    return next(under_way, run.job(stage, **parameters))


def last_asked(run: Run, stage: Stage, parameter: str, default: Any) -> Any:
    """A control's starting value, so that a refresh comes back to the same job."""
    jobs = run.requested_jobs(stage)
    return jobs[-1].parameters.get(parameter, default) if jobs else default


def section(title: str, sentence: str = "") -> None:
    """A heading, and its answer in plain text."""
    st.subheader(title, anchor=False)
    if sentence:
        st.markdown(safe(sentence))


def show_table(table: pd.DataFrame, note: str = "") -> None:
    """Streamlit would cut off the labels in the index."""
    st.dataframe(table, column_config={"_index": st.column_config.Column(width=190)})
    if note:
        st.caption(safe(note))
