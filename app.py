"""The dashboard. Start it with `python run.py` or `streamlit run app.py`."""

from contextlib import suppress

import streamlit as st
from starlette.middleware import Middleware

from tabnet_core.display.page import current, moving, shell
from tabnet_core.display.page.downloads import keeping_downloads
from tabnet_core.display.page.elements import errors_as_messages
from tabnet_core.display.page.visitor import VisitorCookie
from tabnet_core.display.views import Feature
from tabnet_core.features import all_features


def main() -> None:
    # Icons go on the menu alone: a page's own icon would be fetched from Google as the favicon.
    menu = [(feature, _page(feature)) for feature in all_features()]
    page = st.navigation([page for _, page in menu], position="hidden")
    st.set_page_config(
        f"{page.title} · TabNet Lens", shell.LOGO, layout="wide", initial_sidebar_state=230
    )
    moving.arrive(next(feature.page for feature, entry in menu if entry.title == page.title))
    workers = current.pool()
    if page.title == "Data":
        workers.expect_work()
    shell.show_sidebar(menu)
    st.title(page.title, anchor=False)
    with suppress(current.NothingToShow), st.container(), errors_as_messages():
        page.run()
    moving.leave()


def _page(feature: Feature) -> st.Page:
    return st.Page(
        f"pages/{feature.page}.py",
        title=feature.title,
        url_path=feature.address,
        default=feature.page == "data",
    )


# Without st.App, a deep link to a cold server would run the file in pages/ alone, skipping main.
app = st.App(
    main,
    lifespan=keeping_downloads,
    middleware=[Middleware(VisitorCookie)],
    on_script_error=shell.show_refusal,
)
