"""The model's figures by group, for any column of the table."""

import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.page.address import asked, kept
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import is_narrow, safe, show_answer, show_chart
from tabnet_core.features.errors import sentences
from tabnet_core.features.errors.charts import groups_chart
from tabnet_core.features.errors.results import first_column, groups_text, sought_class, split_by
from tabnet_core.features.errors.stages import Errors
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.run import Run

_MOST_OFFERED = 2000


def show_groups(run: Run, result: Errors) -> None:
    table, sought, first = load_table(run), sought_class(run), first_column(run)
    used = {*run.spec.columns, run.spec.target}
    names = sorted(table.columns, key=lambda name: name in used)
    offered = list(dict.fromkeys([*names[:_MOST_OFFERED], first, asked("by", names, first)]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox(
            "Split by",
            offered,
            format_func=lambda name: name if name in used else f"{name} (left out of training)",
            width=280,
            **kept("by", offered, first),
        )
        if classes := result.classes:
            kept_class = kept("class", classes, classes[sought])
            sought = classes.index(st.selectbox("Positive class", classes, width=170, **kept_class))
        split = split_by(run, table, column, sought)
        figure = st.selectbox("Figure", split.means, width=200, **kept("figure", split.means))
    show_answer(sentences.groups_sentence(result, split, figure, sought))
    show_chart(
        groups_chart(result, split, figure, narrow=is_narrow()),
        key="groups",
        alt="The chosen figure for each group, with its interval and its number of rows.",
    )
    notes = (
        sentences.small_groups_note(split, figure),
        sentences.figures_note(result, sought, run.choice(Threshold)),
    )
    st.caption(safe(" ".join(notes)))
    st.dataframe(groups_text(result, split).rename_axis("Group"))
    st.download_button(
        "Download these figures",
        lambda: csv_bytes(split.frame()),
        "figures-by-group.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
