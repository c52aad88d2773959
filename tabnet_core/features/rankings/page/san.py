"""The SAN view: its three importances and its attention, with heads and width settable."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe, show_note, show_warning
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.rankings.charts.san import attention_heatmap
from tabnet_core.features.rankings.charts.scores import scores_chart
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.registry import methods_on
from tabnet_core.features.rankings.stages import other_san, read_first_pass
from tabnet_core.measures.baseline import score_text
from tabnet_core.models.san_defaults import DEFAULT_HEADS, DEFAULT_WIDTH
from tabnet_core.runs.run import Run
from tabnet_core.words import in_words

_MOST_COLUMNS = 25


def show_san(run: Run, findings: Findings) -> None:
    answer = st.empty()
    with st.container(horizontal=True):
        heads = _pick("Heads", (1, 2, 4, 8, 16), DEFAULT_HEADS)
        width = _pick("Width", (16, 32, 64, 128, 256, 512), DEFAULT_WIDTH)
    first = findings.first
    if (heads, width) != (DEFAULT_HEADS, DEFAULT_WIDTH):
        job = run.job(other_san, n_heads=heads, width=width)
        st.caption("The table above keeps the default SAN.")
        if not on_request(job, "Train this SAN"):
            return
        first = read_first_pass([job])
    if "san" not in first.rankings:
        show_note(f"SAN has no ranking. {first.skipped.get('san', 'It is still to be trained.')}")
        return

    own, check = Findings(findings.problem, first), first.checks["san"]
    names = own.order("san")[:_MOST_COLUMNS]
    sentence = f"SAN attends most to {in_words(names[:3])}. Its test score: {score_text(check)}"
    answer.markdown(f"**{safe(sentence)} for the baseline.**")
    if not check.beats_baseline:
        show_warning(
            "That is not clearly better than the baseline, so its attention may mean nothing."
        )
    scores = own.scores[[m.key for m in methods_on("san") if m.key in first.rankings]]
    show_chart(scores_chart(scores.loc[names]), key="rankings_san", alt="SAN's importances.")
    st.caption(
        "The global importance looks at the weights and at no rows. It is often nearly flat, and "
        "seldom agrees with the others."
    )
    st.subheader("Attention, row by row", anchor=False)
    figure = attention_heatmap(findings.problem, first.rankings["san"], names)
    show_chart(figure, key="rankings_san_attention", alt="SAN's attention for a sample of rows.")
    st.caption(
        "Each row's attention adds up to 1 over all columns. Unlike TabNet's masks it is never "
        "exactly zero, and there is only one step."
    )


def _pick(label: str, options: tuple[int, ...], default: int) -> int:
    key = f"san_{label.lower()}"
    return st.segmented_control(label, options, required=True, **kept(key, options, default))
