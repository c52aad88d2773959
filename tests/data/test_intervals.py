import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabnet_core.data.intervals import CorrectedFolds, PairedBootstrap
from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import make_problem
from tabnet_core.measures.baseline import Baseline, check_against_baseline


def test_corrected_interval_worked_by_hand():
    # Gains 1..5: mean 3, s² 2.5; variance 2.5 × (1/5 + 1/4) = 1.125; t(4) = 2.7764.
    scores = {"a": np.full(5, 10.0), "b": np.arange(11.0, 16)}
    gain = CorrectedFolds(METRICS["rmse"], scores, 1 / 4).gain("a", "b")
    assert (gain.estimate, gain.low, gain.high) == pytest.approx((3, 0.0551, 5.9449), abs=1e-4)


def test_folds_where_the_metric_is_undefined_are_left_out():
    folds = CorrectedFolds(METRICS["auc"], {"a": np.array([np.nan, 0.7, np.nan])}, 0.5)
    assert folds.score("a").estimate == 0.7
    assert np.isnan(folds.score("a").low)
    assert folds.score("a").side == 0


def test_the_bootstrap_of_a_mean_matches_the_paired_t_interval():
    y, a, b = np.random.default_rng(0).normal(size=(3, 200))
    gain = PairedBootstrap(METRICS["mae"], y, {"a": a[:, None], "b": b[:, None]}).gain("a", "b")
    expected = stats.ttest_rel(abs(y - b), abs(y - a)).confidence_interval()
    assert (gain.low, gain.high) == pytest.approx(tuple(expected), abs=0.015)


def test_copies_of_a_row_add_no_evidence_when_they_are_one_group():
    y, a, b = np.random.default_rng(0).normal(size=(3, 40))

    def width(copies, units):
        outputs = {"a": a.repeat(copies)[:, None], "b": b.repeat(copies)[:, None]}
        gain = PairedBootstrap(METRICS["mae"], y.repeat(copies), outputs, units=units).gain(*"ab")
        return gain.high - gain.low

    assert width(16, np.arange(40).repeat(16)) == pytest.approx(width(1, None), rel=0.1)
    assert width(16, None) == pytest.approx(width(1, None) / 4, rel=0.15)


def test_one_group_gives_no_interval():
    y = np.arange(10.0)
    outputs = {"a": y[:, None], "b": y[:, None] + 1}
    gain = PairedBootstrap(METRICS["mae"], y, outputs, units=np.zeros(10)).gain("a", "b")
    assert (gain.estimate, gain.side) == (1, 0)


def test_one_row_of_the_rare_class_cannot_decide_the_auc():
    y, chance = np.arange(500) == 499, np.linspace(0, 1, 500)
    outputs = {"a": np.column_stack([1 - chance, chance]), "b": np.full((500, 2), 0.5)}
    gain = PairedBootstrap(METRICS["auc"], y, outputs).gain("a", "b")
    assert (gain.estimate, gain.side) == (0.5, 0)


def test_the_baseline_check_tells_signal_from_guessing():
    rng = np.random.default_rng(0)
    y = (np.arange(1000) < 200).astype(int)
    problem = make_problem(pd.DataFrame({"x": rng.random(1000)}), y)
    truth, guess = y[problem.split.test], rng.random(len(problem.split.test))
    assert Baseline.fit(problem).constant == pytest.approx([0.8, 0.2])
    for chance, beats in ((guess, False), ((guess + truth) / 2, True)):
        check = check_against_baseline(problem, np.column_stack([1 - chance, chance]))
        assert (check.metric, check.baseline, check.beats_baseline) == ("auc", 0.5, beats)


def test_a_nearly_exact_regression_beats_the_baseline_on_few_rows():
    y = np.random.default_rng(0).normal(size=60)
    problem = make_problem(pd.DataFrame({"x": y}), y)
    check = check_against_baseline(problem, 0.95 * y[problem.split.test, None])
    assert (check.metric, check.beats_baseline) == ("r2", True)
    assert check.score > 0.99
