import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from tabnet_core.analysis.results import outline
from tabnet_core.display.trust import read_trust
from tabnet_core.display.views import Subject
from tabnet_core.features.comparison import comparison_of, scoreboards, store_rivals
from tabnet_core.features.comparison.compute import contest
from tabnet_core.features.comparison.compute.scoreboard import USUAL
from tabnet_core.features.comparison.views import held_out_table
from tabnet_core.features.export import report_html
from tabnet_core.features.train import training_summary
from tabnet_core.models import registry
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
    assert "2 folds" not in scoreboards(own_run)
    run_here(own_run, [job])
    assert job.result.folds[0].costs == first.costs
    board, check = scoreboards(own_run)["2 folds"], read_trust(own_run).check
    assert board.test_rows == check.rows == own_run.rows
    assert check.score == pytest.approx(board.scores[check.metric]["tabnet"].estimate)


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


def test_a_small_table_is_cross_validated_with_every_model_and_none_is_fitted_twice(
    store, make_run, monkeypatch
):
    fits, fit_model = [], registry.fit_model

    def counting(name, problem, *more, **settings):
        fits.append((name, problem.split.test.tobytes()))
        return fit_model(name, problem, *more, **settings)

    for module in (registry, contest):
        monkeypatch.setattr(module, "fit_model", counting)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(160, 3))).add_prefix("x")
    table = X.assign(y=np.where(X.prod(axis=1) > 0, "yes", "no"))
    run = make_run(store, table, auto_folds=True, tabnet={"n_members": 1, "max_epochs": 2})
    mine = make_pipeline(PolynomialFeatures(3, interaction_only=True), LogisticRegression(C=1e4))
    store_rivals(run, {"<mine>": mine})
    run_here(run, [run.job("tabnet")])
    assert read_trust(run).is_provisional
    run_here(run, [run.job("more_models", extra=["san"])])
    assert len(fits) == len(set(fits)) == 5 * (len(USUAL) + 1)

    trust, subject = read_trust(run), Subject(run)
    found, rows = comparison_of(subject), held_out_table(subject)
    assert not trust.is_provisional
    assert sorted(rows["row"]) == list(range(160))
    by_fold = [roc_auc_score(f["actual"], f["tabnet yes"]) for _, f in rows.groupby("fold")]
    doors = [trust.check.score, outline(run)["test"]["score"], found.summary.loc["tabnet", "auc"]]
    assert doors == pytest.approx([np.mean(by_fold)] * 3)
    assert (found.winner, "san" in found.summary.index) == ("<mine>", True)
    assert "&lt;mine&gt; beats both" in report_html(run)
    stored = b"".join(path.read_bytes() for path in run.folder.rglob("*") if path.is_file())
    assert b"LogisticRegression" not in stored
