"""Words on a page. Streamlit reads most strings as Markdown, so users' text goes through `safe`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from tabnet_core.errors import TabNetLensError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Even when escaped, addresses become links, `:name:` an icon and ` -> ` an arrow. These are the
# places where an invisible joiner stops that.
_REWRITTEN = re.compile(
    r"(?<=:)(?=[\w/+-]+[:/])|(?<=\w@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>]>?(?:\s|$))", re.IGNORECASE
)
_JOINER = "\u2060"


def safe(text: object) -> str:
    """Text that shows as it is in Markdown: labels, captions, alerts, help, radio options.

    Selectbox options, st.dataframe, st.text and st.code need no such care.
    """
    one_line = " ".join(str(text).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _REWRITTEN.sub(_JOINER, one_line))


def headline(sentence: str, detail: str = "") -> None:
    """The page's answer. Both arguments are plain text, and may hold the user's names."""
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"#### {safe(sentence)}", anchors=False)
        if detail:
            st.caption(safe(detail))


def show_error(error: object) -> None:
    st.error(safe(error), icon=":material/error:")


def show_warning(warning: object) -> None:
    st.warning(safe(warning), icon=":material/warning:")


def show_note(note: object) -> None:
    st.info(safe(note), icon=":material/info:")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show a refusal in place and carry on after the block."""
    try:
        yield
    except TabNetLensError as error:
        show_error(error)
