"""The table of ranks: columns down, methods across."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.display.labels import shorten
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import is_narrow, safe
from tabnet_core.display.theme import BLUE, GREY, faded
from tabnet_core.features.rankings.charts.common import VERDICT_COLOURS
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.noise_floor import VERDICT_LABELS
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.sentences import model_scores, ranks_legend
from tabnet_core.features.rankings.tables import rank_texts

_MOST_ROWS, _VISIBLE_ROWS, _ROW_HEIGHT = 300, 16, 30
_SIX, _ALL, _RANGES = "Main six", "All methods", "Ranges"
# In pixels. Names take what the ranks leave of the page in a window of 1280.
_RANK_WIDTHS, _ROOM = {_SIX: 76, _ALL: 50, _RANGES: 88}, 880
_ALONE = {"tabnet": "TabNet", "san": "SAN"}  # headings that otherwise lean on their family's


class _Column(NamedTuple):
    head: tuple[str, str]  # the family, and the heading under it
    values: pd.Series  # by which it sorts
    text: Callable  # of a value
    styles: list[str]
    config: Any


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
    matching = [name for name in findings.order() if search.casefold().strip() in name.casefold()]
    if not matching:
        st.caption(f"No column's name contains “{safe(search)}”.")
        return
    # Keep the top of every method, so that sorting by any of them is right.
    best_place = findings.all_ranks.loc[matching].rank(method="first").min(axis=1)
    names = list(best_place.index[best_place.rank(method="first") <= _MOST_ROWS])
    _show_ranks(findings, names, view)
    notes = [ranks_legend(findings, view == _RANGES), "Click a heading to sort."]
    if len(findings.counted) < len(findings.methods):
        notes.append("Grey methods are left out of the consensus.")
    if len(names) < len(matching):
        notes.append(f"Showing the top {len(names)} of {len(matching):,}, by any method.")
    st.caption(f"{' '.join(notes)}  \n{safe(model_scores(findings))}")


def _show_ranks(findings: Findings, names: list[str], view: str) -> None:
    keys = [CONSENSUS, *(m.key for m in findings.methods if m.is_leading or view == _ALL)]
    texts = rank_texts(findings, keys if view == _RANGES else ()).loc[names]
    columns = [_rank_column(findings, key, texts[key], view) for key in keys]
    if findings.verdicts is not None:
        verdicts, config = findings.verdicts[names], st.column_config.Column(width=76)
        colours = list("color: " + verdicts.map(VERDICT_COLOURS))
        columns.insert(0, _Column(("", "Verdict"), verdicts, VERDICT_LABELS.get, colours, config))
    columns.insert(0, _name_column(names, _ROOM - sum(c.config["width"] for c in columns)))
    # One method a family needs no second line of headings.
    by_head = {column.head if view == _ALL else column.head[1]: column for column in columns}
    configs: dict = dict(enumerate((column.config for column in columns), start=1))
    styles = np.transpose([column.styles for column in columns])
    cells = pd.DataFrame({head: column.values for head, column in by_head.items()}).style
    st.dataframe(
        cells.apply(lambda _: styles, axis=None).format({h: c.text for h, c in by_head.items()}),
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=(72 if view == _ALL else 37) + _ROW_HEIGHT * min(len(names), _VISIBLE_ROWS),
        column_config=configs,
    )


def _name_column(names: list[str], room: int) -> _Column:
    longest = max(len(name.encode()) for name in names)  # bytes count Chinese as wide
    width = min(20 + 7 * max(longest, 12), room, 132 if is_narrow() else 230)
    config = st.column_config.Column(width=width, pinned=is_narrow())
    short = partial(shorten, width=(width - 14) // 7)
    return _Column(("", "Column"), pd.Series(names, names), short, [""] * len(names), config)


def _rank_column(findings: Findings, key: str, texts: pd.Series, view: str) -> _Column:
    # The tiny addition sorts ties in consensus order, and gives each cell a text of its own.
    ranks = findings.all_ranks.loc[texts.index, key] + 1e-9 * np.arange(len(texts))
    strength = 1 - np.log(ranks) / np.log(len(findings.ranks) + 1)
    family, head, meaning = "", "Consensus", "Each family of methods counts once."
    if method := all_methods().get(key):
        family = method.family
        head = method.short_label if view == _ALL else _ALONE.get(key, method.short_label)
        meaning = f"**{method.label}.** {method.measures}\n\n**Blind to:** {method.blind_to}"
        strength *= findings.scores.loc[texts.index, key] > 0  # even where it shares a good rank
    colour = BLUE if key in (CONSENSUS, *findings.counted) else GREY
    shades = [f"background-color: {faded(colour, round(0.62 * own, 2))}" for own in strength]
    config = st.column_config.Column(
        width=max(_RANK_WIDTHS[view], 18 + 6 * len(head)), help=meaning
    )
    return _Column((family, head), ranks, dict(zip(ranks, texts, strict=True)).get, shades, config)
