from dataclasses import replace

import pytest

from tabnet_core.display.views import Subject
from tabnet_core.features.rankings import FEATURE, lead, read_findings, report
from tabnet_core.features.rankings.stages import needed_job
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.results import save_result
from tests.dashboard import Dashboard


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


def test_it_opens_with_the_groups_and_analyses_the_smallest_set(dashboard, own_run, store):
    findings = read_findings(own_run, own_run.problem())
    save_result(needed_job(own_run).folder, replace(findings.needs, drifting=["year"]))
    dashboard.open("rankings", run=own_run.id)
    assert lead(findings).split(";")[0] in dashboard.text
    assert "These drift as slowly as the target" in dashboard.text
    assert "bill_length_mm" in findings.needs.by_column
    assert findings.groups.group_of["year"] == "no signal"
    assert len(dashboard.app.get("plotly_chart")) == 1
    dashboard.press("Analyse with only these")
    assert set(store.open(dashboard.run_id).spec.columns) == set(findings.needs.smallest)


def test_a_named_group_reaches_the_page_and_the_json_until_it_is_removed(dashboard, own_run):
    bill = ["bill_length_mm", "bill_depth_mm"]
    app = dashboard.open("rankings", run=own_run.id).app
    app.multiselect(key="together_columns").set_value(bill)
    app.text_input(key="together_name").set_value("the bill")
    dashboard.press("Test as one")
    run_here(own_run, [needed_job(own_run)])
    assert "the bill: bill_length_mm and bill_depth_mm, tested as one" in dashboard.run().text
    first = report.as_json(Subject(own_run, False))["needed"]["columns"][0]
    assert [first["column"], *first["tested_with"], first["group"]] == [*bill, "needed"]
    assert "the bill" not in dashboard.press("Remove").text


def test_the_report_shows_direction_without_rows(finished_run):
    blocks = report.describe(Subject(finished_run, include_rows=False)).blocks
    charts = {block.title: block.figure for block in blocks if block.kind == "chart"}
    marks = {trace.name: trace for trace in charts["Direction, by SHAP of TabNet"].data}
    bill = list(charts["Direction, by SHAP of TabNet"].layout.yaxis.ticktext).index(
        "bill_length_mm"
    )
    short, long = (
        dict(zip(marks[k].y, marks[k].x, strict=True)) for k in ("Low values", "High values")
    )
    assert short[bill] > 0 > long[bill]  # Adelie penguins have the shortest bills
    assert "What is lost without each needed column" in charts


def test_every_plot_draws(finished_run):
    subject = Subject(finished_run, include_rows=True)
    assert all(plot.draw(subject).data for plot in FEATURE.plots.values())
