"""Working a page's controls, for the browser tests and benchmarks."""

from contextlib import suppress

from playwright.sync_api import TimeoutError as Timeout

from tests.browser.driving import wait_until


def widget(page, key):
    """Keys may go on with a run's id or a row's number."""
    return page.locator(f'[class*="st-key-{key}"]').first


def picture_of(page, key):
    """While a chart is redrawn, Streamlit may keep the old one beside it."""
    return page.locator(f'.st-key-{key}:not([data-retained], [data-stale="true"])')


def choose(page, key, option):
    box = widget(page, key).get_by_role("combobox")

    def attempt():
        box.click()
        box.fill(option)
        # The list closes when the page scrolls, as it does while an expander is opening.
        with suppress(Timeout):
            page.get_by_role("option", name=option, exact=True).click(timeout=3000)
            return True

    wait_until(attempt)


def enter(page, key, value):
    box = widget(page, key).locator("input")
    box.fill(str(value))
    box.press("Enter")


def open_section(page, title):
    page.get_by_role("tab", name=title).click()
