import pandas as pd
from playwright.sync_api import expect


def test_the_answer_comes_first_and_every_view_draws(tab, finished_run):
    page = tab.open("rankings", run=finished_run.id)
    expect(page.get_by_role("heading", level=4).first).to_contain_text("needed")
    assert tab.chart("rankings_needed")
    charts = {
        "Stability": ["stability"],
        "Raw scores": ["scores"],
        "Agreement": ["agreement", "slope", "fuji"],
        "Retraining": ["retraining"],
        "Direction": ["beeswarm", "dependence"],
        "SAN": ["san", "san_attention"],
    }
    for title, keys in charts.items():
        page.locator(".st-key-view").get_by_text(title, exact=True).click()
        assert all(tab.chart(f"rankings_{key}") for key in keys)
        tab.settle()
    page.locator(".st-key-view").get_by_text("Methods").click()
    expect(page.get_by_text("Blind to:")).to_have_count(10)


def test_the_table_is_searchable_and_the_downloads_work(tab, finished_run):
    page = tab.open("rankings", run=finished_run.id, view="Downloads")
    page.get_by_placeholder("Find a column").fill("BILL")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stDataFrame").locator("tbody tr")).to_have_count(2)

    def download(label):
        with page.expect_download() as started:
            tab.press(label)
        return pd.read_csv(started.value.path())

    ranks = download("Download scores and ranks")
    assert sorted(ranks["column"]) == sorted(finished_run.spec.columns)
    data = download("Download as CSV")
    assert list(data) == [*ranks["column"][ranks["verdict"] == "matters"], finished_run.spec.target]
    assert len(data) == finished_run.rows
    smallest = finished_run.job("needed").result.smallest
    data = download(f"Download these {len(smallest)} columns")
    assert list(data) == [*smallest, finished_run.spec.target]
