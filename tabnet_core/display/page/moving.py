"""Moving to another address, which only the browser does.

Each message from the browser names the address that it was sent from. If the server moved, as with
`st.switch_page`, a message already on its way would move it back, and the history's last entry
would be spoiled. So the server only notes the destination, and draws a link that follows itself.
"""

import threading
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from tabnet_core.display.page.address import as_query, enter, running_fragments
from tabnet_core.display.page.elements import is_narrow, watch_screen

# The browser runs a script once for each text that it has. The link is drawn a moment later.
_FOLLOW = """<script>/* {move} */ (function follow(tries) {{
    const link = document.querySelector(".st-key-destination a");
    if (link) link.click(); else if (tries) setTimeout(follow, 20, tries - 1);
}})(500)</script>"""
_TO_TOP = """<script>/* {place} */
document.querySelector('[data-testid="stMain"]').scrollTo(0, 0)</script>"""


@dataclass
class Tab:
    """What a tab has been asked to do, and has not yet done.

    A new message stops a script at its next use of Streamlit, `st.session_state` included, and
    starts another beside it. Work on this plain object, under its lock, is done whole and once.
    """

    page: str = ""
    run: str | None = None
    pressed: str | None = None  # the key of a button
    destination: tuple[str, dict[str, list[str]]] | None = None
    moves: int = 0
    uploads: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


def this_tab() -> Tab:
    return st.session_state.setdefault("tab_errands", Tab())


def keeping_press(key: str) -> dict[str, Any]:
    """The arguments of a button whose press holds until it is answered or the tab moves.

    Streamlit forgets a press at the next script, which a late edit or a finished stage may cause.
    """
    return {"key": key, "on_click": setattr, "args": (this_tab(), "pressed", key)}


def link_query(**query: object) -> dict[str, list[str]]:
    """A link's parameters, with the two that every page hands on: the run and the upload."""
    return as_query({name: st.query_params.get(name) for name in ("run", "table")} | query)


def go_to(page: str | None = None, **query: object) -> None:
    """Open pages/<page>.py, or this page, as a link would. The script carries on meanwhile."""
    tab = this_tab()
    tab.destination = page or tab.page, link_query(**query)
    set_off()


def set_off() -> None:
    """Follows the noting of a destination: only the whole script draws the link."""
    if running_fragments():
        st.rerun()


def heading_for(name: str) -> str | None:
    """A parameter of this page's address, as it will be once the browser has moved."""
    tab = this_tab()
    if tab.destination and tab.destination[0] == tab.page:
        return tab.destination[1].get(name, [""])[0] or None
    return st.query_params.get(name)


def arrive(page: str) -> None:
    """Comes first in every script."""
    tab = this_tab()
    enter(is_new_page=page != tab.page)
    run = st.query_params.get("run")
    has_moved = (page, run) != (tab.page, tab.run)
    if has_moved or (tab.destination and _is_here(page, *tab.destination)):
        tab.page, tab.run, tab.pressed, tab.destination = page, run, None, None
        tab.moves += 1


def _is_here(page: str, wanted_page: str, query: dict[str, list[str]]) -> bool:
    names = {"run", "table", *query}
    return page == wanted_page and all(
        st.query_params.get_all(n) == query.get(n, []) for n in names
    )


def leave() -> None:
    """Comes last in every script."""
    tab = this_tab()
    with st.container(key="backstage"):
        watch_screen()
        # Tells a test when the page has been laid out for a new size.
        st.html(f"<data value={'narrow' if is_narrow() else 'wide'}></data>")
        place = tab.page, tab.run, st.query_params.get("lesson")
        st.html(_TO_TOP.format(place=hash(place)), unsafe_allow_javascript=True)
        if tab.destination:
            page, query = tab.destination
            with st.container(key="destination"):
                st.page_link(f"pages/{page}.py", label="Continue", query_params=query)
            st.html(
                _FOLLOW.format(move=hash((tab.moves, str(tab.destination)))),
                unsafe_allow_javascript=True,
            )
