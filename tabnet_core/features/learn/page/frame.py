"""The shape of every lesson: a control beside its result, a picture, the idea, the maths.

The words come last, so that a projector of 1280 × 720 shows the control with its picture.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tabnet_core.display.page.text import safe

# Streamlit's type is too small for a projector, and the text in its charts too pale. The lesson's
# title takes the place of the page's.
_LARGE_TYPE = """<style>
.stMain .stElementContainer:has(h1) {
    position: absolute; left: 0; opacity: 0; pointer-events: none;
}
.stMain h2 { padding: 0 0 0.5rem; }
.st-key-lesson_intro p, .st-key-lesson_result p { font-size: 1.15rem; line-height: 1.45; }
.st-key-lesson_result p { font-weight: 600; }
.st-key-lesson_control [data-testid="stWidgetLabel"] p,
.st-key-lesson_control [data-testid="stSliderThumbValue"] p,
.st-key-lesson_tabs p { font-size: 1rem; }
[class*="st-key-picture_"] :is(.cartesianlayer, .annotation, .slider-container) text,
[class*="st-key-picture_"] text[class$="title"] {
    fill: currentColor !important; fill-opacity: 1 !important; opacity: 1 !important;
}
[class*="st-key-picture_"] .modebar-container { display: none; }
</style>"""


def use_large_type() -> None:
    st.html(_LARGE_TYPE)


@contextmanager
def control() -> Iterator[DeltaGenerator]:
    """Widgets made in the block go on the left of a card. Yields its right, for `conclude`."""
    card = st.container(border=True)
    left, right = card.columns([11, 9], gap="medium", vertical_alignment="center")
    with left.container(key="lesson_control"):
        yield right


def pick(label: str, options: Sequence[str], first: int, key: str) -> int:
    """The position of the chosen option."""
    return st.segmented_control(
        label,
        range(len(options)),
        default=first,
        required=True,
        format_func=options.__getitem__,
        key=key,
        width="stretch",
    )


def conclude(place: DeltaGenerator, sentence: str) -> None:
    place.container(key="lesson_result").markdown(safe(sentence))


def explain(idea: str, suggestion: str, arithmetic: str) -> None:
    st.container(key="lesson_intro").markdown(idea)
    st.markdown(f":material/touch_app: **Try it.** {suggestion}")
    st.expander("The arithmetic").markdown(arithmetic)
