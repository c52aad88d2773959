"""Whether the page is on a phone. Streamlit does not say, and a chart cannot rearrange itself."""

import streamlit as st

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
