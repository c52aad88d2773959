"""Cached reading of a run. Every visitor gets the same objects, so never change one in place.

Keys are digests and folders: Streamlit's own hashing reads only a sample of a large table.
"""

from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.data.problem import Problem
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.run import Run, problem_of


def load_table(run: Run) -> pd.DataFrame:
    return _table(run.digest, run)


def load_problem(run: Run) -> Problem:
    return _problem(str(run.folder), run)


def load_model(run: Run, name: str = "tabnet") -> Any:
    """A fitted model. This imports torch into the server, so prefer stored results."""
    return _model(str(run.folder), name, run)


@st.cache_resource(max_entries=12, ttl="30m", show_spinner=False)
def _table(digest: str, _run: Run) -> pd.DataFrame:
    return _run.table()


@st.cache_resource(max_entries=12, ttl="30m", show_spinner=False)
def _problem(folder: str, _run: Run) -> Problem:
    return problem_of(load_table(_run), _run.spec)


@st.cache_resource(max_entries=12, ttl="30m", show_spinner="Loading the model…")
def _model(folder: str, name: str, _run: Run) -> Any:
    return load_run_model(_run, name)
