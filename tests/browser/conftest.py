"""A real server and a real Chromium. Every test in this folder is marked `browser`."""

import os
from pathlib import Path

import pytest

from tests.browser.driving import Server, Tab, find_chromium, launch_chromium


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if find_chromium() is None:
        reason = "No browser: put chromium or Chrome on PATH, or set TABNET_LENS_BROWSER to one."
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="session")
def server(browser, shared_store):
    """One dashboard for the whole session, on the home that holds `finished_run`."""
    with Server(shared_store.home) as running:
        yield running


@pytest.fixture
def open_tab(browser):
    """open_tab(server) is a new visitor. The test fails if a tab requests any other host."""
    tabs = []

    def open_one(server, **options):
        tabs.append(Tab(browser, server, **options))
        return tabs[-1]

    yield open_one
    for opened in tabs:
        opened.page.context.close()
    assert not [url for opened in tabs for url in opened.foreign_requests]


@pytest.fixture(scope="session")
def reused_tab(browser, server):
    return Tab(browser, server)


@pytest.fixture
def tab(reused_tab):
    """Each load is a new session, but Chromium keeps the compiled scripts, which halves its time.

    A test that changes the browser's settings takes `open_tab` instead.
    """
    reused_tab.foreign_requests.clear()
    yield reused_tab
    for opened in reused_tab.page.context.pages[1:]:
        opened.close()
    reused_tab.page.goto("about:blank")
    reused_tab.page.mouse.move(0, 0)
    assert not reused_tab.foreign_requests
