from playwright.sync_api import expect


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
        "Scores and costs": ["gap", "score_against_time", "validation"],
        "Predictions": ["roc", "precision_recall", "calibration", "flagged", "importances"],
    }
    for title, charts in sections.items():
        page.get_by_role("tab", name=title).click()
        assert all(tab.chart(key) for key in charts)
        tab.settle()
