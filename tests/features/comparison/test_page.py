import shutil

import pytest

from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison import FEATURE, comparison_of, cross_validate, report
from tabnet_core.features.comparison.view import View
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here
from tests.dashboard import Dashboard


@pytest.fixture
def open_section(tmp_path, monkeypatch):
    dashboard = Dashboard(tmp_path, monkeypatch)
    return lambda run, section, **view: (
        dashboard.open("comparison", run=run.id, section=section, **view).app
    )


def test_the_report_and_the_notebook_follow_the_metric_chosen_on_the_page(own_run, open_section):
    page = open_section(own_run, "Scores and costs")
    page.button_group(key="metric").set_value("Log loss").run()
    assert "log loss" in report.describe(Subject(own_run, include_rows=False)).answer
    assert comparison_of(Subject(own_run, include_rows=False)).metric == "log_loss"


def test_a_search_shows_under_any_metric_and_admits_that_it_tuned_nothing(own_run, open_section):
    run_here(own_run, [own_run.job("tuning", seconds=1e-6, metric="log_loss")])
    page = open_section(own_run, "Tuning", metric="Accuracy")
    assert any("judged by log loss" in note.value for note in page.info)
    blocks = report.describe(Subject(own_run, include_rows=False)).blocks
    assert any("Neither model was tuned" in getattr(block, "text", "") for block in blocks)


def test_every_plot_draws_or_says_why_not(finished_run):
    workspace, refused = Subject(finished_run, include_rows=True), set()
    for name in set(FEATURE.plots) - {"more_data"}:
        try:
            assert FEATURE.plots[name].draw(workspace).data
        except TabNetLensError:
            refused.add(name)
    assert refused == {"comparison_predictions", "comparison_residuals", "tuning"}


def test_disputed_rows_link_to_one_row(own_run, open_section):
    links = open_section(own_run, "Where they differ").dataframe[0].value["Row"]
    problem, outputs = own_run.problem(), own_run.job("comparison").result.outputs
    widest = abs(outputs["tabnet"] - outputs["xgboost"]).sum(1).argmax()
    row = problem.source_rows[problem.split.test[widest]]
    assert links[0] == f"one-row?run={own_run.id}&row={row}"


def test_a_run_beside_its_copy_shows_no_change(own_run, store, open_section):
    shutil.copytree(own_run.folder, store.folder / ("0" * 24))
    page = open_section(own_run, "Two runs")
    text = " ".join(block.value for block in page.markdown)
    assert "no change" in text
    assert "same ranks in both runs" in text


def test_the_command_line_gives_added_models_and_admits_an_old_rival(saved_run, finished_run):
    shutil.rmtree(saved_run.requested_jobs(cross_validate)[0].folder)
    notes = FEATURE.answers(Workspace(saved_run))["comparison_notes"]
    view = View.of(saved_run, saved_run.problem())
    added = view.board.scores[view.metric.key]["san"].estimate
    assert f"SAN {added:.3f}" in notes
    assert "Version 0.1.0 made this run" in notes
    assert "0.1.0" not in str(FEATURE.answers(Workspace(finished_run)))
