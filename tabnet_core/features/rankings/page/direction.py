"""The Direction view: signed SHAP values."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe, show_note
from tabnet_core.features.rankings.charts.shap import (
    ShapView,
    beeswarm,
    dependence_plot,
    direction_sentence,
)
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.tables import class_output
from tabnet_core.models.registry import MODEL_LABELS
from tabnet_core.runs.run import Run


@st.fragment
def show_direction(run: Run, findings: Findings) -> None:
    models = findings.shap_models
    if not models:
        show_note("There are no SHAP values yet.")
        return
    answer, classes = st.empty(), findings.problem.classes
    with st.container(horizontal=True):
        model = st.segmented_control(
            "Model",
            models,
            format_func=MODEL_LABELS.__getitem__,
            required=True,
            **kept("model", models),
        )
        output = 0
        if classes:
            default = classes[class_output(findings.problem, None)]
            chosen = st.selectbox("Class", classes, width=240, **kept("class", classes, default))
            output = classes.index(chosen)
    view = ShapView.of(findings, model, output, run.spec.target)
    answer.markdown(f"**{safe(direction_sentence(view))}**")
    show_chart(beeswarm(view), key="rankings_beeswarm", alt="SHAP values of the top columns.")
    base = f"{view.base:,.0f}" if abs(view.base) >= 1000 else f"{view.base:.3g}"
    st.caption(
        safe(
            f"Each dot is one of {len(view.values):,} training rows. A row's effects, added to the "
            f"base value of {base}, give its {view.unit}. They describe the model, not causes."
        )
    )
    st.subheader("One column's effect", anchor=False)
    _show_dependence(view)


@st.fragment
def _show_dependence(view: ShapView) -> None:
    names = view.order
    with st.container(horizontal=True):
        name = st.selectbox("Column", names, width=300, **kept("column", names))
        colour_by = st.selectbox(
            "Colour by",
            names,
            None,
            placeholder="Nothing",
            width=300,
            **kept("colour", names, None),
        )
    alt = "A column's SHAP values against its own values."
    show_chart(dependence_plot(view, name, colour_by), key="rankings_dependence", alt=alt)
    st.caption("Spread at one value suggests that the effect depends on other columns.")
