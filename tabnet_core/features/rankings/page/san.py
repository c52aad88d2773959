"""The SAN view: its three importances and its attention, with heads and width settable."""

import streamlit as st

from tabnet_core.display.page.elements import is_narrow, safe, show_chart, show_note, show_warning
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.rankings import charts
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.controls import pick_one
from tabnet_core.features.rankings.registry import methods_on
from tabnet_core.features.rankings.sentences import leaders
from tabnet_core.features.rankings.stages import other_san
from tabnet_core.measures.baseline import score_text
from tabnet_core.models.san_defaults import DEFAULT_HEADS, DEFAULT_WIDTH
from tabnet_core.runs.run import Run
from tabnet_core.words import in_words

_HEADS = {count: str(count) for count in (1, 2, 4, 8, 16)}
_WIDTHS = {count: str(count) for count in (16, 32, 64, 128, 256, 512)}


def show_san(run: Run, findings: Findings) -> None:
    answer = st.empty()
    with st.container(horizontal=True):
        heads = pick_one("Heads", _HEADS, "san_heads", DEFAULT_HEADS)
        width = pick_one("Width", _WIDTHS, "san_width", DEFAULT_WIDTH)
    first = findings.first
    if (heads, width) != (DEFAULT_HEADS, DEFAULT_WIDTH):
        job = run.job(other_san, n_heads=heads, width=width)
        st.caption("The table above keeps the default SAN.")
        if not on_request(job, "Train this SAN"):
            return
        first = job.result
    if "san" not in first.rankings:
        show_note(f"SAN has no ranking. {first.skipped.get('san', 'It is still to be trained.')}")
        return

    own, check = Findings(findings.problem, first), first.checks["san"]
    top = in_words(leaders(own, "san")) or "no column in particular"
    sentence = f"SAN attends most to {top}. Its test score: {score_text(check)} for the baseline."
    answer.markdown(f"**{safe(sentence)}**")
    if not check.beats_baseline:
        show_warning(
            "That is not clearly better than the baseline, so its attention may mean nothing."
        )
    keys = [method.key for method in methods_on("san") if method.key in first.rankings]
    scores = own.scores.loc[own.order("san")[: charts.MOST_COLUMNS], keys]
    show_chart(charts.scores_chart(scores, is_narrow()), key="rankings_san", alt="SAN's scores.")
    st.caption(
        "The global importance looks at the weights and at no rows. It is often nearly flat, and "
        "seldom agrees with the others."
    )
    st.subheader("Attention, row by row", anchor=False)
    figure = charts.attention_heatmap(own, is_narrow())
    show_chart(figure, key="rankings_san_attention", alt="SAN's attention for a sample of rows.")
    st.caption(
        "Each row's attention adds up to 1 over all columns. Unlike TabNet's masks it is never "
        "exactly zero, and there is only one step."
    )
