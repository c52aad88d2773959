"""The lessons in order, and moving between them. The open one is `?lesson=` in the address."""

from dataclasses import dataclass
from importlib import import_module

import streamlit as st

from tabnet_core.display.page.address import keep
from tabnet_core.display.page.text import show_note
from tabnet_core.features.learn.page.frame import use_large_type


@dataclass(frozen=True)
class Lesson:
    module: str  # in this folder, with a function `show`; imported on use, as some need torch
    tab: str
    title: str


# By address. Teachers link to these, so they never change.
LESSONS = {
    "tree": Lesson("tree", "Tree", "A decision tree as a network"),
    "sparsemax": Lesson("selection", "Sparsemax", "Softmax, entmax and sparsemax"),
    "prior": Lesson("prior", "Prior", "The prior and γ: why later steps look elsewhere"),
    "transformer": Lesson("layers", "Transformer", "Inside the feature transformer"),
    "training": Lesson("forming", "Training", "Masks forming, epoch by epoch"),
    "pretraining": Lesson("filling", "Pretraining", "Pretraining: filling in hidden cells"),
    "methods": Lesson("rivals", "Other methods", "SAN, mutual information and ReliefF"),
}
_ORDER = list(LESSONS)


def show_lessons() -> None:
    use_large_type()
    asked = st.query_params.get("lesson", _ORDER[0])
    chosen = asked if asked in LESSONS else _ORDER[0]
    _show_tabs(chosen)
    if asked != chosen:
        show_note("The address names no lesson, so this is the first. Pick another above.")
    st.header(LESSONS[chosen].title, anchor=False)
    # A key for each lesson, so that nothing of the last one lingers while this one loads.
    with st.container(key=f"lesson-{chosen}"):
        with st.spinner("Loading the lesson…"):
            module = import_module(f"{__package__}.{LESSONS[chosen].module}")
        module.show()
    _show_neighbours(_ORDER.index(chosen))


def _open(address: str) -> None:
    keep(lesson=address)


def _show_tabs(chosen: str) -> None:
    st.session_state["lesson_tabs"] = chosen
    st.segmented_control(
        "Lesson",
        _ORDER,
        format_func=lambda address: f"{_ORDER.index(address) + 1} · {LESSONS[address].tab}",
        required=True,
        key="lesson_tabs",
        on_change=lambda: _open(st.session_state["lesson_tabs"]),
        label_visibility="collapsed",
        width="stretch",
    )


def _show_neighbours(position: int) -> None:
    with st.container(horizontal=True):
        if position:
            st.button(
                "Back", icon=":material/arrow_back:", on_click=_open, args=[_ORDER[position - 1]]
            )
        st.space("stretch")
        for following in _ORDER[position + 1 : position + 2]:
            st.button(
                f"Next: {LESSONS[following].title}",
                type="primary",
                icon=":material/arrow_forward:",
                icon_position="right",
                on_click=_open,
                args=[following],
            )
