"""The Data page in a browser: uploads, remedies and overrides, and that nothing is lost."""

import io
import json

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.controls import choose
from tests.browser.driving import wait_until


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
    shows(tab, "rows have a blank or infinite target")

    tab.go_to("Train")
    tab.go_to("Data")
    shows(tab, "rows have a blank or infinite target")
    tab.page.reload()
    shows(tab, "rows have a blank or infinite target")
    shows(tab, "became blanks")


def test_a_refused_file_gets_a_message_and_a_wrong_override_can_be_undone(tab):
    tab.open()
    upload(tab, b"\x89PNG\r\n\x1a\n" + bytes(64))
    shows(tab, "image/png")
    upload(tab, "größe,y\n1,é\n2,b\n".encode("cp1252"))
    shows(tab, "encoding: windows-1252")
    tab.page.get_by_text("Change how the file is read").click()
    choose(tab.page, "option-encoding", "utf-8")
    shows(tab, "is not valid utf-8")
    tab.press("Undo all my changes")
    shows(tab, "encoding: windows-1252")


def visits_workbook():
    rng = np.random.default_rng(0)
    visits = pd.DataFrame(
        {
            "dose": rng.normal(size=120).round(2),
            "ward": rng.integers(1, 5, 120),
            "patient": [f"p{row // 4}" for row in range(120)],
            "cured": rng.choice(["yes", "no"], 120),
        }
    )
    with pd.ExcelWriter(content := io.BytesIO()) as workbook:
        visits[:50].to_excel(workbook, sheet_name="pilot", index=False)
        visits.to_excel(workbook, sheet_name="visits", index=False)
    return content.getvalue()


def work_cell(grid, row, column, key):
    """From the row's name, by keyboard: the cells are drawn on a canvas, at changing widths."""
    grid.click(position={"x": 110, "y": 50 + 33 * row})
    for at, press in ((1, "ArrowLeft" if column == 0 else "ArrowRight"), (column, key)):
        expect(grid.get_by_test_id(f"glide-cell-{at}-{row}")).to_have_attribute(
            "aria-selected", "true"
        )
        grid.page.keyboard.press(press)


def test_the_sheet_the_columns_and_the_split_reach_the_run(tab, shared_store):
    page = tab.open()
    upload(tab, visits_workbook(), "visits.xlsx")
    shows(tab, "50 rows")
    choose(page, "sheet", "visits")
    shows(tab, "120 rows")
    choose(page, "split", "By group")
    choose(page, "split_column", "patient")
    shows(tab, "'patient'")

    grid = page.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    work_cell(grid, row=0, column=0, key="Space")
    expect(grid.get_by_text("Ignored: your choice")).to_be_attached()
    tab.settle()
    work_cell(grid, row=1, column=2, key="Enter")
    page.get_by_role("option", name="Category").click()
    # The grid shows an edit at once, and sends it a moment later.
    saved = shared_store.home / "drafts" / tab.parameter("table") / "draft.json"
    wait_until(lambda: "ward" in json.loads(saved.read_text())["choices"]["options"]["types"])
    tab.settle()

    tab.press("Analyse")
    page.get_by_role("heading", name="Train", level=1).wait_for()
    tab.settle()
    run = shared_store.open(tab.run_id)
    problem, patients = run.problem(), run.table()["patient"]
    shared_store.delete(run.id)
    assert (problem.names, len(problem.y)) == (["ward"], 120)
    assert problem.encoder.is_category.all()
    assert not set(patients[problem.split.train]) & set(patients[problem.split.test])
