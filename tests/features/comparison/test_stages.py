import numpy as np
import pytest

from tabnet_core.features.comparison.contest import USUAL
from tabnet_core.features.comparison.two_runs import differing_settings, score_move_sentence
from tabnet_core.features.comparison.view import View, scored_jobs
from tabnet_core.features.train.stages import training_summary
from tabnet_core.runs.execute import run_here


def test_the_comparison_scores_the_runs_own_tabnet(finished_run):
    job, summary = finished_run.job("comparison"), training_summary(finished_run)
    board = job.result.scoreboard
    assert set(board.costs) == set(USUAL)
    assert board.scores[summary.check.metric]["tabnet"].estimate == summary.check.score
    assert board.costs["tabnet"].fit_seconds == summary.fit_seconds
    assert set(job.result.histories["model"]) == {"tabnet", "xgboost"}


def test_cancelled_cross_validation_carries_on_and_becomes_the_verdict(own_run):
    job = own_run.job("cross_validation", folds=2, extra=[])
    run_here(own_run, [job], lambda job, status: job.result_so_far and job.cancel())
    assert job.status.state == "cancelled"
    (first,) = job.result.folds
    assert "2 folds" not in scored_jobs(own_run)
    run_here(own_run, [job])
    assert job.result.folds[0].costs == first.costs
    assert scored_jobs(own_run)["2 folds"].result.scoreboard.test_rows == own_run.rows


def test_learning_curves_end_at_the_runs_own_scores(store, make_run, finished_run):
    run = make_run(store, finished_run.table().iloc[::5], tabnet={"n_members": 1, "max_epochs": 2})
    job = run.job("learning_curve")
    run_here(run, [job])
    scores = job.result.scores
    last = scores[scores["labels"] == scores["labels"].max()].set_index("model")["log_loss"]
    own = run.job("comparison").result.scoreboard.summary()["log_loss"]
    assert list(last.index) == ["tabnet", "xgboost", "tabnet_pretrained"]
    assert last[["tabnet", "xgboost"]].tolist() == pytest.approx(
        own[["tabnet", "xgboost"]].tolist()
    )
    assert np.isfinite(job.result.gains["log_loss"]["tabnet"].low)


def test_two_runs_are_paired_only_on_the_same_test_rows(own_run, store, make_run):
    untrained = own_run.spec.tabnet | {"max_epochs": 1, "learning_rate": 1e-6}
    worse, reseeded = (make_run(store, tabnet=untrained, seed=seed) for seed in (0, 1))
    for run in (worse, reseeded):
        run_here(run, [run.job("comparison")])
    this, worse, reseeded = (
        View.of(run, run.problem(), "log_loss") for run in (own_run, worse, reseeded)
    )
    assert "this run is better by" in score_move_sentence(this, worse)
    assert "this run is worse by" in score_move_sentence(worse, this)
    assert "luck" not in score_move_sentence(this, worse)
    assert "different rows" in score_move_sentence(this, reseeded)
    assert {"max_epochs", "learning_rate"} <= set(differing_settings(this, worse).index)
    assert differing_settings(worse, reseeded).loc["Seed"].tolist() == ["0", "1"]
    assert differing_settings(this, this).empty
