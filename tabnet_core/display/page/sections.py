"""Tabs below a page's answer, each with an answer of its own."""

from collections.abc import Callable, Mapping

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.text import safe


def show_tabs(name: str, sections: Mapping[str, Callable[[], None]]) -> None:
    """Tabs that live in the address. Only the open one is computed."""
    tabs = st.tabs(list(sections), **kept(name, sections))
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                show()


def show_answer(sentence: str) -> None:
    st.markdown(f"**{safe(sentence)}**")
