"""The Data page in a browser: uploads, remedies and overrides, and that nothing is lost."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.controls import choose


def upload(tab, content, name="table.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    tab.page.locator("input[type=file]").set_input_files(file)


def shows(tab, words):
    expect(tab.page.get_by_text(words).first).to_be_visible()
    tab.settle()


def messy_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(300), "dose": rng.normal(10, 1, 300).round(1).astype(object)})
    table.loc[5, "dose"] = "OK"
    table["![x](a.png) <b>"] = rng.choice(["left", "right", None], 300)
    table["size"] = rng.normal(size=300).round(3)
    return table.to_csv(index=False, sep=";").encode()


def test_an_upload_and_its_choices_survive_a_page_switch_and_a_refresh(tab):
    tab.open()
    upload(tab, messy_table())
    shows(tab, "300 rows and 4 columns")
    for words in ("separator: semicolon", "'OK' (line 7)", "'id' is ignored"):
        shows(tab, words)
    assert tab.chart("target_chart") == ["bar"]
    expect(tab.page.get_by_role("button", name="Analyse")).to_be_in_viewport()
    tab.press("Make those cells blank")
    shows(tab, "ready to analyse")
    choose(tab.page, "target", "![x](a.png) <b>")
    shows(tab, "have a blank target")

    tab.go_to("Train")
    tab.go_to("Data")
    shows(tab, "have a blank target")
    tab.page.reload()
    shows(tab, "have a blank target")
    shows(tab, "became blanks")


def test_a_refused_file_gets_a_message_and_a_wrong_override_can_be_undone(tab):
    tab.open()
    upload(tab, b"\x89PNG\r\n\x1a\n" + bytes(64))
    shows(tab, "is an image")
    upload(tab, "größe,y\n1,é\n2,b\n".encode("cp1252"))
    shows(tab, "encoding: windows-1252")
    tab.page.get_by_text("Change how the file is read").click()
    choose(tab.page, "option-encoding", "utf-8")
    shows(tab, "is not valid utf-8")
    tab.press("Undo all my changes")
    shows(tab, "encoding: windows-1252")


def test_unticking_a_column_reaches_the_run(tab, shared_store):
    tab.open()
    tab.press("Palmer penguins")
    shows(tab, "344 rows")
    grid = tab.page.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    grid.click(position={"x": 30, "y": 50})
    expect(grid.get_by_text("Ignored: your choice")).to_be_attached()
    tab.settle()
    tab.press("Analyse")
    tab.page.get_by_role("heading", name="Train", level=1).wait_for()
    tab.settle()
    run = shared_store.open(tab.run_id)
    inputs, columns = run.spec.columns, list(run.table())
    shared_store.delete(run.id)
    assert inputs == tuple(columns[1:-1])
