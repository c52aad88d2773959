"""The Learn page. Each lesson is a control beside its result, a picture, the idea, the maths.

The words come last, so that a projector of 1280 × 720 shows the control with its picture.
"""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.elements import (
    errors_as_messages,
    is_narrow,
    safe,
    show_chart,
    show_note,
)
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.learn.compute import lesson_job
from tabnet_core.runs.job import Job
from tabnet_core.runs.store import Store

# By address, which teachers link to: its name in `lessons`, its tab and its title.
_LESSONS = {
    "tree": ("TREE", "1 · Tree", "A decision tree as a network"),
    "sparsemax": ("SELECTION", "2 · Sparsemax", "Softmax, entmax and sparsemax"),
    "prior": ("PRIOR", "3 · Prior", "The prior and γ: why later steps look elsewhere"),
    "transformer": ("LAYERS", "4 · Transformer", "Inside the feature transformer"),
    "training": ("FORMING", "5 · Training", "Masks forming, epoch by epoch"),
    "pretraining": ("FILLING", "6 · Pretraining", "Pretraining: filling in hidden cells"),
    "methods": ("RIVALS", "7 · Other methods", "SAN, mutual information and ReliefF"),
    "paths": ("PATHS", "8 · Paths", "A decision tree beside TabNet's steps"),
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
        **kept("lesson", _ORDER, resets=_controls()),
    )
    if st.query_params.get("lesson", chosen) != chosen:
        show_note("The address names no lesson, so this is the first. Pick another above.")
    name, _, title = _LESSONS[chosen]
    st.header(title, anchor=False)
    # A key for each lesson, so that nothing of the last one lingers while this one loads.
    with st.container(key=f"lesson-{chosen}"), errors_as_messages():
        with st.spinner("Loading the lesson…"):
            from tabnet_core.features.learn.page import lessons  # imports torch
        _show_lesson(getattr(lessons, name), chosen)
    _show_neighbours(_ORDER.index(chosen))


def _show_neighbours(position: int) -> None:
    with st.container(horizontal=True):
        if position:
            back = partial(_open, _ORDER[position - 1])
            st.button("Back", icon=":material/arrow_back:", on_click=back)
        st.space("stretch")
        for following in _ORDER[position + 1 : position + 2]:
            st.button(
                f"Next: {_LESSONS[following][1]}",
                type="primary",
                icon=":material/arrow_forward:",
                icon_position="right",
                on_click=partial(_open, following),
            )


def _controls() -> list[str]:
    """The open lesson's part of the address."""
    return [name for name in st.query_params if name not in ("lesson", "run", "table")]


def _open(lesson: str) -> None:
    keep(lesson=lesson, **dict.fromkeys(_controls()))


def _show_lesson(lesson: Any, address: str) -> None:
    jobs = [_job(str(Store().home), lesson.stage)] if lesson.stage else []
    if jobs and not wait_for(jobs[0]):
        if jobs[0].status.active:
            st.caption("This happens once. The result is kept for everyone who opens the lesson.")
        return
    card = st.container(border=True)
    left, right = card.columns([11, 9], gap="medium", vertical_alignment="center")
    with left.container(key="lesson_control"):
        scene = lesson.scene(*jobs, is_narrow())
    right.container(key="lesson_result").markdown(safe(scene.sentence))
    with st.container(key=f"picture_{address}"):
        show_chart(scene.figure, alt=lesson.alt, **{"key": address, **scene.chart_options})
    st.container(key="lesson_intro").markdown(lesson.idea)
    st.markdown(f":material/touch_app: **Try it.** {lesson.suggestion}")
    st.expander("The arithmetic").markdown(lesson.arithmetic)


@st.cache_resource(show_spinner=False, validate=lambda job: job.run.folder.exists())
def _job(home: str, stage: str) -> Job:
    return lesson_job(Store(), stage)
