"""The table of ranks: columns down, methods across."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from pandas.io.formats.style import Styler

from tabnet_core.display.labels import shorten
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.display.page.text import safe
from tabnet_core.display.theme import BLUE, GREY, faded
from tabnet_core.features.rankings.charts.common import VERDICT_COLOURS, VERDICT_LABELS
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.method import Method
from tabnet_core.features.rankings.sentences import model_scores
from tabnet_core.features.rankings.tables import rank_texts

_MOST_ROWS, _VISIBLE_ROWS, _ROW_HEIGHT = 300, 16, 30
_WIDEST_NAMES, _ROOM = 230, 880  # in pixels; the second is the page's width in a window of 1280
_SIX, _ALL, _RANGES = "Main six", "All methods", "Ranges"
_ALONE = {"tabnet": "TabNet", "san": "SAN"}  # headings that otherwise lean on their family's


@st.fragment
def show_table(findings: Findings) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            "Find a column",
            placeholder="Find a column",
            icon=":material/search:",
            label_visibility="collapsed",
            width=260,
            **kept("find", default=""),
        )
        views = [_SIX, _ALL, _RANGES][: 3 if findings.finished_repeats else 2]
        view = st.segmented_control(
            "Show", views, required=True, label_visibility="collapsed", **kept("ranks", views)
        )
    methods = [m for m in findings.methods if m.is_leading or view == _ALL]
    matching = [name for name in findings.order() if search.casefold().strip() in name.casefold()]
    if not matching:
        st.caption(f"No column's name contains “{safe(search)}”.")
        return
    # Keep the top of every method, so that sorting by any of them is right.
    best_place = findings.all_ranks.loc[matching].rank(method="first").min(axis=1)
    names = list(best_place.index[best_place.rank(method="first") <= _MOST_ROWS])
    st.dataframe(
        _styled(findings, methods, names, view),
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=(72 if view == _ALL else 37) + _ROW_HEIGHT * min(len(names), _VISIBLE_ROWS),
        column_config=_column_config(findings, methods, names, view),
    )
    st.caption(f"{_legend(findings, len(names), len(matching))}  \n{safe(model_scores(findings))}")


def _styled(findings: Findings, methods: list[Method], names: list[str], view: str) -> Styler:
    values: dict[Any, Any] = {("", "Column"): names}
    styles: dict[Any, Any] = {("", "Column"): [""] * len(names)}
    formats: dict[Any, Any] = {
        ("", "Column"): lambda name: shorten(
            name, {_SIX: 30, _ALL: 18, _RANGES: 22}[_ALL if is_narrow() else view]
        )
    }
    if findings.verdicts is not None:
        values["", "Verdict"] = [VERDICT_LABELS[v] for v in findings.verdicts[names]]
        styles["", "Verdict"] = [f"color: {VERDICT_COLOURS[v]}" for v in findings.verdicts[names]]
    texts = rank_texts(findings, names, ranges=view == _RANGES)
    heads = {method.key: (method.family, _head(method, view)) for method in methods}
    for key, head in ({CONSENSUS: ("", "Consensus")} | heads).items():
        # The tiny addition sorts ties in consensus order, and gives each cell a text of its own.
        values[head] = findings.all_ranks.loc[names, key].to_numpy() + 1e-9 * np.arange(len(names))
        formats[head] = dict(zip(values[head], texts[key], strict=True)).get
        styles[head] = _styles(findings, key, names)
    if view != _ALL:  # one method a family needs no second line of headings
        values, styles, formats = (
            {head: entry for (_, head), entry in part.items()} for part in (values, styles, formats)
        )
    return (
        pd.DataFrame(values).style.apply(lambda _: pd.DataFrame(styles), axis=None).format(formats)
    )


def _head(method: Method, view: str) -> str:
    return method.short_label if view == _ALL else _ALONE.get(method.key, method.short_label)


def _styles(findings: Findings, key: str, names: list[str]) -> list[str]:
    """Darker for a better rank, on a log scale. A score of nothing has no colour, even in a tie."""
    strength = 1 - np.log(findings.all_ranks.loc[names, key]) / np.log(len(findings.ranks) + 1)
    if key != CONSENSUS:
        strength *= findings.scores.loc[names, key] > 0
    colour = BLUE if key in (CONSENSUS, *findings.counted) else GREY
    return [f"background-color: {faded(colour, round(0.62 * value, 2))}" for value in strength]


def _column_config(
    findings: Findings, methods: list[Method], names: list[str], view: str
) -> dict[Any, Any]:
    helps = {"Consensus": "Each family of methods counts once."} | {
        _head(m, view): f"**{m.label}.** {m.measures}\n\n**Blind to:** {m.blind_to}"
        for m in methods
    }
    least = {_SIX: 76, _ALL: 50, _RANGES: 88}[view]
    widths = [max(least, 18 + round(6 * len(head))) for head in helps]
    ranks = [
        st.column_config.NumberColumn(help=text, width=width)
        for text, width in zip(helps.values(), widths, strict=True)
    ]
    verdict = [] if findings.verdicts is None else [st.column_config.TextColumn(width=76)]
    # Names take what is left, so that nothing scrolls sideways.
    left = _ROOM - sum(widths) - 76 * len(verdict)
    width = int(
        np.clip(20 + 7 * max(len(name.encode()) for name in names), 100, min(left, _WIDEST_NAMES))
    )
    width = min(width, 132) if is_narrow() else width
    return dict(
        enumerate(
            [st.column_config.TextColumn(width=width, pinned=is_narrow()), *verdict, *ranks],
            start=1,
        )
    )


def _legend(findings: Findings, shown: int, matching: int) -> str:
    parts = ["1 is the most important. Click a heading to sort."]
    if findings.above_noise is not None:
        parts.append("✓ marks a column that reliably beats its decoys.")
    if len(findings.counted) < len(findings.methods):
        parts.append("Grey methods are left out of the consensus.")
    if "tabnet" in findings.scores and (unused := (findings.scores["tabnet"] == 0).sum()) > 1:
        parts.append(f"TabNet does not use {unused:,} columns, which share its last place.")
    if shown < matching:
        parts.append(f"Showing the {shown} of {matching:,} columns that any method ranks highest.")
    return " ".join(parts)
