"""The top of the page: the three groups, the smallest set, and groups of the user's own."""

import numpy as np
import streamlit as st

from tabnet_core.display.page import visitor
from tabnet_core.display.page.elements import errors_as_messages, is_narrow, safe, show_chart
from tabnet_core.features.rankings.arguments import check_together
from tabnet_core.features.rankings.charts import MOST_BARS, needed_chart
from tabnet_core.features.rankings.needed import sentences
from tabnet_core.features.rankings.needed.groups import (
    CANNOT_TELL,
    COVERED,
    NO_SIGNAL,
    ColumnGroups,
)
from tabnet_core.features.rankings.page.downloads import offer_columns
from tabnet_core.features.rankings.stages import Together
from tabnet_core.runs.run import Run
from tabnet_core.words import in_words

_ROOM = 480  # in bytes, which count Chinese as the wide text that it is
_MOST_COVERED, _MOST_SILENT, _MOST_OPTIONS = 6, 8, 1_000
_DRIFTING = (
    "These drift as slowly as the target, and any two slow series seem related. A longer span of "
    "time could tell, or a table of the changes from one date to the next."
)


def show_groups(run: Run, groups: ColumnGroups) -> None:
    needs = groups.needs
    if not needs.too_few:
        left, right = st.columns([3, 2])
        with left.container(border=True, height="stretch", gap="xsmall"):
            _show_needed(groups)
        with right:
            _show_others(groups)
    if answer := sentences.smallest_answer(groups):
        st.markdown(f"**{safe(answer)}**", help=sentences.SMALLEST_NOTE)
    with st.container(horizontal=True):
        if 0 < len(needs.smallest) < len(run.spec.columns):
            offer_columns(run, needs.smallest, "smallest-set")
        with st.popover("Test columns as one", icon=":material/join:"):
            _edit_together(run, list(groups.group_of))


def _show_needed(groups: ColumnGroups) -> None:
    needed = groups.needs.needed
    _title("Needed", len(needed))
    if not needed:
        st.caption("Any one column can go without a loss that these rows could show.")
        return
    figure = needed_chart(groups.needs, is_narrow())
    show_chart(figure, key="rankings_needed", alt="The score lost without each needed column.")
    notes = list(filter(None, map(sentences.need_note, needed)))[:_MOST_COVERED]
    if rest := [sentences.label_of_need(need) for need in needed[MOST_BARS:]]:
        notes.append(f"Also needed: {in_words(rest)}.")
    if notes:
        st.caption("  \n".join(map(safe, notes)))


def _show_others(groups: ColumnGroups) -> None:
    if groups.has_floor:
        with st.container(border=True, height="stretch", gap="xsmall"):
            _show_covered(groups)
        _show_names("No sign of signal", groups.names(NO_SIGNAL))
    if undecided := groups.names(CANNOT_TELL):
        why = _DRIFTING if groups.has_floor else "The noise floor will tell which carry signal."
        _show_names("Cannot tell" if groups.has_floor else "Not shown to be needed", undecided, why)


def _show_covered(groups: ColumnGroups) -> None:
    covered = groups.names(COVERED)
    _title("Informative, but covered by others", len(covered))
    lines = [
        f"{safe(in_words([name]))} :gray[· {safe(sentences.note_on(groups, name))}]"
        for name in covered[:_MOST_COVERED]
    ]
    # Long names would push the rest of the page down.
    ends = np.cumsum([len(line.encode()) for line in lines])
    lines = lines[: max(2, int((ends < _ROOM).sum()))]
    if more := len(covered) - len(lines):
        lines.append(f":gray[and {more:,} more, under Groups below]")
    st.markdown("  \n".join(lines) or ":gray[None]")


def _show_names(title: str, names: list[str], note: str = "") -> None:
    with st.container(border=True, height="stretch" if note else "content", gap="xsmall"):
        _title(title, len(names))
        st.markdown(safe(in_words(names, _MOST_SILENT)) or ":gray[None]")
        if note:
            st.caption(note)


def _title(text: str, count: int) -> None:
    st.markdown(f"**{text}** :gray[· {count:,}]")


def _edit_together(run: Run, names: list[str]) -> None:
    chosen = run.choice(Together) or Together({})
    st.caption("Columns that mean one thing together, such as latitude and longitude.")
    for name, columns in chosen.groups.items():
        others = {key: value for key, value in chosen.groups.items() if key != name}
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{safe(name)}**: {safe(in_words(columns))}", width="stretch")
            st.button(
                "Remove",
                key=f"together_remove_{name}",
                on_click=run.choose,
                args=(Together(others),),
                **visitor.owner_only(run),
            )
    taken = {column for columns in chosen.groups.values() for column in columns}
    with st.form("together", clear_on_submit=True, border=False):
        free = [column for column in names[:_MOST_OPTIONS] if column not in taken]
        columns = st.multiselect("Columns", free, key="together_columns")
        name = st.text_input("Name", key="together_name", max_chars=40, placeholder="Optional")
        pressed = st.form_submit_button("Test as one", **visitor.owner_only(run))
    if pressed and len(columns) < 2:
        st.caption("Choose at least two columns.")
    elif pressed:
        with errors_as_messages():
            name = name.strip() or in_words(columns, 2)
            groups = chosen.groups | {name: chosen.groups.get(name, []) + columns}
            run.choose(Together(check_together(groups, run.spec.columns)))
            st.rerun()
