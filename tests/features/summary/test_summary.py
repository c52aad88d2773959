"""What a manager is told, as stages end and when there is nothing good to tell."""

import shutil
from dataclasses import replace
from html import unescape

import pytest

from tabnet_core.display.trust import Trust
from tabnet_core.display.views import Subject
from tabnet_core.features.export import report_html
from tabnet_core.features.summary import views
from tabnet_core.measures.baseline import BaselineCheck
from tabnet_core.runs.spec import RunSpec
from tests.dashboard import Dashboard

SPEC = RunSpec(name="Shop", target="sales", task="regression", columns=("a", "refund"))


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (
            ("auc", 0.853, 0.5, True),
            "outcomes 85% of the time (AUC 0.853), against 50% for guessing.",
        ),
        (("accuracy", 0.848, 0.6, True), "right for 85% of rows, against 60% for guessing."),
        (("r2", 0.9996, 0, True, 0.99), "learned to predict sales: it explains 99.960% of"),
        (("r2", -292, -290, True, 0.88), "88% of the variation once extreme values are capped"),
        (("r2", 0.99, 0, True, 0.3), "30% of the variation once extreme values are capped"),
        (("r2", 0.007, 0, True, 0.12), "12% of the variation once extreme values are capped"),
        (("r2", -2.24, -2.7, False, -2), "Do not rely on this model: it does not clearly predict"),
        (("r2", 0.99, 0, False, 0.01), "(R² 0.990, or 0.010 with extreme values capped, on 45"),
    ],
)
def test_the_headline(check, said):
    assert said in Trust(SPEC, BaselineCheck(*check, rows=45)).headline


def test_a_doubt_or_a_first_look_claims_nothing_and_cautions_come_worst_first():
    check = BaselineCheck("auc", 1.0, 0.5, True, rows=45)
    spec = replace(SPEC, doubtful=("refund",), warnings=("Some cells are blank.",))
    doubted, first = Trust(spec, check), Trust(SPEC, check, is_provisional=True)
    assert doubted.headline.startswith("refund may give sales away")
    assert doubted.short == "AUC 1.000 (possible leak)"
    assert first.headline.startswith("A first look at sales, on only 45 test rows")
    assert "learned" not in doubted.headline + first.headline
    assert not Trust(replace(spec, exclude=("refund",)), check).doubt
    useless = Trust(spec, replace(check, beats_baseline=False))
    assert useless.grave_cautions == [useless.warning, useless.doubt]
    assert useless.lesser_cautions == ["Some cells are blank."]


def test_the_page_and_the_reports_first_page_give_every_topic(own_run, tmp_path, monkeypatch):
    shown = (views.verdict, views.quality, views.columns, views.weakness, views.cautions)
    answers = [view(Subject(own_run)) for view in shown]
    assert all(answer.sentence or answer.points for answer in answers)
    expected = [text for answer in answers for text in (answer.sentence, *answer.points)]
    page = Dashboard(tmp_path, monkeypatch).open("summary", run=own_run.id).text
    cover = unescape(report_html(own_run, include_rows=True).partition("</section>")[0])
    assert [text for text in expected if text not in page or text not in cover] == []
    assert "No rule is chosen yet" in page
    assert "budget" not in cover


def test_it_fills_in_as_stages_end(own_run, tmp_path, monkeypatch):
    for job in own_run.automatic_jobs()[1:]:
        shutil.rmtree(job.folder)
    dashboard = Dashboard(tmp_path, monkeypatch).open("summary", run=own_run.id)
    assert "TabNet learned to predict species" in dashboard.text
    assert "XGBoost, the usual choice" not in dashboard.text
    assert len(dashboard.app.get("progress")) == 4
