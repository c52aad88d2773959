"""The Retraining view."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.rankings.charts.retraining import retraining_chart
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.downloads import offer_columns
from tabnet_core.features.rankings.retraining import EVALUATORS, Proof
from tabnet_core.features.rankings.sentences import proof_answer, proof_note
from tabnet_core.features.rankings.stages import read_proofs, retrain
from tabnet_core.runs.run import Run


def show_retraining(run: Run, findings: Findings) -> None:
    job = run.job(retrain)
    with st.container():
        wait_for(job, partial=True)
    if proofs := read_proofs(job):
        _show_proofs(run, findings, proofs)
    else:
        st.caption("A good ranking lets a new model score well on only its top few columns.")


def _show_proofs(run: Run, findings: Findings, proofs: dict[str, Proof]) -> None:
    answer = st.empty()
    evaluator = st.segmented_control(
        "Evaluator",
        list(proofs),
        format_func=EVALUATORS.__getitem__,
        required=True,
        **kept("evaluator", proofs),
    )
    proof = proofs[evaluator]
    if proof.smallest_k is not None:
        answer.markdown(f"**{safe(proof_answer(proof))}**")
    alt = "Test score against the number of top columns kept, for each ranking."
    show_chart(retraining_chart(proof), key="rankings_retraining", alt=alt)
    st.caption(safe(proof_note(proof)))
    if proof.learned and proof.smallest_k and proof.smallest_k < proof.columns:
        names = findings.order(proof.leaders[0])[: proof.smallest_k]
        with st.container(horizontal=True):
            offer_columns(run, names, "top-columns")
