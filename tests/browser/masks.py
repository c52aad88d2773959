"""Working the controls of Masks and One row, for the browser tests and benchmarks."""


def widget(page, key):
    """Keys may go on with a run's id or a row's number."""
    return page.locator(f'[class*="st-key-{key}"]').first


def choose(page, key, option):
    box = widget(page, key).get_by_role("combobox")
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def enter(page, key, value):
    box = widget(page, key).locator("input")
    box.fill(str(value))
    box.press("Enter")


def open_section(page, title):
    page.get_by_role("tab", name=title).click()
