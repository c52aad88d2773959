"""A run of format version 1 must open in every later version. See also browser/test_awkward.py."""

import numpy as np
import pytest

from tabnet_core.features.train.stages import TrainingSummary
from tabnet_core.measures.metrics import METRICS
from tabnet_core.runs import files
from tabnet_core.runs.context import load_run_model


def test_every_stage_is_found_and_every_result_reads(saved_run):
    jobs = [job for job in saved_run.jobs() if job.folder.exists()]
    assert {job.folder for job in jobs} == set(saved_run.folder.glob("stages/*"))
    assert len(jobs) == 14
    for job in jobs:
        assert job.status.done
        results = [path for path in job.folder.glob("[!.]*") if path.stem != "status"]
        assert results
        assert all(files.load_value(path) is not None for path in results)


def test_the_split_and_the_models_give_the_stored_outputs(saved_run):
    problem, stored = saved_run.problem(), saved_run.job("comparison").read("outputs")
    test = problem.split.test
    chances = load_run_model(saved_run, "tabnet").predict_proba(problem.X.iloc[test])
    np.testing.assert_allclose(chances, stored["tabnet"], atol=1e-5)
    trees = load_run_model(saved_run, "xgboost")
    np.testing.assert_allclose(trees.outputs(problem.codes[test]), stored["xgboost"], atol=1e-5)
    check = TrainingSummary.of(saved_run).check
    assert METRICS[check.metric].score(problem.y[test], chances) == pytest.approx(check.score)
    assert load_run_model(saved_run, "pretrainer").impute(problem.X).shape == problem.X.shape
