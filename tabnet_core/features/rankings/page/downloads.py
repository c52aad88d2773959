"""The Downloads view, and the buttons that other views offer for a set of columns."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.labels import file_name
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import safe
from tabnet_core.display.page.starting import new_run_button
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.noise_floor import MATTERS
from tabnet_core.features.rankings.page.controls import pick_method
from tabnet_core.features.rankings.tables import full_table
from tabnet_core.runs.run import Run
from tabnet_core.words import in_words

_MOST_AT_FIRST = 50


def offer_columns(run: Run, names: list[str], key: str) -> None:
    """Download the table cut down to these columns, or analyse it."""
    spec, table = run.spec, load_table(run)
    kept_too = [name for name in (spec.split.column, spec.target) if name and name not in names]
    _offer(
        "Download this column" if len(names) == 1 else f"Download these {len(names):,} columns",
        file_name(run, f"-{key}.csv"),
        lambda: csv_bytes(table[[*names, *kept_too]]),
        help=safe(f"Every row of {in_words(names, 12)}, with the target."),
    )
    columns = tuple(name for name in spec.columns if name in names)
    exclude = tuple(name for name in spec.exclude if name in names)
    new_run_button(
        "Analyse with only these",
        run,
        replace(spec, columns=columns, exclude=exclude),
        key=f"analyse-{key}",
        icon=":material/play_arrow:",
    )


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
        key = pick_method("Start from", list(findings.all_ranks), None, "ranking")
        at_first = min(clear or 10, _MOST_AT_FIRST, count)
        options = kept("top", default=at_first, within=(1, count))
        k = st.number_input("Top columns", 1, count, width=160, **options)
    order = findings.order(key)
    return st.multiselect("Columns", order, order[:k])


def _offer(label: str, name: str, content: Callable[[], bytes], help: str | None = None) -> None:
    """The file is only built when the button is pressed."""
    st.download_button(
        label, content, name, help=help, on_click="ignore", icon=":material/download:"
    )
