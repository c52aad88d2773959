"""The Direction tab: signed SHAP values."""

import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe, show_note
from tabnet_core.features.rankings.charts.shap import (
    ShapView,
    beeswarm,
    dependence_plot,
    direction_sentence,
)
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.models.fitted import MODEL_LABELS
from tabnet_core.runs.run import Run


@st.fragment
def show_direction(run: Run, findings: Findings) -> None:
    models = [model for model in MODEL_LABELS if f"shap_{model}" in findings.first.rankings]
    if not models:
        show_note("There are no SHAP values yet.")
        return
    answer, classes = st.empty(), findings.problem.classes
    with st.container(horizontal=True):
        model = st.segmented_control(
            "Model",
            models,
            default=models[0],
            format_func=MODEL_LABELS.__getitem__,
            required=True,
            key="direction_model",
        )
        output = 0
        if classes:
            default = int(len(classes) == 2)
            chosen = st.selectbox("Class", classes, default, key="direction_class", width=240)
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
        name = st.selectbox("Column", names, key="dependence_column", width=300)
        colour_by = st.selectbox(
            "Colour by", names, None, placeholder="Nothing", key="dependence_colour", width=300
        )
    alt = "A column's SHAP values against its own values."
    show_chart(dependence_plot(view, name, colour_by), key="rankings_dependence", alt=alt)
    st.caption("Spread at one value suggests that the effect depends on other columns.")
