"""The shape of every lesson: a control beside its result, a picture, the idea, the maths.

The words come last, so that a projector of 1280 × 720 shows the control with its picture.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tabnet_core.display.page.elements import is_narrow, safe, show_chart
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.learn.stages import lesson_job
from tabnet_core.runs.job import Job
from tabnet_core.runs.store import Store


@dataclass(frozen=True)
class Scene:
    sentence: str
    figure: go.Figure
    chart_options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Lesson:
    # Draws the control. Its arguments are the finished job, if there is a stage, and `narrow`.
    scene: Callable[..., Scene]
    alt: str
    idea: str
    suggestion: str
    arithmetic: str
    stage: str | None = None  # trained by a worker on first use, and then read by everyone


def show_lesson(lesson: Lesson, address: str) -> None:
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


def pick(label: str, options: Sequence[str], first: int) -> int:
    """The position of the chosen option."""
    start = options[first]
    chosen = st.segmented_control(label, options, default=start, required=True, width="stretch")
    return options.index(chosen)
