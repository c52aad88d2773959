"""The dashboard. Start it with `python run.py` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from tabnet_core.display.page import current, shell, starting
from tabnet_core.display.page.text import errors_as_messages
from tabnet_core.display.page.visitor import VisitorCookie

# File under pages/, title, icon.
PAGES = (
    ("data", "Data", "table"),
    ("train", "Train", "model_training"),
    ("masks", "Masks", "grid_view"),
    ("one_row", "One row", "table_rows"),
    ("rankings", "Rankings", "leaderboard"),
    ("comparison", "TabNet vs XGBoost", "compare_arrows"),
    ("export", "Export", "download"),
    ("learn", "Learn", "school"),
)


def main() -> None:
    # Icons go on the menu alone: a page's own icon would be fetched from Google as the favicon.
    menu = [(_page(name, title), f":material/{icon}:") for name, title, icon in PAGES]
    page = st.navigation([page for page, _ in menu], position="hidden")
    st.set_page_config(
        f"{page.title} · TabNet Lens", shell.LOGO, layout="wide", initial_sidebar_state=230
    )
    starting.enter_page(page.title)
    workers = current.pool()
    if page.title == "Data":
        workers.expect_work()
    shell.show_sidebar(menu)
    st.title(page.title, anchor=False)
    with errors_as_messages():
        page.run()


def _page(name: str, title: str) -> st.Page:
    address = name.replace("_", "-")
    return st.Page(f"pages/{name}.py", title=title, url_path=address, default=name == "data")


# Without st.App, a deep link to a cold server would run the file in pages/ alone, skipping main.
app = st.App(main, middleware=[Middleware(VisitorCookie)], on_script_error=shell.show_refusal)
