"""The Direction view: signed SHAP values."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import is_narrow, safe, show_chart, show_note
from tabnet_core.features.rankings.charts import beeswarm, dependence_plot
from tabnet_core.features.rankings.direction import ShapView, usual_class
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.controls import pick_one
from tabnet_core.measures.cells import quantity_text
from tabnet_core.models.registry import MODEL_LABELS
from tabnet_core.runs.run import Run


@st.fragment
def show_direction(run: Run, findings: Findings) -> None:
    if not findings.shap_models:
        show_note("There are no SHAP values yet.")
        return
    answer, classes = st.empty(), findings.problem.classes
    with st.container(horizontal=True):
        model = pick_one("Model", {m: MODEL_LABELS[m] for m in findings.shap_models}, "model")
        label = None
        if classes:
            options = kept("class", classes, usual_class(findings.problem))
            label = st.selectbox("Class", classes, width=240, **options)
    view = ShapView.of(findings, model, run.spec.target, label)
    answer.markdown(f"**{safe(view.sentence())}**")
    alt = "SHAP values of the top columns."
    show_chart(beeswarm(view, is_narrow()), key="rankings_beeswarm", alt=alt)
    note = (
        f"Each dot is one of {len(view.values):,} training rows. A row's effects, added to the "
        f"base value of {quantity_text(view.base, 4)}, give its {view.unit}."
    )
    st.caption(f"{safe(note)} They describe the model, not causes.")
    st.subheader("One column's effect", anchor=False)
    _show_dependence(view)


@st.fragment
def _show_dependence(view: ShapView) -> None:
    names = view.order
    with st.container(horizontal=True):
        name = st.selectbox("Column", names, width=300, **kept("column", names))
        options = kept("colour", names, None)
        colour_by = st.selectbox(
            "Colour by", names, None, placeholder="Nothing", width=300, **options
        )
    alt = "A column's SHAP values against its own values."
    show_chart(dependence_plot(view, name, colour_by), key="rankings_dependence", alt=alt)
    st.caption("Spread at one value suggests that the effect depends on other columns.")
