import re

from playwright.sync_api import expect

from tabnet_core.evaluation.comparison.differences import disagreements


def test_the_verdict_follows_the_metric_and_survives_a_refresh(tab, finished_run):
    page = tab.open("comparison", run=finished_run.id)
    assert set(tab.chart("overview")) == {"scatter", "bar"}
    page.get_by_text("Log loss", exact=True).first.click()
    verdict = page.get_by_role("heading", level=4).first
    expect(verdict).to_contain_text("on log loss by")
    page.reload()
    expect(verdict).to_contain_text("on log loss by")


def test_every_section_draws(tab, finished_run):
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


def test_a_disputed_row_opens_on_one_row(tab, finished_run):
    page = tab.open("comparison", run=finished_run.id, section="Where they differ")
    table = page.locator(".st-key-disagreements .dvn-scroller")
    table.scroll_into_view_if_needed()
    outputs = finished_run.job("comparison").read("outputs")
    row = disagreements(finished_run.problem(), outputs)["row"][0]
    first_link = {"x": 14, "y": 52}  # The table is a canvas.
    with page.expect_popup() as opened:
        table.hover(position=first_link)
        table.click(position=first_link, delay=100)
    expect(opened.value).to_have_url(re.compile(rf"/one-row\?run={finished_run.id}&row={row}\b"))
