"""What pages are made of: words, charts, tabs, and whole views.

Streamlit reads most strings as Markdown, so users' text goes through `safe`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.labels import file_name
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.downloads import offer
from tabnet_core.display.views import Answer, DoesNotApply, Subject, View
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


# The page's own width counts, not the window's: on a tablet the sidebar takes a third of that.
_SCRIPT = """
export default function ({ data, setStateValue }) {
  const page = document.querySelector('[data-testid="stMain"]');
  const watcher = new ResizeObserver(() => {
    const narrow = page.offsetWidth < 700;
    if (page.offsetWidth && narrow !== data) setStateValue("narrow", (data = narrow));
  });
  watcher.observe(page);
  return () => watcher.disconnect();
}
"""
_watcher = st.components.v2.component("screen", js=_SCRIPT)


def watch_screen() -> None:
    """Call once a page. On a phone, the first page then runs a second time."""

    def remember() -> None:
        st.session_state["is_narrow"] = bool(st.session_state["screen"]["narrow"])

    # Hidden, or it would take a gap of the page's layout.
    st.html("<style>.st-key-screen { display: none }</style>")
    _watcher(key="screen", data=is_narrow(), on_narrow_change=remember)


def is_narrow() -> bool:
    return st.session_state.get("is_narrow", False)


_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
    "toImageButtonOptions": {"format": "svg"},
}


def show_chart(figure: go.Figure, *, key: str, alt: str | None = None, **options: Any) -> Any:
    """Draw a figure in the viewer's theme; tests find it as `.st-key-<key>`.

    `alt` describes it for screen readers. `options` go to st.plotly_chart, such as on_select.
    """
    # Without a pointer to hover, the toolbar would always cover the chart's top.
    config = _CONFIG | {"displayModeBar": False if is_narrow() else "hover"}
    return st.plotly_chart(figure, key=key, alt=alt, config=config, **options)


def show_tabs(name: str, sections: Mapping[str, Callable[[], None]]) -> None:
    """Tabs that live in the address. Only the open one is computed."""
    tabs = st.tabs(list(sections), **kept(name, sections))
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                show()


def show_answer(sentence: str) -> None:
    st.markdown(f"**{safe(sentence)}**")


def show_view(
    view: View, subject: Subject, *, lead: bool = False, key: str = "", **options: Any
) -> Answer | None:
    """The whole of a view. With `lead`, its sentence is the page's headline.

    The chart's `key` is by default the name of the view's function.
    """
    try:
        answer = view(subject, **options)
    except DoesNotApply as reason:
        show_note(reason)
        return None
    key = key or view.function.__name__
    show_words(answer, lead=lead)
    show_figure(answer, key=key)
    show_table(answer, subject, key=key)
    return answer


def show_words(answer: Answer, *, lead: bool = False) -> None:
    if lead and answer.sentence:
        headline(answer.sentence, answer.basis)
    else:
        if answer.sentence:
            show_answer(answer.sentence)
        if answer.basis:
            st.caption(safe(answer.basis))
    if answer.points:
        st.markdown("\n".join(f"- {safe(point)}" for point in answer.points))
    for caution in answer.cautions:
        show_warning(caution)


def show_figure(answer: Answer, *, key: str, **options: Any) -> Any:
    """With its notes. Gives what `show_chart` does, such as a click."""
    shown = answer.figure and show_chart(answer.figure(), key=key, alt=answer.title, **options)
    if notes := " ".join(filter(None, answer.notes)):
        st.caption(safe(notes))
    return shown


def show_table(answer: Answer, subject: Subject, *, key: str) -> None:
    """With its download."""
    if answer.table:
        table = answer.table()
        st.dataframe(table, hide_index=table.index.name is None, placeholder="")
    if download := answer.download:
        name = file_name(subject.run, f"-{key.replace('_', '-')}.csv")
        offer("Download as CSV", name, lambda: csv_bytes(download()), key=f"download-{key}")
