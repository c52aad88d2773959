"""A decision on real runs: its list, and what follows once its threshold is stored."""

import json
from html import unescape

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, load_model
from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.target import Threshold
from tabnet_core.display.views import Subject
from tabnet_core.features.decide import FEATURE, decide_on, read_decision, score_rows
from tabnet_core.features.decide import compute as stages
from tabnet_core.features.decide.compute import reasons_job
from tabnet_core.features.decide.rules import VALIDATION, Far
from tabnet_core.features.export import predict_for_run, report_html
from tabnet_core.runs.archive import pack_run, unpack_run
from tabnet_core.runs.execute import run_here
from tests.awkward import SAVED_RUN


def scored(run):
    run_here(run, [run.job(score_rows)])
    return Subject(run)


def test_a_stored_threshold_reaches_every_door_and_without_one_nothing_changes(own_run, store):
    workspace, table = Subject(own_run), own_run.table()
    model = load_model(own_run.model_path("tabnet"))
    X = table[list(own_run.spec.columns)]
    decide_on(workspace)
    before, summary = predict_for_run(own_run, table)
    assert list(before["prediction"]) == list(model.predict(X))
    assert ("act" in before, summary.notes, read_decision(workspace)) == (False, [], None)

    listed = decide_on(workspace, budget=30, sought="Gentoo")
    run = unpack_run(pack_run(own_run), store)
    threshold, chance = run.choice(Threshold), model.predict_proba(X)[:, 2]
    after, summary = predict_for_run(run, table, reasons=True)
    assert list(after["prediction"] == "Gentoo") == list(after["act"])
    assert len(listed) == after["act"].sum() == 30
    held = np.setdiff1d(range(len(table)), workspace.problem.split.train)
    np.testing.assert_allclose(listed["probability_Gentoo"], -np.sort(-chance[held])[:30], 1e-5)
    rule = threshold.rule("Gentoo")
    assert rule in unescape(report_html(run))
    assert '"sought": "Gentoo"' in json.dumps(FEATURE.as_json(workspace), allow_nan=False)

    job = reasons_job(run, threshold, "Held-out rows", len(listed))
    run_here(run, [job])
    assert list(job.result.texts["reason_1"]) == list(after["reason_1"][listed["row"]])
    assert set(after["reasons_for"]) == {"Gentoo"}


def test_the_list_of_an_old_run_has_its_ids_first(saved_run):
    listed = decide_on(scored(saved_run), costs=(1, 5))
    assert list(listed.columns[:3]) == ["row", "id", saved_run.spec.target]
    assert list(listed["id"]) == list(saved_run.table()["id"][listed["row"]])


def test_an_old_regression_takes_its_ranges_from_validation_errors(store):
    run = unpack_run(SAVED_RUN.with_name("regression.tabnet-run").read_bytes(), store)
    workspace = scored(run)
    found = run.job(score_rows).result
    inside = (found.ranges[:, 0] <= found.y + 1e-9) & (found.y - 1e-9 <= found.ranges[:, 1])
    assert 0.9 <= inside[found.parts == VALIDATION].mean() <= 0.97
    assert "no ranges" in read_decision(workspace).cautions[0]
    listed = decide_on(workspace)
    assert not listed[run.spec.target].between(listed["range_low"], listed["range_high"]).any()
    job = reasons_job(run, Far("below"), "All rows", 3)
    run_here(run, [job])
    assert job.result.texts.notna().all(axis=None)
    with pytest.raises(TabNetLensError, match="is a number"):
        decide_on(workspace, budget=5)


def test_a_models_own_ranges_are_decided_on_and_written_beside_predictions(store, make_run):
    table = SAMPLES["diabetes"].load()
    run = make_run(store, table, tabnet={"n_members": 1, "max_epochs": 2})
    scored(run)
    expected = load_model(run.model_path("tabnet")).predict_interval(table.iloc[:, :-1])
    np.testing.assert_allclose(run.job(score_rows).result.ranges, expected)
    found, _ = predict_for_run(run, table[5:9])
    assert list(found.index) == [5, 6, 7, 8]
    np.testing.assert_allclose(found[["range_low", "range_high"]], expected[5:9], rtol=1e-5)


def test_a_rate_is_unusual_by_its_count_and_not_by_a_short_exposure(store, make_run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=2000), "years": rng.choice([0.2, 5], 2000)})
    is_planted = (table.index % 50 == 0) & (table["years"] == 5)
    table["claims"] = rng.poisson(table["years"] * np.exp(table["x"] / 2) * (1 + 3 * is_planted))
    run = make_run(store, table, columns=("x",), exposure="years", task="regression")
    subject = scored(run)
    held = np.setdiff1d(np.flatnonzero(is_planted), subject.problem.split.train)
    first = decide_on(subject)["row"].head(len(held))
    assert first.isin(held).mean() > 0.6


@pytest.mark.parametrize(
    "asked",
    [{"budget": 5, "costs": (1, 2)}, {"budget": 0.5}, {"costs": "12"}, {"sought": "Emperor"}],
)
def test_a_wrong_request_stores_nothing(finished_run, asked):
    with pytest.raises(TabNetLensError, match=r"Give either|Choose from 'Adelie'"):
        decide_on(Subject(finished_run), **asked)
    assert finished_run.choice(Threshold) is None


def test_a_table_too_large_is_sampled_and_keeps_its_held_out_rows(finished_run, monkeypatch):
    monkeypatch.setattr(stages, "_MOST_OUTPUTS", 3 * 120)
    workspace, whole = Subject(finished_run), finished_run.job(score_rows).result
    problem = workspace.problem
    part = stages.score_table(workspace.model(), problem.X, problem, lambda done: None)
    assert list(np.bincount(part.parts)) == [40, 40, 40]
    np.testing.assert_allclose(part.outputs, whole.outputs[part.rows], atol=1e-5)
