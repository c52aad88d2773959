import shutil

import numpy as np
import pytest

from tabnet_core.features.rankings import all_methods, read_findings
from tabnet_core.features.rankings.compute import stages
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.results import save_result
from tabnet_core.runs.status import Status


def test_a_finished_run_holds_every_method_on_the_model_that_other_pages_show(finished_run):
    findings = read_findings(finished_run, finished_run.problem())
    model = load_run_model(finished_run, "tabnet")
    assert list(findings.scores) == list(all_methods())
    assert model.encoder.names == list(findings.scores.index)
    np.testing.assert_array_equal(findings.scores["tabnet"], model.feature_importances)
    assert findings.verdicts["bill_length_mm"].group == "needed"
    assert findings.verdicts["year"].group == "no signal"
    assert finished_run.job("retraining").status.state == "absent"


def test_repeats_carry_on_where_they_stopped(own_run):
    job = own_run.job("repeats")
    whole = job.result.repeats
    save_result(job.folder, stages.Repeats(whole.query("repeat < 2").assign(relieff=7.0)))
    job.write_status(Status("interrupted"))
    run_here(own_run, [job])
    expected = whole["relieff"].where(whole["repeat"] == 2, 7.0)
    np.testing.assert_allclose(job.result.repeats["relieff"], expected)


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
