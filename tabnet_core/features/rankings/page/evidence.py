"""The views that unfold the answer: groups, stability, raw scores, and what each method is."""

import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe, show_note
from tabnet_core.features.rankings.charts.scores import scores_chart
from tabnet_core.features.rankings.charts.stability import stability_chart
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.controls import pick_method, pick_page
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.sentences import repeats_note, source_of
from tabnet_core.features.rankings.tables import group_table
from tabnet_core.runs.run import Run


def show_group_table(run: Run, findings: Findings) -> None:
    if not findings.groups or findings.groups.needs.too_few:
        show_note("The groups appear here once enough rows have been tested.")
        return
    st.dataframe(group_table(findings.groups))
    st.caption(
        "Each loss is that of dropping one column, or one set, while the others stay. Losses do "
        "not add up, and two covered columns may not both be free to go: the smallest set says "
        "what to keep."
    )


@st.fragment
def show_stability(run: Run, findings: Findings) -> None:
    with st.container(horizontal=True):
        key = pick_method("Method", list(findings.scores), findings.counted[0], "method")
        names = pick_page(findings.order(), 25, "stretch")
    alt = "Each column's rank with its range, and its scores beside those of decoys."
    show_chart(stability_chart(findings, key, names), key="rankings_stability", alt=alt)
    st.caption(safe(repeats_note(findings)))


@st.fragment
def show_scores(run: Run, findings: Findings) -> None:
    names = pick_page(findings.order(), 20, "scores_stretch")
    alt = "Bar charts of each method's scores."
    show_chart(scores_chart(findings.scores.loc[names]), key="rankings_scores", alt=alt)
    st.caption("Each method has its own axis and unit: compare bars within a panel only.")


def show_methods(run: Run, findings: Findings) -> None:
    for method in all_methods().values():
        if method.key in findings.first.rankings:
            measures = f"{method.measures} {source_of(findings, method)}"
            lines = f":gray[Measures:] {safe(measures)}  \n:gray[Blind to:] {safe(method.blind_to)}"
        elif method.key in findings.first.skipped:
            lines = f":gray[No ranking.] {safe(findings.first.skipped[method.key])}"
        else:
            continue
        name, text = st.columns([1, 5])
        name.markdown(f"**{method.label}**  \n:gray[{method.family}]")
        text.markdown(lines)
