import pandas as pd
from playwright.sync_api import expect


def test_the_methods_come_first_and_every_tab_draws(tab, finished_run):
    page = tab.open("rankings", run=finished_run.id)
    expect(page.get_by_role("heading", level=4).first).to_contain_text("methods put")
    assert tab.chart("importances") == ["bar"] * 6
    assert all(tab.chart(key) for key in ("needed", "agreement"))
    tab.settle().get_by_text("Any two methods").click()
    assert all(tab.chart(key) for key in ("rank_slopes", "fuji"))
    page.get_by_role("tab", name="Each method").click()
    assert all(tab.chart(key) for key in ("stability", "direction", "dependence"))
    page.get_by_role("tab", name="Retraining").click()
    expect(page.get_by_text("A good ranking lets")).to_be_visible()
    tab.settle()


def test_the_downloads_hold_the_page(tab, finished_run):
    page = tab.open("rankings", run=finished_run.id, view="For a paper")
    expect(page.get_by_text("We ranked 7 columns")).to_be_visible()

    def download(label):
        with page.expect_download() as started:
            tab.press(label)
        return pd.read_csv(started.value.path())

    ranks, target = download("Download scores, ranks and verdicts"), finished_run.spec.target
    assert sorted(ranks["column"]) == sorted(finished_run.spec.columns)
    data = download("Download as CSV")
    assert list(data) == [*ranks["column"][: len(data.columns) - 1], target]
    assert len(data) == finished_run.rows
    smallest = finished_run.job("needed").result.smallest
    assert list(download(f"Download these {len(smallest)} columns")) == [*smallest, target]
