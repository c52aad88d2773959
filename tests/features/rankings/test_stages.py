import shutil

import numpy as np
import pandas as pd
import pytest

from tabnet_core.features.rankings import all_methods, read_findings
from tabnet_core.features.rankings.compute import noise_floor, stages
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
    assert findings.verdicts["bill_length_mm"].group == "needed"
    assert findings.verdicts["year"].group == "no signal"
    assert finished_run.job("retraining").status.state == "absent"


@pytest.mark.parametrize(("score", "expected"), [(1, [2]), (2.2, [2, 3, 4]), (9, [2])])
def test_repeats_carry_on_where_they_stopped_while_a_verdict_could_change(
    own_run, monkeypatch, score, expected
):
    """`year` has no link of its own to the target, so only the decoys can speak for it."""
    job, asked = own_run.job("repeats"), []
    one = job.result.repeats.query("repeat == 0").copy()
    keys, year = list(all_methods()), own_run.spec.columns.index("year")
    one[keys] = np.outer(one["is_decoy"] * (1 + one.index % 2), np.ones(len(keys)))
    one["kind"], one.loc[year, keys] = 0, score  # The floor is 2, and far above it starts at 2.5.
    save_result(job.folder, stages.Repeats(pd.concat([one, one.assign(repeat=1)])))
    job.write_status(Status("interrupted"))

    def stored_repeat(models, keys, fewest, repeat, tick):
        asked.append(repeat)
        return one.assign(repeat=repeat)

    monkeypatch.setattr(noise_floor, "run_repeat", stored_repeat)
    run_here(own_run, [job])
    assert asked == expected
    assert job.result.repeats["repeat"].nunique() == 2 + len(expected)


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
