from playwright.sync_api import expect

from tests.browser.controls import widget


def test_the_verdict_follows_the_metric_and_survives_a_refresh(tab, finished_run):
    page = tab.open("comparison", run=finished_run.id)
    assert set(tab.chart("overview")) == {"scatter", "bar"}
    page.get_by_text("Log loss", exact=True).first.click()
    verdict = page.get_by_role("heading", level=4).first
    expect(verdict).to_contain_text("on log loss by")
    page.reload()
    expect(verdict).to_contain_text("on log loss by")


def test_every_section_draws_and_a_disagreement_opens_on_one_row(tab, finished_run):
    page = tab.open("comparison", run=finished_run.id)
    sections = {
        "Scores and costs": ["difference", "score_against_time", "validation"],
        "Predictions": ["roc", "pr", "calibration", "confusion"],
        "Where they differ": ["slices", "importances"],
    }
    for title, charts in sections.items():
        page.get_by_role("tab", name=title).click()
        assert all(tab.chart(key) for key in charts)
        tab.settle()

    grid = page.get_by_role("tabpanel").get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    address = grid.get_by_test_id("glide-cell-0-0").text_content()
    with page.context.expect_page() as opened:
        grid.hover(position={"x": 14, "y": 52})
        grid.click(position={"x": 15, "y": 52}, delay=50)
    row = widget(opened.value, "row_number").locator("input")
    expect(row).to_have_value(address.rpartition("=")[2])
