"""The answer for one row, and the tabs below it. Only the open tab is computed."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import load_model, load_table
from tabnet_core.display.page.elements import (
    headline,
    is_narrow,
    show_answer,
    show_chart,
    show_tabs,
)
from tabnet_core.features.masks import collect_masks
from tabnet_core.features.one_row import sentences
from tabnet_core.features.one_row.charts.overview import overview_charts
from tabnet_core.features.one_row.charts.what_if import sweep_chart
from tabnet_core.features.one_row.page.changes import show_changes
from tabnet_core.features.one_row.page.editor import show_editor
from tabnet_core.features.one_row.page.loading import Case
from tabnet_core.features.one_row.page.stepper import show_steps
from tabnet_core.features.one_row.sweep import sweep

# By part of the split, where −1 is a row without a target.
_PART_NOTES = (
    "A training row: the model has seen its answer.",
    "A validation row: the model was checked on it, but not trained on it.",
    "A test row: the model never saw it.",
    "The model never saw this row.",
)


def choose_output(case: Case) -> Case:
    """The class to explain: by default the one predicted before any edit, so edits compare."""
    classes, output = case.now.facts.classes, case.reference.predicted
    if len(classes) > 2:
        binding = kept("class", classes, classes[output])
        output = classes.index(st.selectbox("Explain class", classes, width=130, **binding))
    return replace(case, now=replace(case.now, output=output))


def show_case(case: Case) -> None:
    now, part = case.now, "A new row starts from each column's median or commonest level."
    if now.row.number is not None:
        part = _PART_NOTES[case.run.job(collect_masks).result.parts[now.row.number]]
    notes = sentences.reasons(now), sentences.prediction_note(now), part
    headline(sentences.row_headline(now, case.before), " ".join(notes))
    with st.container(gap="xsmall"):
        column = show_editor(case)
    sections = {
        "Why this prediction": lambda: _show_overview(case),
        "What would change it": lambda: show_changes(case),
        "Step by step": lambda: show_steps(now),
        "Across one column": lambda: _show_sweep(case, column),
        "All values": lambda: _show_values(case),
    }
    show_tabs("view", sections)


def _show_overview(case: Case) -> None:
    charts = overview_charts(case.now, case.reference, is_narrow())
    alt = "A waterfall of SHAP values, each step's mask and the aggregate mask."
    for key, chart in zip(("overview", "row_masks"), charts, strict=False):
        show_chart(chart, key=key, alt=alt)
    is_edited = case.now.row.edits != case.reference.row.edits
    outlines = " Grey outlines are the aggregate before your edits." if is_edited else ""
    st.caption(
        "A mask says where the model **looked**, and has no sign. SHAP says how far each value "
        f"**moved** the prediction from that of an average row, up (red) or down (blue).{outlines} "
        f"{sentences.member_note(case.now)}"
    )


def _show_sweep(case: Case, name: str) -> None:
    swept = sweep(load_model(case.run), case.now, load_table(case.run)[name])
    show_answer(sentences.sweep_answer(case.now, swept))
    alt = "The prediction for this row at each value of one column."
    show_chart(sweep_chart(case.now, swept, is_narrow()), key="sweep", alt=alt)
    st.caption(
        "Orange marks the row's value; choose another column under **What if**. This is how the "
        "model responds, which need not be what would happen in the world."
    )


def _show_values(case: Case) -> None:
    row, spec = case.now, case.run.spec
    names = pd.Index(row.row.cells)
    roles = dict.fromkeys(spec.columns, "Not seen by the network") | {spec.target: "Target"}
    roles |= dict.fromkeys(row.facts.closed, "Closed in training")
    roles |= dict.fromkeys(row.names, "Input")
    table = pd.DataFrame(
        {"Value": [row.row.text(name, 15) for name in names]}, names.rename("Column")
    )
    table["SHAP"] = pd.Series(row.effects * (100 if row.facts.classes else 1), row.names)
    table["Aggregate mask"] = pd.Series(100 * row.aggregate, row.names)
    table["Role"] = [roles.get(name, "Ignored") for name in names]
    top, digits = (
        float(table["Aggregate mask"].max()),
        "%+.1f points" if row.facts.classes else "%+.3g",
    )
    config = {
        "_index": st.column_config.Column(width=140 if is_narrow() else None),
        "SHAP": st.column_config.NumberColumn(format=digits),
        "Aggregate mask": st.column_config.ProgressColumn(format="%.1f%%", max_value=top),
    }
    height: Any = "content" if len(table) <= 20 else 600
    st.dataframe(table, column_config=config, placeholder="", height=height)
