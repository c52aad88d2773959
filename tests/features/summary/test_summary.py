"""What a manager is told, as stages end and when there is nothing good to tell."""

import shutil
from html import unescape

import numpy as np
import pytest

from tabnet_core.features.decide import read_decision
from tabnet_core.features.effects import effect_sentences
from tabnet_core.features.errors import weakest_segment
from tabnet_core.features.export import report_html
from tabnet_core.features.summary.digest import read_digest
from tabnet_core.features.summary.quality import Quality, quality_answer, quality_lines
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS
from tests.dashboard import Dashboard


def quality(metric, scores, has_learned=True, lead=0):
    named = zip(("tabnet", "xgboost", "baseline"), scores, strict=True)
    intervals = {name: Interval(score, np.nan, np.nan) for name, score in named}
    return Quality(METRICS[metric], intervals, has_learned, lead, rows=1200)


@pytest.mark.parametrize(
    ("found", "answer", "rival"),
    [
        (quality("auc", (0.853, 0.847, 0.5)), "85% of the time, against 50%", "also scores 85%."),
        (
            quality("accuracy", (0.848, 0.852, 0.6), lead=-1),
            "right for 84.8% of rows, against 60.0%",
            "does better: 85.2% against 84.8%.",
        ),
        (quality("r2", (0.9996, 0.9, -0.01), lead=1), "explains 99.96% of", "does worse: 90%"),
        (
            quality("mae", (12.5, 13, 40)),
            "off by 12.5 on average, against 40",
            "not clearly better",
        ),
        (quality("auc", (0.52, 0.5, 0.5), has_learned=False), "do not rely on", "50% against 52%"),
    ],
)
def test_quality_in_words(found, answer, rival):
    assert answer in quality_answer(found, "sales")
    assert rival in quality_lines(found)[0]


def test_the_page_and_the_reports_first_page_give_every_topic(own_run, tmp_path, monkeypatch):
    digest = read_digest(own_run, own_run.problem())
    directions = digest.findings[1][1].points
    assert directions
    assert set(directions) <= set(effect_sentences(own_run).values())
    expected = [
        digest.answer,
        "XGBoost, the usual choice",
        *directions,
        weakest_segment(own_run),
        read_decision(own_run).answer,
        "is an example",
        *digest.cautions,
    ]
    page = Dashboard(tmp_path, monkeypatch).open("summary", run=own_run.id).text
    cover = unescape(report_html(own_run, include_rows=True).partition("</section>")[0])
    assert [text for text in expected if text not in page or text not in cover] == []


def test_it_fills_in_as_stages_end(own_run, tmp_path, monkeypatch):
    for job in own_run.automatic_jobs()[1:]:
        shutil.rmtree(job.folder)
    dashboard = Dashboard(tmp_path, monkeypatch).open("summary", run=own_run.id)
    assert "TabNet gets species right" in dashboard.text
    assert "XGBoost, the usual choice" not in dashboard.text
    assert len(dashboard.app.get("progress")) == 4
    assert report_html(own_run).count("had no result for this") == 3
