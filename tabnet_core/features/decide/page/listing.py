"""The list to act on: its first rows, its reasons and its downloads."""

from functools import partial

import pandas as pd
import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.data.xlsx import xlsx_bytes
from tabnet_core.display.labels import file_name
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import kept, unless_polling
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import safe
from tabnet_core.display.page.moving import go_to
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.decide.listing import as_in_the_file, list_table, pick_rows, scopes_of
from tabnet_core.features.decide.scores import Scores
from tabnet_core.features.decide.sentences import list_sentence
from tabnet_core.features.decide.stages import MOST_WITH_REASONS, reasons_job
from tabnet_core.features.decide.unusual import Far
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.run import Run

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _VISIBLE_ROWS = 100, 50, 8
# Writing more takes minutes, and a download shows no progress.
_MOST_WORKBOOK_CELLS = 2_000_000
_MOST_WORKBOOK_COLUMNS = 16_000


def show_list(run: Run, scores: Scores, rule: Threshold | Far) -> None:
    st.subheader("The list to act on", anchor=False)
    scopes = scopes_of(scores)
    scope = st.segmented_control(
        "Among", scopes, required=True, label_visibility="collapsed", **kept("scope", scopes)
    )
    listing = pick_rows(scores, rule, scope)
    st.markdown(safe(list_sentence(scores, rule, listing)))
    if not len(listing.picked):
        return
    buttons, job = st.container(horizontal=True), reasons_job(run, rule, scope, len(listing.picked))
    with buttons if job.status.state == "absent" else st.container():
        reasons = job.result.texts if on_request(job, "Add each row's reasons") else None
    table = load_table(run)
    build = partial(list_table, spec=run.spec, scores=scores, rule=rule, reasons=reasons)
    preview, is_owner = build(table, picked=listing.picked[:_PREVIEW_ROWS]), visitor.owns(run)

    def whole_list(ending: str) -> bytes:
        written, numbers = as_in_the_file(run, table) if is_owner else (table, [])
        rows = build(written, picked=listing.picked)
        return csv_bytes(rows) if ending == "csv" else xlsx_bytes(rows, numbers=numbers)

    width = preview.shape[1]
    fits = len(listing.picked) * width <= _MOST_WORKBOOK_CELLS and width <= _MOST_WORKBOOK_COLUMNS
    for label, ending in [("CSV", "csv"), ("Excel", "xlsx")][: 1 + fits]:
        buttons.download_button(
            f"Download as {label}",
            partial(whole_list, ending),
            file_name(run, f"-list.{ending}"),
            on_click="ignore",
            icon=":material/download:",
        )
    # A numeric target is shown like the prediction beside it; other cells stay as they are.
    theirs = set(table.columns) - (set() if scores.classes else {scores.target})
    _show_preview(preview.iloc[:, :_PREVIEW_COLUMNS], theirs)
    notes = [
        f"The first {len(preview)} rows." if len(preview) < len(listing.picked) else "",
        "Tick a row to open it on One row.",
        "The model has seen the training rows' outcomes." if scope == "All rows" else "",
        f"The first {MOST_WITH_REASONS:,} get reasons." * (len(listing.picked) > MOST_WITH_REASONS),
        "Score other rows on Export.",
    ]
    st.caption(" ".join(notes))


def _show_preview(preview: pd.DataFrame, theirs: set[str]) -> None:
    def open_row() -> None:
        if ticked := st.session_state["list"].selection.rows:
            go_to("one_row", row=int(preview.iloc[ticked[0], 0]))

    formats = {
        name: st.column_config.NumberColumn(format=_number_format(name, preview[name]))
        for name in preview.select_dtypes("number").columns[1:]  # after the row's number
        if name not in theirs
    }
    st.dataframe(
        preview,
        key="list",
        hide_index=True,
        column_config=formats,
        height=32 * (min(len(preview), _VISIBLE_ROWS) + 1) + 6,
        row_height=32,
        on_select=unless_polling(open_row),
        selection_mode="single-row",
    )


def _number_format(name: str, values: pd.Series) -> str:
    if name.startswith("probability_"):
        return "percent"
    typical = values.abs().median()
    return "%,.0f" if typical >= 100 else "%,.2f" if typical >= 1 else "%.3g"
