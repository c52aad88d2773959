"""The Agreement view."""

from functools import lru_cache

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import is_narrow, safe, show_chart, show_note
from tabnet_core.features.rankings import charts
from tabnet_core.features.rankings.agreement import MEASURES, default_k
from tabnet_core.features.rankings.disagreements import largest_disagreements
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.controls import pick_method, pick_one
from tabnet_core.features.rankings.registry import label_of
from tabnet_core.features.rankings.sentences import agreement_answer, pair_note
from tabnet_core.runs.run import Run

_MEANINGS = {
    "spearman": "The correlation of two orders: 1 is the same, 0 unrelated and −1 reversed.",
    "fuji": "FUJI compares the top-k sets at every k and forgives near misses in score. It "
    "flatters flat or sparse scores, so read it against the shuffled value below.",
    "overlap": "The share of the top k columns that both methods pick.",
}
_disagreements = lru_cache(maxsize=8)(largest_disagreements)


def show_agreement(run: Run, findings: Findings) -> None:
    if min(findings.scores.shape) < 2:
        show_note("Agreement needs at least two methods and two columns.")
        return
    st.markdown(f"**{safe(agreement_answer(findings))}**")
    _show_all_pairs(findings)
    st.subheader("Any two methods", anchor=False)
    _show_one_pair(findings)
    st.subheader("Largest disagreements", anchor=False)
    _show_disagreements(findings)


@st.fragment
def _show_all_pairs(findings: Findings) -> None:
    count, k = len(findings.scores), None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = pick_one("Measure", MEASURES, "measure")
        if measure == "overlap":
            options = kept("k", default=default_k(count), within=(1, count))
            k = st.number_input("k", 1, count, width=140, **options)
    figure = charts.agreement_heatmap(findings.scores, measure, k, is_narrow())
    show_chart(figure, key="rankings_agreement", alt="How far each pair of methods agrees.")
    st.caption(_MEANINGS[measure])


@st.fragment
def _show_one_pair(findings: Findings) -> None:
    keys = list(findings.scores)
    with st.container(horizontal=True):
        first = pick_method("First", keys, "tabnet", "first")
        others = [key for key in keys if key != first]
        second = pick_method("Second", others, "shap_xgboost", "second")
    st.caption(safe(pair_note(findings, first, second)))
    left, right = st.columns(2, gap="medium")
    with left:
        alt = "Lines from each column's rank by one method to its rank by the other."
        show_chart(charts.slope_chart(findings, first, second), key="rankings_slope", alt=alt)
    with right:
        alt = "FUJI similarity for each number of top columns."
        show_chart(charts.fuji_chart(findings.scores, first, second), key="rankings_fuji", alt=alt)
        st.caption(f"Thin lines set {label_of(first)} against the other methods.")


def _show_disagreements(findings: Findings) -> None:
    listed = _disagreements(findings)
    if listed.empty:
        st.markdown("No column is near the top for one method and far down for another.")
        return
    st.markdown(
        "\n".join(
            f"- **{safe(row.column)}** is number {row.high_rank} for {label_of(row.high_method)} "
            f"and {row.low_rank:,} for {label_of(row.low_method)}. {safe(row.reason)}"
            for row in listed.itertuples()
        )
    )
    st.caption("A likely reason is given only where the data supports one.")
