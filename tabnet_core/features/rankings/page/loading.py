"""A run's findings, worked out once for each state of its stages."""

import pandas as pd
import streamlit as st

from tabnet_core.display.page.loading import load_problem
from tabnet_core.features.rankings.disagreements import largest_disagreements
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.stages import (
    FIRST_PASS,
    find_needed,
    needed_job,
    read_findings,
    repeat_rankings,
)
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import Stage


def load_findings(run: Run) -> Findings | None:
    return _findings(_stamp(run), run)


def load_disagreements(run: Run, findings: Findings) -> pd.DataFrame:
    return _disagreements(
        str(run.folder), list(findings.scores), findings.finished_repeats, findings
    )


def _stamp(run: Run) -> str:
    stages: list[Stage] = [*FIRST_PASS, repeat_rankings, find_needed]
    statuses = [job.status for job in [*map(run.job, stages), needed_job(run)]]
    return f"{run.folder} {[(status.requested, status.revision) for status in statuses]}"


@st.cache_resource(max_entries=24, ttl="30m", show_spinner=False)
def _findings(stamp: str, _run: Run) -> Findings | None:
    return read_findings(_run, load_problem(_run))


@st.cache_resource(max_entries=24, ttl="30m", show_spinner=False)
def _disagreements(folder: str, methods: list[str], repeats: int, _of: Findings) -> pd.DataFrame:
    return largest_disagreements(_of)
