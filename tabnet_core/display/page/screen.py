"""Whether the page is on a phone. Streamlit does not say, and a chart cannot rearrange itself."""

import streamlit as st

# The width under which Streamlit stacks its own columns.
_SCRIPT = """
export default function ({ data, setStateValue }) {
  const narrow = matchMedia("(max-width: 640px)");
  const tell = () => narrow.matches !== data && setStateValue("narrow", narrow.matches);
  narrow.addEventListener("change", tell);
  tell();
  return () => narrow.removeEventListener("change", tell);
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
