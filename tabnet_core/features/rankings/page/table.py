"""The table of ranks: columns down, methods across."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from pandas.io.formats.style import Styler

from tabnet_core.display.labels import shorten
from tabnet_core.display.page.text import safe
from tabnet_core.display.theme import BLUE, GREY, faded
from tabnet_core.features.rankings.charts.common import VERDICT_COLOURS, VERDICT_LABELS
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.sentences import model_scores

_MOST_ROWS, _VISIBLE_ROWS, _ROW_HEIGHT = 300, 16, 30
_NARROW_NAMES, _WIDE_NAMES = 132, 230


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
    best_place = findings.all_ranks.loc[matching].rank(method="first").min(axis=1)
    names = list(best_place.index[best_place.rank(method="first") <= _MOST_ROWS])
    st.dataframe(
        _styled(findings, names, ranges),
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=72 + _ROW_HEIGHT * min(len(names), _VISIBLE_ROWS),
        column_config=_column_config(findings, names, ranges),
    )
    st.caption(f"{_legend(findings, len(names), len(matching))}  \n{safe(model_scores(findings))}")


def _styled(findings: Findings, names: list[str], ranges: bool) -> Styler:
    values: dict[tuple[str, str], Any] = {("", "Column"): names}
    styles = {("", "Column"): [""] * len(names)}
    formats: dict[tuple[str, str], Any] = {("", "Column"): lambda name: shorten(name, 30)}
    if findings.verdicts is not None:
        values["", "Verdict"] = [VERDICT_LABELS[v] for v in findings.verdicts[names]]
        styles["", "Verdict"] = [f"color: {VERDICT_COLOURS[v]}" for v in findings.verdicts[names]]
    heads = {method.key: (method.family, method.short_label) for method in findings.methods}
    for key, head in ({CONSENSUS: ("", "Consensus")} | heads).items():
        # The tiny addition sorts ties in consensus order, and gives each cell a text of its own.
        values[head] = findings.all_ranks.loc[names, key].to_numpy() + 1e-9 * np.arange(len(names))
        formats[head] = dict(
            zip(values[head], _texts(findings, key, names, ranges), strict=True)
        ).get
        styles[head] = _styles(findings, key, names)
    return (
        pd.DataFrame(values).style.apply(lambda _: pd.DataFrame(styles), axis=None).format(formats)
    )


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


def _column_config(findings: Findings, names: list[str], ranges: bool) -> dict[Any, Any]:
    def rank_column(label: str, text: str) -> object:
        width = max(100 if ranges else 52, 20 + round(6.2 * len(label)))
        return st.column_config.NumberColumn(help=text, width=width)

    # All ten methods fit beside short names at 1280 px. Otherwise the names stay while they scroll.
    width = int(np.clip(20 + 7 * max(map(len, names)), _NARROW_NAMES, _WIDE_NAMES))
    pinned = ranges or width > _NARROW_NAMES
    columns: list[object] = [st.column_config.TextColumn(pinned=pinned, width=width)]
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
