"""The answer for one row, and the tabs below it. Only the open tab is computed."""

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.loading import load_model, load_table
from tabnet_core.display.page.text import headline, safe
from tabnet_core.features.one_row.charts.overview import overview_chart
from tabnet_core.features.one_row.charts.what_if import sweep_chart
from tabnet_core.features.one_row.page.editor import show_editor
from tabnet_core.features.one_row.page.loading import Case, part_of
from tabnet_core.features.one_row.page.stepper import show_steps
from tabnet_core.features.one_row.row import values_to_try
from tabnet_core.features.one_row.sentences import (
    member_note,
    reasons,
    row_headline,
    sweep_answer,
)
from tabnet_core.measures.cells import cell_text

_PART_NOTES = {
    "Training": "A training row: the model has seen its answer.",
    "Validation": "A validation row: it only helped decide when to stop training.",
    "Test": "A test row: the model never saw it.",
    None: "The model never saw this row.",
}


def choose_output(case: Case) -> int:
    """The class to explain: by default the one predicted before any edit, so edits compare."""
    classes, predicted = case.before.facts.classes, int(case.before.outputs.argmax())
    if len(classes) <= 2:
        return predicted
    key = f"class-{case.run.id}-{case.number}"
    return classes.index(st.selectbox("Explain class", classes, predicted, key=key, width=150))


def show_case(case: Case, output: int) -> None:
    headline(
        row_headline(case.number, case.now, case.before),
        f"{reasons(case.now, output)} {_PART_NOTES[part_of(case.run, case.number)]}",
    )
    with st.container(gap="xsmall"):
        column = show_editor(case)
    sections = {
        "Why this prediction": lambda: _show_overview(case, output),
        "Step by step": lambda: show_steps(case, output),
        "Across one column": lambda: _show_sweep(case, column, output),
        "All values": lambda: _show_values(case, output),
    }
    tabs = st.tabs(list(sections), key="view", bind="query-params")
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                show()


def _show_overview(case: Case, output: int) -> None:
    show_chart(
        overview_chart(case.now, case.before, output, case.edits),
        key="overview",
        alt="Each step's mask and the aggregate mask, beside a waterfall of SHAP values.",
    )
    outlines = " Grey outlines are the aggregate before your edits." if case.edits else ""
    st.caption(
        "A mask says where the model **looked**, and has no sign. SHAP says how far each value "
        f"**moved** the prediction from that of an average row, up (red) or down (blue).{outlines} "
        f"{member_note(case.now)}"
    )


def _show_sweep(case: Case, name: str, output: int) -> None:
    row = case.now.row
    values = values_to_try(row.coders[name], load_table(case.run)[name], row.cells[name])
    predictions = load_model(case.run).outputs(row.varied(name, values))[:, output]
    st.markdown(f"**{safe(sweep_answer(case.now, name, predictions, output))}**")
    show_chart(
        sweep_chart(case.now, name, values, predictions, output),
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
    roles |= dict.fromkeys(row.names, "Input")
    table = pd.DataFrame(
        {
            "Value": [cell_text(cell, 15) for cell in row.row.cells.values()],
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
