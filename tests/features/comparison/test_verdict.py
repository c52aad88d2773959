from dataclasses import replace

import numpy as np
import pytest

from tabnet_core.data.intervals import Interval
from tabnet_core.data.problem import make_problem
from tabnet_core.features.comparison.compute.scoreboard import (
    Cost,
    FoldResult,
    Scoreboard,
    amount,
    cautions,
    verdict,
)

PROBLEM = make_problem(np.arange(2000.0)[:, None], np.arange(2000) % 7 + 0.5)
Y = PROBLEM.y[PROBLEM.split.test, None]


def costs(tabnet=8.0):
    return {"tabnet": Cost(tabnet, 0.1, 10, "cpu", 1), "xgboost": Cost(1.0, 0.1, 10, "cpu", 1)}


def board(seconds=8.0, **errors):
    outputs = {name: Y + error for name, error in ({"baseline": 9} | errors).items()}
    return Scoreboard.of_split(PROBLEM, outputs, costs(seconds))


def test_the_winner_its_margin_and_its_cost_make_one_sentence():
    assert verdict(board(tabnet=1, xgboost=3), "mae").startswith("TabNet wins on MAE by 2.0")
    assert verdict(board(tabnet=1, xgboost=3), "r2").endswith(", but trains 8× slower.")
    assert verdict(board(tabnet=3, xgboost=1), "rmse").startswith("XGBoost wins on RMSE by 2.0")
    assert verdict(board(1.5, tabnet=3, xgboost=1), "r2").endswith(", and trains 1.5× faster.")
    assert verdict(board(1.1, tabnet=1, xgboost=1), "mae") == (
        "No clear winner: both have the same MAE, and TabNet trains in about the same time."
    )


def test_a_gap_within_the_noise_has_no_winner():
    noise = np.random.default_rng(0).normal(size=Y.shape)
    found = board(tabnet=noise, xgboost=1.01 * noise[::-1])
    assert found.winner("mae") is None
    assert verdict(found, "mae").startswith("No clear winner: TabNet leads on MAE by 0.0")
    assert found.gain("mae", "average", "tabnet").side == 1


def test_cautions_name_a_simpler_model_that_does_as_well():
    assert cautions(board(tabnet=1, xgboost=2, linear=3), "mae") == []
    erratic = np.where(np.arange(len(Y)) == 0, 30, 1)[:, None]  # too wild to lose clearly
    assert cautions(board(tabnet=1, xgboost=2, linear=erratic), "rmse") == []
    assert "simpler to explain" in cautions(board(tabnet=1, xgboost=2, linear=1), "mae")[0]
    assert cautions(board(tabnet=1, xgboost=2, linear=0.5), "mae") == [
        "Linear model beats both TabNet and XGBoost."
    ]


@pytest.mark.parametrize("errors", [(10, 11), (3, 4)], ids=["below guessing", "R² below zero"])
def test_between_useless_models_nobody_is_said_to_win(errors):
    found = board(tabnet=errors[0], xgboost=errors[1])
    assert verdict(found, "r2").startswith("Neither model clearly beats guessing")
    assert "clearly beats guessing" in cautions(found, "r2")[0]


def test_a_model_that_its_run_calls_useful_is_not_said_to_be_guessing():
    found = replace(board(tabnet=10, xgboost=11), learned_on="r2")
    assert not any("guessing" in caution for caution in cautions(found, "r2"))


def test_a_rival_that_explains_nothing_is_not_called_a_tie_however_wide_its_interval():
    erratic = np.where(np.arange(len(Y)) == 0, 300, 1)[:, None]
    found = board(tabnet=0.5, xgboost=erratic)
    assert verdict(found, "r2").startswith("No clear winner")
    assert verdict(replace(found, learned_on="r2"), "r2").startswith("XGBoost explains none")
    assert not replace(board(tabnet=0.5, xgboost=0.6), learned_on="r2").only_tabnet_explains("r2")


def test_a_users_model_that_beats_both_is_the_verdict():
    found = board(tabnet=1, xgboost=1, mine=0.25)
    assert found.winner("mae") == "mine"
    assert verdict(found, "mae").startswith("mine beats both TabNet and XGBoost")
    assert "on MAE by 0.75" in verdict(found, "mae")
    assert board(tabnet=1, xgboost=2, mine=1.5).winner("mae") == "tabnet"


def test_an_undefined_metric_says_why():
    problem = make_problem(np.arange(40.0)[:, None], np.arange(40) == 0)
    same = np.tile([0.9, 0.1], (len(problem.split.test), 1))
    found = Scoreboard.of_split(problem, dict.fromkeys([*costs(), "baseline"], same), costs())
    assert (found.default_metric, found.winner("auc")) == ("accuracy", None)
    assert "undefined here, because the scored rows all have the same" in verdict(found, "auc")


def test_folds_are_averaged():
    def fold(gap):
        scores = {"tabnet": 10 - gap, "xgboost": 10, "baseline": 20}
        by_metric = {name: dict.fromkeys(["r2", "rmse", "mae"], s) for name, s in scores.items()}
        return FoldResult(by_metric, costs(gap), test_rows=100, learning_rows=400)

    found = Scoreboard.of_folds(PROBLEM, [fold(gap) for gap in range(1, 6)])
    assert verdict(found, "rmse") == (
        "TabNet wins on RMSE by 3.0 (95% interval 0.1 to 5.9), but trains 3× slower."
    )


@pytest.mark.parametrize(
    ("limits", "text"),
    [
        ((0.0121, 0.0004, 0.0238), "0.0121 (95% interval 0.0004 to 0.0238)"),
        ((1234.5, -210.2, 2679.2), "1,234 (95% interval −210 to 2,679)"),
        ((2e-5, -0.00179, 0.00183), "under 0.0001 (95% interval −0.0018 to 0.0018)"),
        ((0.5, np.nan, np.nan), "0.50 (too little data for an interval)"),
    ],
)
def test_a_limit_never_rounds_to_zero(limits, text):
    assert amount(Interval(*limits)) == text
