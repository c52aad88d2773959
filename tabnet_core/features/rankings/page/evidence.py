"""The short views that unfold the answer: groups, stability, scores, retraining and methods."""

import streamlit as st

from tabnet_core.display.page.elements import is_narrow, safe, show_chart, show_note
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.rankings import charts, sentences
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.controls import pick_method, pick_one, pick_page
from tabnet_core.features.rankings.page.downloads import offer_columns
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.retraining import EVALUATORS
from tabnet_core.features.rankings.stages import read_proofs, retrain
from tabnet_core.features.rankings.tables import group_table
from tabnet_core.runs.run import Run

_VISIBLE_ROWS = 16


def show_group_table(run: Run, findings: Findings) -> None:
    if not findings.groups or findings.groups.needs.too_few:
        show_note("The groups appear here once enough rows have been tested.")
        return
    table, names = group_table(findings.groups), st.column_config.Column(width=132)
    height = 37 + 35 * min(len(table), _VISIBLE_ROWS)
    st.dataframe(table, height=height, column_config={"_index": names} if is_narrow() else None)
    st.caption(
        "Each loss is that of dropping one column, or one set, while the others stay. Losses do "
        "not add up, and two covered columns may not both be free to go: the smallest set says "
        "what to keep."
    )


@st.fragment
def show_stability(run: Run, findings: Findings) -> None:
    with st.container(horizontal=True):
        key = pick_method("Method", list(findings.scores), findings.counted[0], "method")
        names = pick_page(findings.order(), charts.MOST_COLUMNS, "stretch")
    alt = "Each column's rank with its range, and its scores beside those of decoys."
    figure = charts.stability_chart(findings, key, names, is_narrow())
    show_chart(figure, key="rankings_stability", alt=alt)
    st.caption(safe(sentences.repeats_note(findings)))


@st.fragment
def show_scores(run: Run, findings: Findings) -> None:
    names = pick_page(findings.order(), 20, "scores_stretch")
    figure = charts.scores_chart(findings.scores.loc[names], is_narrow())
    show_chart(figure, key="rankings_scores", alt="Bar charts of each method's scores.")
    st.caption("Each method has its own axis and unit: compare bars within a panel only.")


def show_retraining(run: Run, findings: Findings) -> None:
    with st.container():
        wait_for(run.job(retrain), partial=True)
    if not (proofs := read_proofs(run)):
        st.caption("A good ranking lets a new model score well on only its top few columns.")
        return
    answer = st.empty()
    proof = proofs[pick_one("Evaluator", {key: EVALUATORS[key] for key in proofs}, "evaluator")]
    if proof.smallest_k:
        answer.markdown(f"**{safe(sentences.proof_answer(proof))}**")
    alt = "Test score against the number of top columns kept, for each ranking."
    show_chart(charts.retraining_chart(proof, is_narrow()), key="rankings_retraining", alt=alt)
    st.caption(safe(sentences.proof_note(proof)))
    if proof.learned and proof.smallest_k and proof.smallest_k < proof.columns:
        with st.container(horizontal=True):
            offer_columns(run, findings.order(proof.leaders[0])[: proof.smallest_k], "top-columns")


def show_methods(run: Run, findings: Findings) -> None:
    for method in all_methods().values():
        if method.key in findings.first.rankings:
            measures = f"{method.measures} {sentences.source_of(findings, method)}"
            lines = f":gray[Measures:] {safe(measures)}  \n:gray[Blind to:] {safe(method.blind_to)}"
        elif method.key in findings.first.skipped:
            lines = f":gray[No ranking.] {safe(findings.first.skipped[method.key])}"
        else:
            continue
        name, text = st.columns([1, 5])
        name.markdown(f"**{method.label}**  \n:gray[{method.family}]")
        text.markdown(lines)
