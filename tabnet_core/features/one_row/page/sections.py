"""The answer for one row, and the tabs below it. Only the open tab is computed."""

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.loading import load_model, load_table
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.display.page.sections import show_answer, show_tabs
from tabnet_core.display.page.text import headline
from tabnet_core.features.one_row.charts.overview import overview_charts
from tabnet_core.features.one_row.charts.what_if import sweep_chart
from tabnet_core.features.one_row.page.changes import show_changes
from tabnet_core.features.one_row.page.editor import show_editor
from tabnet_core.features.one_row.page.loading import Case
from tabnet_core.features.one_row.page.stepper import show_steps
from tabnet_core.features.one_row.row import values_to_try
from tabnet_core.features.one_row.sentences import (
    member_note,
    prediction_note,
    reasons,
    row_headline,
    sweep_answer,
)

_PART_NOTES = {
    "Training": "A training row: the model has seen its answer.",
    "Validation": "A validation row: the model was checked on it, but not trained on it.",
    "Test": "A test row: the model never saw it.",
    None: "The model never saw this row.",
}


def choose_output(case: Case) -> int:
    """The class to explain: by default the one predicted before any edit, so edits compare."""
    classes, predicted = case.before.facts.classes, case.reference.predicted
    if len(classes) <= 2:
        return predicted
    binding = kept("class", classes, classes[predicted])
    return classes.index(st.selectbox("Explain class", classes, width=130, **binding))


def show_case(case: Case, output: int) -> None:
    part = _PART_NOTES[case.part]
    if case.number is None:
        part = "A new row starts from each column's median or commonest level."
    notes = reasons(case.now, output), prediction_note(case.now), part
    headline(row_headline(case.number, case.now, case.before), " ".join(notes))
    with st.container(gap="xsmall"):
        column = show_editor(case)
    sections = {
        "Why this prediction": lambda: _show_overview(case, output),
        "What would change it": lambda: show_changes(case),
        "Step by step": lambda: show_steps(case, output),
        "Across one column": lambda: _show_sweep(case, column, output),
        "All values": lambda: _show_values(case, output),
    }
    show_tabs("view", sections)


def _show_overview(case: Case, output: int) -> None:
    charts = overview_charts(case.now, case.reference, output, case.edits, is_narrow())
    alt = "A waterfall of SHAP values, each step's mask and the aggregate mask."
    for key, chart in zip(("overview", "row_masks"), charts, strict=False):
        show_chart(chart, key=key, alt=alt)
    is_edited = case.now is not case.reference
    outlines = " Grey outlines are the aggregate before your edits." if is_edited else ""
    st.caption(
        "A mask says where the model **looked**, and has no sign. SHAP says how far each value "
        f"**moved** the prediction from that of an average row, up (red) or down (blue).{outlines} "
        f"{member_note(case.now)}"
    )


def _show_sweep(case: Case, name: str, output: int) -> None:
    row = case.now.row
    values = values_to_try(row.coders[name], load_table(case.run)[name], row.cells[name])
    predictions = load_model(case.run).outputs(row.varied(name, values))[:, output]
    show_answer(sweep_answer(case.now, name, values, predictions, output))
    show_chart(
        sweep_chart(case.now, name, values, predictions, output, is_narrow()),
        key="sweep",
        alt="The prediction for this row at each value of one column.",
    )
    st.caption(
        "Orange marks the row's value; choose another column under **What if**. This is how the "
        "model responds, which need not be what would happen in the world."
    )


def _show_values(case: Case, output: int) -> None:
    row, spec = case.now, case.run.spec
    names = list(row.row.cells)
    roles = dict.fromkeys(spec.columns, "Not seen by the network") | {spec.target: "Target"}
    roles |= dict.fromkeys(row.facts.closed, "Closed in training")
    roles |= dict.fromkeys(row.names, "Input")
    table = pd.DataFrame(
        {
            "Value": [row.row.text(name, 15) for name in names],
            "Role": [roles.get(name, "Ignored") for name in names],
        },
        index=pd.Index(names, name="Column"),
    )
    table["Aggregate mask"] = pd.Series(row.aggregate, row.names)
    table["SHAP"] = pd.Series(row.shap[:, output] * (100 if row.facts.classes else 1), row.names)
    mask = st.column_config.ProgressColumn(format="percent", max_value=float(np.max(row.aggregate)))
    shap = st.column_config.NumberColumn(format="%+.3g")
    config = {"Aggregate mask": mask, "SHAP": shap}
    st.dataframe(
        table, column_config=config, placeholder="", height="content" if len(table) <= 20 else 600
    )
