"""The Downloads tab."""

from collections.abc import Callable

import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.page.loading import load_table
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.noise_floor import MATTERS
from tabnet_core.features.rankings.page.controls import pick_method
from tabnet_core.features.rankings.tables import full_table
from tabnet_core.runs.run import Run

_MOST_AT_FIRST = 50


@st.fragment
def show_downloads(run: Run, findings: Findings) -> None:
    st.markdown("**Scores and ranks** of every column, with their ranges and verdicts once known.")
    _offer("Download scores and ranks", "rankings.csv", lambda: csv_bytes(full_table(findings)))
    st.divider()
    st.markdown("**Your data, cut down** to the columns you choose, with the target and every row.")
    chosen = _choose_columns(findings)
    table = load_table(run)[[*chosen, run.spec.target]]
    with st.container(horizontal=True):
        _offer("Download as CSV", "chosen-columns.csv", lambda: csv_bytes(table))
        _offer("Download as Parquet", "chosen-columns.parquet", table.to_parquet)
    st.caption(
        "In CSV files, text that a spreadsheet would run as a formula gets an apostrophe in front. "
        "Parquet keeps every cell and type as it is."
    )


def _choose_columns(findings: Findings) -> list[str]:
    count = len(findings.ranks)
    clear = 0 if findings.verdicts is None else int((findings.verdicts == MATTERS).sum())
    with st.container(horizontal=True):
        key = pick_method("Start from", list(findings.all_ranks), None, "download_ranking")
        at_first = min(clear or 10, _MOST_AT_FIRST, count)
        k = st.number_input("Top columns", 1, count, at_first, width=160)
    order = findings.order(key)
    return st.multiselect("Columns", order, order[:k])


def _offer(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    """The file is only built when the button is pressed."""
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:")
