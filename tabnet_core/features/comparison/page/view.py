"""What every part of the page is looking at."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.data.problem import Problem
from tabnet_core.display.page.loading import load_problem
from tabnet_core.display.page.text import safe
from tabnet_core.features.comparison.scoreboard import RIVALS, Scoreboard
from tabnet_core.features.comparison.stages import SHARED_SPLIT, SharedSplit
from tabnet_core.features.rankings import read_findings
from tabnet_core.measures.metrics import Metric
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import Stage


@dataclass(frozen=True)
class View:
    run: Run
    jobs: dict[str, Job]  # by label: the shared split, and each finished cross-validation
    boards: dict[str, Scoreboard]
    basis: str  # the chosen label
    metric: Metric

    @property
    def board(self) -> Scoreboard:
        return self.boards[self.basis]

    @property
    def problem(self) -> Problem:
        return load_problem(self.run)

    @property
    def outputs(self) -> dict[str, np.ndarray]:
        """TabNet's and XGBoost's, for the test rows of the shared split."""
        return {name: self.shared.outputs[name] for name in RIVALS}

    @property
    def shared(self) -> SharedSplit:
        return self.jobs[SHARED_SPLIT].result

    def job_in_sight(self, stage: Stage, **parameters: Any) -> Job:
        """The job that the controls describe, unless one is under way: it must keep its Cancel."""
        under_way = (job for job in self.run.requested_jobs(stage) if job.status.active)
        return next(under_way, self.run.job(stage, **parameters))

    def last_asked(self, stage: Stage, parameter: str, default: Any) -> Any:
        """A control's starting value, so that a refresh comes back to the same job."""
        jobs = self.run.requested_jobs(stage)
        return jobs[-1].parameters.get(parameter, default) if jobs else default


def load_importances(run: Run) -> pd.DataFrame:
    """Features × the ranking methods that have finished."""
    findings = read_findings(run, load_problem(run))
    return pd.DataFrame() if findings is None else findings.scores


def section(title: str, sentence: str = "") -> None:
    """A heading, and its answer in plain text."""
    st.subheader(title, anchor=False)
    if sentence:
        st.markdown(safe(sentence))


def show_table(table: pd.DataFrame) -> None:
    """Streamlit would cut off the labels in the index."""
    st.dataframe(table, column_config={"_index": st.column_config.Column(width=190)})
