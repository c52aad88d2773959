"""The saved run of format version 1, whose names are markup, draws everywhere and stays text."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tabnet_core.features import all_features
from tabnet_core.features.export.report import report_html
from tabnet_core.runs.archive import unpack_run
from tests.awkward import (
    IMAGE,
    MATHS,
    NAME,
    SAVED_RUN,
    SCRIPT,
    TARGET,
    awkward_table,
)
from tests.browser.controls import widget
from tests.browser.driving import CHARTS_DRAWN, LAYOUT_FAULTS, Tab, wait_until

# What the names would become if they were read as Markdown, HTML or Plotly's markup.
MARKUP = """() => [
    ...document.querySelectorAll('[src*="trap"], [href*="trap"], a[*|href*="trap"], del'),
    ...[...document.querySelectorAll('.katex annotation, i, tspan[style*="italic"]')]
        .filter(element => /^\\$?[a-dy]\\$?$/.test(element.textContent)),
].map(element => element.outerHTML).concat(window.hit ? ["a script ran"] : [])"""
# Hover labels are not in the page until they show, so their sources are read instead.
HOVER_MARKUP = """() => [...document.querySelectorAll('.js-plotly-plot')]
    .map(plot => JSON.stringify([plot.data, plot.layout]))
    .flatMap(text => text.match(/<(a href|i>[y$]|img|script).{20}/g) ?? [])
"""


@pytest.fixture(scope="module")
def awkward_run(shared_store):
    run = unpack_run(SAVED_RUN.read_bytes(), shared_store)
    yield run
    shared_store.delete(run.id)


@pytest.fixture(scope="module")
def touring_tab(browser, server, awkward_run):
    """One session for all pages, since following the menu costs half as much as loading one."""
    tab = Tab(browser, server, height=720)
    tab.open("learn", run=awkward_run.id)
    yield tab
    tab.page.context.close()
    assert not tab.foreign_requests


def watch(tab):
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))
    return requests


def check_plain(page):
    page.wait_for_function(CHARTS_DRAWN)
    assert page.evaluate(MARKUP) == []
    assert page.evaluate(HOVER_MARKUP) == []


@pytest.mark.parametrize("feature", all_features(), ids=lambda feature: feature.page)
def test_every_page_keeps_names_as_text_and_fits_a_projector_and_a_phone(
    touring_tab, awkward_run, feature
):
    tab, page = touring_tab, touring_tab.page
    requests = watch(tab)

    def check():
        faults = tab.layout_faults()
        if feature.page != "learn":  # Its italics are its own: it shows no run.
            check_plain(page)
        assert page.get_by_test_id("stAlertContentError").all_inner_texts() == []
        return faults

    tab.go_to(feature.title)
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    for part in ("menu", "run_picker"):
        expect(widget(page, part)).to_be_in_viewport(ratio=1)
    faults = check()
    with tab.on_a_phone():
        faults += check()
    for title in page.get_by_role("tab").all()[1:]:
        title.click()
        expect(title).to_have_attribute("aria-selected", "true")
        expect(page.get_by_role("tabpanel")).to_contain_text(" ", use_inner_text=True)
        faults += check()
    for pill in page.locator(".st-key-view").get_by_role("radio").all()[1:]:
        before = tab.parameter("view")
        pill.click()
        wait_until(lambda before=before: tab.parameter("view") != before)
        faults += check()
    assert faults == []
    assert tab.run_id == awkward_run.id
    assert not [url for url in requests if "trap" in url.partition("?")[0]]


def test_the_layout_check_sees_overprinting_and_sideways_scrolling(tab):
    label = '<text transform="translate({}, 20) rotate({})">a long label</text>'
    for angle, width, expected in ((45, 100, 0), (0, 100, 1), (45, 3000, 1)):
        chart = f"<svg>{label.format(10, angle)}{label.format(40, angle)}</svg>"
        wide = f'<p style="width: {width}px">.</p>'
        main = '<div data-testid="stMain" class="js-plotly-plot" style="overflow: auto">'
        tab.page.set_content(main + wide + chart)
        assert len(tab.page.evaluate(LAYOUT_FAULTS)) == expected


def test_the_report_draws_offline_and_requests_nothing(open_tab, server, awkward_run, tmp_path):
    tab, path = open_tab(server), tmp_path / "report.html"
    path.write_text(report_html(awkward_run, include_rows=True), encoding="utf-8")
    requests, complaints, page = watch(tab), [], tab.page
    page.on("pageerror", lambda error: complaints.append(str(error)))
    # A request that the report's own policy blocks shows here alone.
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.context.set_offline(True)
    page.goto(path.as_uri())
    expect(page.locator("h1")).to_have_text(NAME)
    assert page.locator(".chart:has(.main-svg)").count() == page.locator(".chart").count() > 15
    assert {SCRIPT, IMAGE, MATHS} <= set(page.locator("g[class$=tick] text").all_text_contents())
    expect(page.locator("td").get_by_text(TARGET, exact=True).first).to_be_visible()
    check_plain(page)
    masks = page.locator("section").filter(has=page.get_by_role("heading", name="Masks", level=2))
    masks.locator(".chart:has(.hm) .nsewdrag").first.hover(force=True)
    expect(page.locator(".hovertext").first).to_be_visible()
    assert (
        page.locator(".modebar-btn[data-title*=Cloud], .modebar-btn[data-title*=Share]").count()
        == 0
    )
    assert (requests, complaints) == ([path.as_uri()], [])


def test_import_then_predict_and_download_everything(tab, shared_store):
    picker = tab.open("export").locator(".st-key-import_run input[type=file]")
    picker.set_input_files({"name": "cut", "mimeType": "", "buffer": SAVED_RUN.read_bytes()[:-9]})
    expect(tab.page.get_by_text("cut short or altered")).to_be_visible()
    picker.set_input_files(SAVED_RUN)
    expect(tab.page.get_by_role("heading", name="Summary", level=1)).to_be_visible()
    page, run = tab.go_to("Export"), shared_store.open(tab.run_id)

    def download(label):
        with page.expect_download() as started:
            tab.press(label)
        return started.value.path().read_bytes()

    assert b"no rows of the table" in download("Download the report")
    assert download("Download the model") == run.model_path("tabnet").read_bytes()
    assert b"TabNetPretrainer" in download("Download the script")
    assert download("Download its table").startswith(b"PAR1")
    assert download("Download the run").startswith(b"PK")

    rows = awkward_table(5).drop(columns=MATHS).assign(**{IMAGE: NAME}).to_csv(index=False)
    upload = {"name": "new.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    page.locator(".st-key-new_rows input[type=file]").set_input_files(upload)
    expect(page.get_by_text(f"The file lacks '{MATHS}'")).to_be_visible()
    page.reload()
    page.get_by_text("Excel", exact=True).click()
    page.get_by_text("Treat missing columns as blank").click()
    expect(page.get_by_text("new levels count as blank")).to_be_visible()
    check_plain(tab.settle())
    sheet = openpyxl.load_workbook(io.BytesIO(download("Download predictions"))).active
    assert (sheet.max_row, sheet["H1"].value) == (6, "prediction")
    shared_store.delete(run.id)
