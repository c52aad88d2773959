import shutil

import joblib
import numpy as np
import pandas as pd
import pytest

from tabnet_core.features.rankings import repeats
from tabnet_core.features.rankings import stages as rankings
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.stages import read_findings, read_proofs
from tabnet_core.features.rankings.tables import full_table
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.job import Status
from tabnet_core.runs.results import save_result


def test_a_finished_run_holds_every_method_on_the_model_that_other_pages_show(finished_run):
    findings = read_findings(finished_run, finished_run.problem())
    model = load_run_model(finished_run, "tabnet")
    assert list(findings.scores) == list(all_methods())
    assert model.encoder.names == list(findings.scores.index)
    np.testing.assert_array_equal(findings.scores["tabnet"], model.feature_importances)
    assert findings.finished_repeats == 5
    assert findings.verdicts["bill_length_mm"] == "matters" != findings.verdicts["year"]
    table = full_table(findings)
    assert table["consensus_rank"].is_monotonic_increasing
    assert {"verdict", "relieff_score", "relieff_worst_rank", "san_above_noise"} < set(table)
    proofs = read_proofs(finished_run)
    assert [proof.smallest_k < proof.columns for proof in proofs.values()] == [True, True]


def test_interrupted_repeats_carry_on_where_they_stopped(own_run, monkeypatch):
    job, asked = own_run.job("repeats"), []
    whole = job.result.repeats
    save_result(job.folder, rankings.Repeats(whole[whole["repeat"] < 3]))
    job.write_status(Status("interrupted"))
    assert read_findings(own_run, own_run.problem()).finished_repeats == 3

    def stored_repeat(models, design, keys, count, repeat, tick):
        asked.append(repeat)
        return whole[whole["repeat"] == repeat]

    monkeypatch.setattr(repeats, "run_repeat", stored_repeat)
    with joblib.parallel_config(n_jobs=1):
        run_here(own_run, [job])
    assert asked == [3, 4]
    pd.testing.assert_frame_equal(job.result.repeats, whole)


def test_a_run_warns_of_rows_that_look_dependent(store, make_run, monkeypatch):
    monkeypatch.setattr(rankings, "all_methods", lambda: {"relieff": all_methods()["relieff"]})
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)).cumsum(axis=0))
    run = make_run(store, walks.add_prefix("x"))
    run_here(run, [run.job("rankings")])
    assert "may not be independent" in run.job("rankings").status.warnings[0]


def test_the_other_methods_stand_without_tabnet(own_run):
    for stage in ("tabnet", "tabnet_rankings", "repeats"):
        shutil.rmtree(own_run.job(stage).folder)
    findings = read_findings(own_run, own_run.problem())
    assert not own_run.job("rankings").needs
    assert {method.family for method in findings.methods} == {"SAN", "Filter", "Relief", "Trees"}


def test_another_san_leaves_the_table_alone(own_run):
    before = read_findings(own_run, own_run.problem()).scores
    job = own_run.job("other_san", n_heads=4, width=16)
    run_here(own_run, [job])
    other = job.result
    assert other.checks["san"].beats_baseline
    assert other.rankings["san"].scores.sum() == pytest.approx(1)
    assert not np.allclose(other.rankings["san"].scores, before["san"])
    assert read_findings(own_run, own_run.problem()).scores.equals(before)
