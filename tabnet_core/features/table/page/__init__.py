"""The Data page, with its editable table of columns and the first rows."""

import secrets

import pandas as pd
import streamlit as st
from streamlit import column_config

from tabnet_core.data.choices import Remedy
from tabnet_core.data.columns import name_and_unit
from tabnet_core.data.reading.options import Kind
from tabnet_core.data.review import Review, worded
from tabnet_core.data.samples import SAMPLES
from tabnet_core.display.page.address import unless_polling
from tabnet_core.display.page.elements import headline, show_chart, show_error
from tabnet_core.display.theme import GREY
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.table.charts import target_chart
from tabnet_core.features.table.drafts import Draft, open_draft
from tabnet_core.features.table.page import state
from tabnet_core.features.table.page.choices import show_findings, show_question
from tabnet_core.features.table.page.reading import describe_format, show_reading, show_sheets
from tabnet_core.features.table.views import table_headline
from tabnet_core.words import counted

_TYPE_NAMES: dict[Kind, str] = {
    "number": "Number",
    "category": "Category",
    "boolean": "Yes/no",
    "date": "Date",
}
_KINDS = {label: kind for kind, label in _TYPE_NAMES.items()}
_ROW_PIXELS = 33
_MOST_LISTED = 20
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 200, 100
_BAR_COLOUR = "#6f9af4"  # quieter than the blue of charts, since every row has some
_CONFIG = {
    "Use": column_config.CheckboxColumn(width=62, help="Untick a column to ignore it."),
    "Type": column_config.SelectboxColumn(
        options=list(_KINDS), required=True, width=95, help="Double-click a cell to change it."
    ),
    "Missing": column_config.ProgressColumn(
        format="%.3g%%", min_value=0, max_value=100, width=110, color=GREY
    ),
    "Distinct": column_config.NumberColumn(format="localized", width=75),
    "Histogram": column_config.BarChartColumn(y_min=0, y_max=1, width=120, color=_BAR_COLOUR),
}


def show_page() -> None:
    # The uploader must keep its place on the page, whether or not a message comes above it.
    with st.container():
        draft = state.current_draft()
    with st.container():
        state.show_source(draft)
    if draft is None or not (draft.origin or draft.is_saved):  # a new upload may have replaced it
        return

    try:
        review = state.load_review(draft)
    except TabNetLensError as error:
        show_error(f"{draft.name} could not be read. {error}")
        show_reading(draft, None)
        draft.mark(is_readable=False)
        return
    draft.mark(is_readable=True)

    if sample := SAMPLES.get(draft.sample or ""):
        detail = f"{sample.description} Source: {sample.source}. Licence: {sample.licence}."
    elif not draft.file:
        detail = "The table as it was analysed. To read the file in another way, upload it."
    else:
        detail = describe_format(review.reading.format)
    headline(table_headline(review, draft.name), detail)
    state.show_standing(draft)
    show_sheets(draft, review.reading.format)
    show_question(draft, review)
    for finding in review.found("error"):
        show_error(finding.text)

    checks, target = st.columns([2, 1], gap="large")
    with checks:
        st.subheader("Checks", anchor=False)
        show_findings(draft, review)
    with target:
        st.subheader("The target", anchor=False)
        cells = review.table[review.target].drop(list(review.set_aside))
        figure = target_chart(cells, review.task, review.reading.types[review.target].unit)
        show_chart(figure, key="target_chart", alt="How the target's values are distributed")

    st.subheader("Columns", anchor=False)
    _show_columns(draft, review)
    st.subheader("Preview", anchor=False)
    if draft.file:
        show_reading(draft, review.reading)
    _show_preview(review)


def _show_columns(draft: Draft, review: Review) -> None:
    rows = [_describe(name, review) for name in review.summaries]
    key = _editor_key(draft)
    st.data_editor(
        pd.DataFrame(rows),
        key=key,
        on_change=unless_polling(lambda: _save_edits(draft, key, review)),
        column_config={**_CONFIG, "Column": column_config.TextColumn(width=_name_width(review))},
        disabled=[name for name in rows[0] if name not in ("Use", "Type")],
        hide_index=True,
        row_height=_ROW_PIXELS,
        height="content" if len(rows) <= _MOST_LISTED else _MOST_LISTED * _ROW_PIXELS,
        alt="The table's columns, with their types and summaries",
    )


def _editor_key(draft: Draft) -> str:
    """The editor remembers its edits, so it must start afresh when anything else changes the
    choices. After its own edits it keeps its key, and with that its scroll position."""
    key, accounted_for = st.session_state.get("column_editor", ("", None))
    if accounted_for != state.key_of(draft, draft.choices):
        key = f"columns-{secrets.token_hex(4)}"
        st.session_state["column_editor"] = key, state.key_of(draft, draft.choices)
    return key


def _name_width(review: Review) -> int:
    """In pixels. A character of three bytes, as in Chinese, is about twice as wide as others."""
    longest = max((len(name) + len(name.encode())) / 2 for name in review.summaries)
    return int(min(max(90, 20 + 7 * longest), 230))


def _describe(name: str, review: Review) -> dict[str, object]:
    summary = review.summaries[name]
    tallest = max(summary.histogram, default=1)
    return {
        "Use": name not in review.ignored,
        "Column": name,
        "Type": _TYPE_NAMES[summary.kind],
        "Missing": round(100 * summary.missing_share, 2),
        "Distinct": summary.distinct,
        "Histogram": [round(count / tallest, 3) for count in summary.histogram],
        "Values": " · ".join(filter(None, (review.remark(name), summary.description))),
    }


def _save_edits(draft: Draft, key: str, review: Review) -> None:
    names = list(review.summaries)
    edits = {names[int(row)]: edit for row, edit in st.session_state[key]["edited_rows"].items()}
    use = {name: bool(edit["Use"]) for name, edit in edits.items() if "Use" in edit}
    types = {name: _KINDS[edit["Type"]] for name, edit in edits.items() if edit.get("Type")}
    is_target_unticked = not use.pop(review.target, True)
    state.apply(draft, Remedy(use=use, types=types))
    latest = open_draft(draft.id) or draft
    st.session_state["column_editor"] = key, state.key_of(latest, latest.choices)
    if is_target_unticked:  # One cell cannot be locked, so a fresh editor ticks it again.
        del st.session_state["column_editor"]
        st.toast("The target is always used. To predict another column, choose it under Target.")


def _show_preview(review: Review) -> None:
    shown = worded(review.table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS], review.reading)
    config = {}
    for name in shown.columns:
        if unit := review.reading.types[name].unit:
            config[name] = column_config.Column(name_and_unit(name, unit))
        elif shown[name].dtype.kind == "M" and shown[name].dt.normalize().equals(shown[name]):
            config[name] = column_config.DateColumn()
    st.dataframe(shown, column_config=config, placeholder="", alt="The first rows of the table")
    if shown.shape != review.table.shape:
        columns = f" and {shown.shape[1]} columns" if len(review.summaries) > shown.shape[1] else ""
        st.caption(f"The first {counted(len(shown), 'row')}{columns}.")
