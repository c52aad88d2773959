import shutil

import pytest

from tabnet_core.data.target import Threshold
from tabnet_core.display.views import DoesNotApply, Subject
from tabnet_core.features.comparison import comparison_of, cross_validate, views
from tabnet_core.runs.execute import run_here
from tests.dashboard import Dashboard


@pytest.fixture
def open_section(tmp_path, monkeypatch):
    dashboard = Dashboard(tmp_path, monkeypatch)
    return lambda run, section, **view: dashboard.open(
        "comparison", run=run.id, section=section, **view
    )


def test_the_report_and_the_notebook_follow_the_metric_chosen_on_the_page(own_run, open_section):
    page = open_section(own_run, "Scores and costs").app
    page.button_group(key="metric").set_value("Log loss").run()
    assert "log loss" in views.overview(Subject(own_run)).sentence
    assert comparison_of(Subject(own_run)).metric == "log_loss"


def test_a_search_shows_under_any_metric_and_admits_that_it_tuned_nothing(own_run, open_section):
    run_here(own_run, [own_run.job("tuning", seconds=1e-6, metric="log_loss")])
    text = open_section(own_run, "Tuning", metric="Accuracy").text
    assert "judged by log loss" in text
    assert "Neither model was tuned" in text


def test_every_plot_draws_or_says_why_not(finished_run):
    refused = set()
    for view in views.VIEWS:
        try:
            if view.plot and view.is_ready(finished_run):
                assert view(Subject(finished_run)).figure().data
        except DoesNotApply:
            refused.add(view.plot)
    assert refused == {"comparison_predictions", "comparison_residuals", "tuning"}


def test_the_slider_and_the_confusion_follow_the_stored_threshold(own_run, open_section):
    own_run.choose(Threshold(2, 1e-6))
    page = open_section(own_run, "Predictions").app
    assert (page.selectbox(key="class").value, page.slider(key="threshold").value) == (
        "Gentoo",
        1e-6,
    )
    outputs = own_run.job("comparison").result.outputs["tabnet"]
    counts = views.confusion(Subject(own_run)).figure().data[0].customdata
    assert counts[:, 2].sum() == (outputs[:, 2] >= 1e-6).sum() > (outputs.argmax(1) == 2).sum()


def test_the_command_line_gives_added_models(saved_run):
    shutil.rmtree(saved_run.requested_jobs(cross_validate)[0].folder)
    board, metric = views.standing(Subject(saved_run))
    added = board.scores[metric.key]["san"].estimate
    assert f"SAN {added:.3f}" in views.notes(Subject(saved_run)).sentence
