"""The public call, mostly with the methods that need no network, since they are quick."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, TabNetLensWarning, rank_features
from tabnet_core.features.rankings.methods import Ranking, all_methods
from tabnet_core.models import registry as models

MODEL_FREE = ["mutual_information", "relieff"]
QUICK = [*MODEL_FREE, "random_forest", "shap_xgboost"]


def normals(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


@pytest.fixture(scope="module")
def hidden_pair():
    """x0 acts alone, a and b only together, and the other nine not at all."""
    X = normals(1200, 10)
    a, b = np.random.default_rng(1).random((2, 1200)) < 0.5
    return X.assign(a=a, b=b), X["x0"] + 3 * (a ^ b) > 1.5


@pytest.fixture(scope="module")
def result(hidden_pair):
    return rank_features(*hidden_pair, methods=QUICK, repeats=5)


def test_the_true_columns_pass_though_mutual_information_misses_the_pair(result):
    assert set(result.verdicts[result.verdicts == "matters"].index) == {"x0", "a", "b"}
    assert set(result.consensus.nsmallest(3).index) == {"x0", "a", "b"}
    assert list(result.above_noise) == [*QUICK, "consensus"]
    assert not result.above_noise.loc[["a", "b"], "mutual_information"].any()
    assert result.summary.startswith("All four methods put x0 in the top 4; they differ most on ")
    assert result.summary.endswith("acts only together with other columns.")


def test_ranks_follow_scores_and_lie_within_their_ranges(result, hidden_pair):
    assert list(result.scores.index) == list(hidden_pair[0])
    assert result.ranks.idxmin().equals(result.scores.idxmax())
    assert (result.best_ranks[QUICK] <= result.ranks).all(axis=None)
    assert (result.worst_ranks[QUICK] >= result.ranks).all(axis=None)
    spread = (result.worst_ranks - result.best_ranks)["consensus"]
    assert spread[["x0", "a", "b"]].max() <= 2 < spread.max()


def test_decoys_do_not_touch_the_scores(result, hidden_pair):
    alone = rank_features(*hidden_pair, methods=QUICK)
    pd.testing.assert_frame_equal(alone.scores, result.scores)
    assert alone.above_noise is alone.best_ranks is None


def test_retraining_finds_that_three_columns_are_enough(result):
    proof = result.retrain()
    assert proof.winner not in ("mutual_information", "random")
    assert proof.curves.loc[3, proof.winner] > 0.97 > 0.8 > proof.curves.loc[3, "random"]
    assert "for a random order" in proof.summary


def test_a_ranking_of_your_own_is_compared_and_retrained_on_but_casts_no_vote():
    X = normals(300, 5)
    y, options = 3 * X["x0"] + 2 * X["x1"] + X["x2"], {"methods": MODEL_FREE}
    backwards = pd.Series({"x3": -1, " X2": -2, "x1": -3, "x0": -4, "typo": 9})
    with pytest.warns(TabNetLensWarning, match="1 name matches no column .*: 'typo'"):
        result = rank_features(X, y, extra_rankings={"expert": backwards}, **options)
    assert result.ranks["expert"].tolist() == [4, 3, 2, 1, 5]
    assert result.consensus.equals(rank_features(X, y, **options).consensus)
    assert result.agreement("overlap", k=2).loc["expert", "relieff"] == 0
    curves = result.retrain("linear").curves
    assert curves.loc[1, "expert"] < 0.1 < 0.5 < curves.loc[1, "consensus"]
    assert "Your ranking expert scores 4 of the 5 columns" in repr(result)


def test_shap_values_have_the_sign_of_the_effect_for_each_class(result, hidden_pair):
    values = result.shap_values("xgboost", label=True)
    assert values["x0"].corr(hidden_pair[0]["x0"]) > 0.5
    pd.testing.assert_frame_equal(result.shap_values("xgboost", label=False), -values)
    rarer = bool(hidden_pair[1].mean() < 0.5)
    assert result.shap_values("xgboost").equals(result.shap_values("xgboost", label=rarer))
    with pytest.raises(TabNetLensError, match="shap_tabnet"):
        result.shap_values("tabnet")
    with pytest.raises(TabNetLensError, match="no class 'maybe' here"):
        result.shap_values("xgboost", label="maybe")


def test_a_column_without_an_effect_of_its_own_is_explained(result):
    listed = result.disagreements().set_index("column")
    pair = listed.loc[listed.index.isin(["a", "b"])]
    assert len(pair) == 2
    assert pair["reason"].str.contains("no effect on its own").all()


def test_a_near_duplicate_is_explained():
    X = normals(500, 8)
    X["level"] = pd.cut(X["x0"], [-9, -1, 0, 1, 9]).astype(str)
    X["code"] = X["level"].str[::-1]
    listed = rank_features(X, X["level"].str.contains("-"), methods=QUICK).disagreements()
    assert "nearly duplicates level" in listed.set_index("column").loc["code", "reason"]


def test_a_random_id_is_flagged_and_a_weak_flag_passes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((1500, 5)) < 0.5).add_prefix("flag")
    X["id"] = rng.permutation(1500)
    y = rng.random(1500) < 0.35 + 0.3 * X["flag0"]
    with pytest.warns(TabNetLensWarning) as caught:
        result = rank_features(X, y, methods=QUICK, repeats=3)
    assert any("own value in 'id'" in str(warning.message) for warning in caught)
    assert result.ranks.loc["id", "random_forest"] == 1
    assert result.above_noise.loc[["flag0", "id"], "consensus"].tolist() == [True, False]
    assert result.consensus.idxmin() == "flag0"


def test_on_pure_noise_nothing_passes_and_the_model_is_called_out():
    y = np.random.default_rng(1).integers(2, size=400)
    with pytest.warns(TabNetLensWarning, match="baseline on the test rows: XGBoost"):
        result = rank_features(
            normals(400, 20), y, methods=[*MODEL_FREE, "shap_xgboost"], repeats=5
        )
    assert result.above_noise["consensus"].mean() <= 0.05
    assert result.methods["in_consensus"].tolist() == [True, True, False]
    assert result.retrain("linear").winner is None
    assert result.summary == "No column stands out from noise, so these rankings say nothing."


def test_a_failing_model_is_tried_once_and_the_others_go_on(monkeypatch):
    attempts = []
    monkeypatch.setattr(models, "fit_model", lambda *_: attempts.append(1) or 1 / 0)
    nonsense = replace(all_methods()["relieff"], rank=lambda _: Ranking(np.full(3, np.nan), 1))
    monkeypatch.setitem(all_methods(), "relieff", nonsense)
    X = normals(60, 3)
    with pytest.warns(TabNetLensWarning, match="gave no ranking"):
        result = rank_features(
            X, X["x0"], methods=["san", "san_correct", "san_global", *MODEL_FREE]
        )
    assert list(result.scores) == ["mutual_information"]
    assert "ZeroDivisionError" in result.skipped["san_global"]
    assert "classification only" in result.skipped["san_correct"]
    assert "not numbers" in result.skipped["relieff"]
    assert attempts == [1]


def test_arrays_keep_their_labels_and_parallel_repeats_agree():
    X = normals(80, 4).to_numpy()
    options = {"methods": MODEL_FREE, "repeats": 2}
    result = rank_features(X, X[:, 2], **options)
    assert result.consensus.idxmin() == 2
    with joblib.parallel_config("threading", n_jobs=2):
        assert rank_features(X, X[:, 2], **options).worst_ranks.equals(result.worst_ranks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["lasso"]}, "no method 'lasso'. Choose from 'tabnet'"),
        ({"methods": []}, "empty"),
        ({"extra_rankings": [1, 2]}, "Give each ranking a name"),
        ({"extra_rankings": {"mine": [1, 2]}}, "has no names"),
        ({"extra_rankings": {"tabnet": {"x0": 1}}}, "cannot be called 'tabnet'"),
        ({"extra_rankings": {"mine": {"x0": "high"}}}, "score of 'x0' is not a finite"),
        ({"extra_rankings": {"mine": {"x0": 1, "X0": 2}}}, "'x0' more than once"),
        ({"extra_rankings": {"mine": {"age": 1}}}, "No name in the ranking"),
        ({"repeats": 0}, "repeats=0"),
        ({"task": "ranking"}, "task='ranking'"),
        ({"random_state": "a"}, "random_state='a'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(TabNetLensError, match=message):
        rank_features(normals(20, 2), np.arange(20), **options)


def test_noise_in_copied_rows_of_a_series_does_not_beat_the_decoys():
    record = np.random.default_rng(0).permutation(np.arange(400).repeat(3))
    X = normals(400, 9).iloc[record].reset_index(drop=True)
    y = X["x0"] + X.pop("x8")
    result = rank_features(X, y, times=record // 10, repeats=3, methods=QUICK)
    assert list(result.verdicts.index[result.verdicts == "matters"]) == ["x0"]


@pytest.mark.parametrize(("redrawn", "are_twins"), [(0.0, True), (0.12, False)])
def test_twins_are_the_same_among_the_verdicts_and_the_disagreements(redrawn, are_twins):
    """With 12% of its cells drawn again, a copy of four even levels keeps 71% of their entropy."""
    rng, X = np.random.default_rng(0), normals(1000, 8)
    level = rng.integers(4, size=1000)
    code = np.where(rng.random(1000) < redrawn, rng.integers(4, size=1000), level)
    X["level"], X["code"] = np.array(list("abcd"))[level], np.array(list("zxwy"))[code]
    result = rank_features(X, level < 2, methods=QUICK, repeats=2)
    assert (result.needs.loc["level", "tested_with"] == ["code"]) == are_twins
    assert result.disagreements()["reason"].str.contains("nearly duplicates").any() == are_twins
