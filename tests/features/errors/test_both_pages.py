"""Effects and Errors through every door: the page, the report, the plots and the JSON."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import effects, errors
from tabnet_core.features.errors.results import split_by
from tabnet_core.features.masks import collect_masks
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.archive import unpack_run
from tabnet_core.runs.execute import run_here
from tests.conftest import store_at
from tests.dashboard import Dashboard

ROWS = 1500
SECRET = 987_654.25


def finish(run):
    jobs = [run.job(s) for s in (collect_masks, effects.measure_effects, errors.find_errors)]
    run_here(run, jobs)
    assert [job.status.message for job in jobs if not job.status.done] == []
    return run


def told(run):
    """All that the report's two sections and the command line say."""
    subject = Subject(run, include_rows=False)
    texts = []
    for feature in (effects.FEATURE, errors.FEATURE):
        section = feature.report[0].build(subject)
        assert list(feature.answers(subject).values()) == [section.answer]
        texts += [section.answer, json.dumps(feature.as_json(subject))]
        for block in section.blocks:
            shown = block.figure.to_json() if block.kind == "chart" else ""
            texts.append(shown or (block.frame.to_csv() if block.kind == "table" else block.text))
    return " ".join(texts)


@pytest.fixture(scope="module")
def timed_run(tmp_path_factory, make_run):
    """The target is noisy in one shop, and ever more so. One row holds a value of its own."""
    rng, age = np.random.default_rng(0), np.linspace(0, 1, ROWS)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2020", periods=ROWS, freq="13h"),
            "size": [SECRET, np.nan, *rng.normal(size=ROWS - 2)],
            "shop": ["lone shop", *rng.choice(["north", "south", "east", "west"], ROWS - 1)],
            "stock": rng.normal(size=ROWS) + 4 * age,
            "region": rng.choice(["coast", "hills"], ROWS),
        }
    )
    noise = np.where(table.shop == "east", 6, 1) * np.where(age > 0.85, 1, 0.3)
    table["y"] = 3 * table["size"].fillna(0).clip(-3, 3) + noise * rng.normal(size=ROWS)
    store = store_at(tmp_path_factory.mktemp("timed"))
    columns, split = ("day", "size", "shop", "stock"), SplitRule("time", "day")
    return finish(make_run(store, table, columns=columns, split=split))


def test_a_run_tells_its_planted_truths_and_no_single_rows_cell(timed_run):
    assert " rises from " in effects.effect_sentences(timed_run)["size"]
    assert errors.weakest_segment(timed_run).startswith("The model does worst where shop is east:")
    grows, drifted = errors.error_cautions(timed_run)
    assert "grows" in grows and "stock" in drifted and "size" not in drifted
    text = told(timed_run)
    assert "Figures by region" in text
    assert "lone shop" not in text and "987654" not in text and "987,654" not in text


def test_plots_and_tables(timed_run):
    subject = Subject(timed_run, include_rows=False)
    plots = {**effects.FEATURE.plots, **errors.FEATURE.plots}
    for name in set(plots) - {"interaction"}:
        assert plots[name].draw(subject).data
    overlaid = plots["effects"].draw(subject, "day", part="weekday", xgboost=True, actual=True)
    assert {"TabNet", "XGBoost", "Actual, in the table"} < {trace.name for trace in overlaid.data}
    assert set(effects.effects_table(subject).part) == {"", "hour", "weekday", "month"}
    assert errors.segments_table(subject)["columns"][0] == ["shop"]
    for name, options in (("effects", {"column": "z"}), ("errors_by_group", {"figure": "z"})):
        with pytest.raises(TabNetLensError, match="Choose from"):
            plots[name].draw(subject, **options)


def test_every_section_of_both_pages(timed_run, tmp_path, monkeypatch):
    monkeypatch.setenv("TABNET_LENS_HOME", str(timed_run.home))
    dashboard = Dashboard(tmp_path, monkeypatch)
    for page, query, words in [
        ("effects", {"actual": "true"}, "As size goes from"),
        ("effects", {"column": "day", "part": "month", "section": "Figures"}, "the month of day"),
        ("effects", {"column": "shop", "section": "Pairs that interact"}, "Two columns interact"),
        ("errors", {"section": "Inside a segment"}, "does worst where shop is east"),
        ("errors", {"section": "By group", "by": "region"}, "does not clearly differ by region"),
        ("errors", {}, "The error grows over time"),
    ]:
        assert words in dashboard.open(page, run=timed_run.id, **query).text


def test_figures_by_group_follow_the_stored_decision(own_run, tmp_path, monkeypatch):
    assert split_by(own_run, own_run.table(), "sex", 1).overall["Selected"].estimate < 0.5
    own_run.choose(Threshold(sought=1, value=0.0))
    assert split_by(own_run, own_run.table(), "sex", 1).overall["Selected"].estimate == 1
    dashboard = Dashboard(tmp_path, monkeypatch)
    text = dashboard.open("errors", run=own_run.id, section="By group").text
    assert "the run's decision, which selects every row" in text
    assert "Only the figures by group follow the run's decision" in text
    assert "= Chinstrap" in dashboard.open("effects", run=own_run.id).text


@pytest.mark.parametrize("name", ["classes", "regression", "awkward"])
def test_runs_of_format_1(store, tmp_path, monkeypatch, name):
    saved = Path(__file__).parents[2] / "fixtures" / "runs-v1" / f"{name}.tabnet-run"
    run = finish(unpack_run(saved.read_bytes(), store))
    assert "the predicted" in told(run)
    dashboard = Dashboard(tmp_path, monkeypatch)
    for page in ("effects", "errors"):
        assert dashboard.open(page, run=run.id).app.get("plotly_chart")


def test_ten_rows_of_odd_columns(store, make_run):
    table = pd.DataFrame(
        {
            "flag": pd.array([None, True] + [False, True] * 4, "boolean"),
            "empty": np.nan,
            "date": [pd.NaT, *pd.date_range("2020", periods=9, tz="UTC")],
            "group": list("aabbccddee"),
            "y": ["p", "q"] * 5,
        }
    )
    run = finish(make_run(store, table, split=SplitRule("group", "group")))
    assert "empty has no two values" in told(run)
