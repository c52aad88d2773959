"""The table of ranks: columns down, methods across."""

import numpy as np
import pandas as pd
import streamlit as st
from pandas.io.formats.style import Styler

from tabnet_core.charts.rankings.common import VERDICT_COLOURS, VERDICT_LABELS
from tabnet_core.charts.theme import BLUE, GREY, faded
from tabnet_core.evaluation.ranking.findings import CONSENSUS, Findings
from tabnet_core.evaluation.ranking.sentences import model_scores
from tabnet_core.ui.text import safe

_MOST_ROWS, _VISIBLE_ROWS, _ROW_HEIGHT = 300, 16, 30


@st.fragment
def show_table(findings: Findings) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            "Find a column",
            key="rankings_search",
            placeholder="Find a column",
            icon=":material/search:",
            label_visibility="collapsed",
            width=260,
        )
        ranges = bool(findings.finished_repeats) and st.toggle("Show ranges", key="rankings_ranges")
    matching = [name for name in findings.order() if search.casefold().strip() in name.casefold()]
    if not matching:
        st.caption(f"No column's name contains “{safe(search)}”.")
        return
    # Keep the top of every method, so that sorting by any of them is right.
    kept = set(
        findings.all_ranks.loc[matching]
        .rank(method="first")
        .min(axis=1)
        .nsmallest(_MOST_ROWS)
        .index
    )
    names = [name for name in matching if name in kept]
    st.dataframe(
        _styled(findings, names, ranges),
        key="rankings_table",
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=72 + _ROW_HEIGHT * min(len(names), _VISIBLE_ROWS),
        column_config=_column_config(findings, ranges),
    )
    st.caption(f"{_legend(findings, len(names), len(matching))}  \n{safe(model_scores(findings))}")


def _styled(findings: Findings, names: list[str], ranges: bool) -> Styler:
    ranks = findings.all_ranks.loc[names].reset_index(drop=True)
    # The fraction sorts ties in consensus order, and lets each cell have a text of its own.
    table = ranks.add(np.arange(len(names)) / len(names), axis=0)
    heads = {CONSENSUS: ("", "Consensus")} | {
        m.key: (m.family, m.short_label) for m in findings.methods
    }
    formats = {
        heads[key]: dict(zip(table[key], _texts(findings, key, names, ranges), strict=True)).get
        for key in table
    }
    styles = pd.DataFrame({key: _styles(findings, key, names) for key in table})
    lead = {("", "Column"): names}
    lead_styles = {("", "Column"): [""] * len(names)}
    if findings.verdicts is not None:
        verdicts = findings.verdicts[names]
        lead["", "Verdict"] = [VERDICT_LABELS[verdict] for verdict in verdicts]
        lead_styles["", "Verdict"] = [f"color: {VERDICT_COLOURS[v]}" for v in verdicts]

    def joined(first: dict[tuple[str, str], list[str]], rest: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(first | {heads[key]: rest[key] for key in rest})

    all_styles = joined(lead_styles, styles)
    return joined(lead, table).style.apply(lambda _: all_styles, axis=None).format(formats)


def _texts(findings: Findings, key: str, names: list[str], ranges: bool) -> list[str]:
    texts = findings.all_ranks.loc[names, key].astype(str)
    if ranges:
        best, worst = (frame.loc[names, key].astype(str) for frame in findings.rank_range)
        texts += (" (" + best + "–" + worst + ")").where(best != worst, "")
    if findings.above_noise is not None:
        texts = texts.mask(findings.above_noise.loc[names, key], "✓ " + texts)
    return list(texts)


def _styles(findings: Findings, key: str, names: list[str]) -> list[str]:
    """Darker for a better rank, on a log scale. A score of nothing has no colour, even in a tie."""
    strength = 1 - np.log(findings.all_ranks.loc[names, key]) / np.log(len(findings.ranks) + 1)
    if key != CONSENSUS:
        strength *= findings.scores.loc[names, key] > 0
    colour = BLUE if key in (CONSENSUS, *findings.counted) else GREY
    return [f"background-color: {faded(colour, round(0.62 * value, 2))}" for value in strength]


def _column_config(findings: Findings, ranges: bool) -> dict[int, object]:
    def rank_column(label: str, text: str) -> object:
        width = max(100 if ranges else 52, 20 + round(6.2 * len(label)))
        return st.column_config.NumberColumn(help=text, width=width)

    columns: list[object] = [st.column_config.TextColumn(pinned=ranges, width=128)]
    if findings.verdicts is not None:
        columns.append(st.column_config.TextColumn(width=76))
    columns.append(rank_column("Consensus", "Each family of methods counts once."))
    for method in findings.methods:
        text = f"**{method.label}.** {method.measures}\n\n**Blind to:** {method.blind_to}"
        columns.append(rank_column(method.short_label, text))
    return dict(enumerate(columns, start=1))


def _legend(findings: Findings, shown: int, matching: int) -> str:
    parts = ["1 is the most important. Click a heading to sort."]
    if findings.above_noise is not None:
        parts.append("✓ marks a column that reliably beats its decoys.")
    if len(findings.counted) < len(findings.methods):
        parts.append("Grey methods are left out of the consensus.")
    if shown < matching:
        parts.append(f"Showing the {shown} of {matching:,} columns that any method ranks highest.")
    return " ".join(parts)
