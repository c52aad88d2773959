"""Runs saved by a release open whole in every later one.

`fixtures/runs-v1` holds runs of commit ed243a4, and `runs-v2` of commit 271f547, with every stage
done, and what that commit printed for them. Never make those files again: a later format gets a
folder of its own.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from tabnet_core import load_model
from tabnet_core.cli.main import main
from tabnet_core.features.rankings import read_findings
from tabnet_core.runs.context import Workspace

FOLDER = Path(__file__).parent / "fixtures"


@pytest.fixture(params=[f"runs-v{v}/{task}" for v in (1, 2) for task in ("classes", "regression")])
def name(request):
    return request.param


@pytest.fixture
def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def results(name, printed):
    return printed("runs", "--import", FOLDER / f"{name}.tabnet-run")


def assert_holds(found, saved):
    """Every saved key is still there, with its value. New keys may join them."""
    if isinstance(saved, dict):
        for key, value in saved.items():
            assert_holds(found[key], value)
    elif isinstance(saved, list):
        for pair in zip(found, saved, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(saved, 1e-4, 2e-4) if isinstance(saved, float) else saved)


def test_scores_rankings_and_json_keys(results, expected):
    saved = expected["results"]
    assert set(saved) <= set(results)
    assert set(saved["answers"]) <= set(results["answers"])
    for key in ("name", "rows", "target", "task", "stages", "test", "ranking", "comparison"):
        assert_holds(results[key], saved[key])


def test_predictions(name, results, expected, printed):
    found, saved = (
        printed("predict", results["id"], FOLDER / f"{name}-new.csv"),
        expected["predict"],
    )
    assert set(saved) <= set(found)
    assert set(saved["added"]) <= set(found["added"])
    ours = [{column: row[column] for column in saved["added"]} for row in saved["predictions"]]
    assert_holds(found["predictions"], ours)


def test_masks(results, expected, store):
    run = store.open(results["id"])
    rows = run.table()[list(run.spec.columns)].head(4)
    explanation = load_model(run.model_path("tabnet")).explain(rows)
    np.testing.assert_allclose(explanation.masks, expected["masks"], atol=1e-4)
    np.testing.assert_allclose(explanation.aggregate, expected["aggregate"], atol=1e-4)


def test_every_stage_is_found_and_its_result_loads(results, expected, store):
    run = store.open(results["id"])
    jobs = [job for job in run.jobs() if job.folder.exists()]
    assert len(jobs) == len(list(run.folder.glob("stages/*"))) == expected.get("stages", 14)
    assert all(job.status.done and isinstance(job.result, job.stage.result_type) for job in jobs)
    assert_holds(read_findings(run, run.problem()).scores.to_dict("list"), expected["scores"])


def test_the_split_and_the_models_give_the_stored_outputs(results, store):
    run = store.open(results["id"])
    problem, stored = run.problem(), run.job("comparison").result.outputs
    for model in ("tabnet", "xgboost"):
        outputs = Workspace(run).models.outputs(model, problem.codes[problem.split.test])
        np.testing.assert_allclose(outputs, stored[model], rtol=1e-4, atol=1e-5)
    if run.spec.pretrain:
        assert load_model(run.model_path("pretrainer")).impute(problem.X).shape == problem.X.shape


def test_an_old_run_exported_again_is_the_same_run(results, store, printed, tmp_path):
    printed("runs", results["id"], "--export", tmp_path / "again.tabnet-run")
    again = printed("runs", "--import", tmp_path / "again.tabnet-run")
    for key in ("stages", "test", "ranking", "comparison", "answers"):
        assert again[key] == results[key]
    assert len(again["warnings"]) == len(results["warnings"])


def test_a_stored_threshold_stays(printed):
    saved = json.loads((FOLDER / "runs-v2/classes.json").read_text())["results"]["decision"]
    found = printed("runs", "--import", FOLDER / "runs-v2/classes.tabnet-run")["decision"]
    assert_holds(found["threshold"], saved["threshold"])
