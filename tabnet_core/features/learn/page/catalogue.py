"""The lessons in order, and moving between them. The open one is `?lesson=` in the address."""

from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.elements import errors_as_messages, show_note
from tabnet_core.features.learn.page.frame import show_lesson

# By address, which teachers link to: the module with its `LESSON`, its tab and its title.
_LESSONS = {
    "tree": ("tree", "1 · Tree", "A decision tree as a network"),
    "sparsemax": ("selection", "2 · Sparsemax", "Softmax, entmax and sparsemax"),
    "prior": ("prior", "3 · Prior", "The prior and γ: why later steps look elsewhere"),
    "transformer": ("layers", "4 · Transformer", "Inside the feature transformer"),
    "training": ("forming", "5 · Training", "Masks forming, epoch by epoch"),
    "pretraining": ("filling", "6 · Pretraining", "Pretraining: filling in hidden cells"),
    "methods": ("rivals", "7 · Other methods", "SAN, mutual information and ReliefF"),
}
_ORDER = list(_LESSONS)


def show_lessons() -> None:
    st.html(Path(__file__).with_name("style.css"))
    chosen = st.segmented_control(
        "Lesson",
        _ORDER,
        format_func=lambda address: _LESSONS[address][1],
        required=True,
        label_visibility="collapsed",
        width="stretch",
        **kept("lesson", _ORDER),
    )
    if st.query_params.get("lesson", chosen) != chosen:
        show_note("The address names no lesson, so this is the first. Pick another above.")
    module, _, title = _LESSONS[chosen]
    st.header(title, anchor=False)
    # A key for each lesson, so that nothing of the last one lingers while this one loads.
    with st.container(key=f"lesson-{chosen}"), errors_as_messages():
        with st.spinner("Loading the lesson…"):  # some import torch
            lesson = import_module(f"{__package__}.{module}").LESSON
        show_lesson(lesson, chosen)
    _show_neighbours(_ORDER.index(chosen))


def _show_neighbours(position: int) -> None:
    with st.container(horizontal=True):
        if position:
            back = partial(keep, lesson=_ORDER[position - 1])
            st.button("Back", icon=":material/arrow_back:", on_click=back)
        st.space("stretch")
        for following in _ORDER[position + 1 : position + 2]:
            st.button(
                f"Next: {_LESSONS[following][1]}",
                type="primary",
                icon=":material/arrow_forward:",
                icon_position="right",
                on_click=partial(keep, lesson=following),
            )
