"""A model is called useful only when it clearly is."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import make_problem
from tabnet_core.measures.baseline import check_against_baseline, check_folds


def check(y, outputs, **design):
    problem = make_problem(np.arange(len(y))[:, None], y, **design)
    return check_against_baseline(problem, outputs[problem.split.test])


def noise(kind, rng):
    """A target, outputs that know nothing of it, and the design."""
    each = np.arange(200)
    if kind == "groups":
        groups = each // 4
        y = rng.permutation(50)[groups] % 2
        return y, softmax(rng.normal(size=(50, 2))[groups], axis=1), {"groups": groups}
    if kind == "walk":
        y = rng.normal(size=200).cumsum()
        return y, y[169] + 0.3 * rng.normal(size=(200, 1)), {"times": each}
    y = np.digitize(each, {"rare": [7], "many": [7, 20, 60]}[kind])
    return y, softmax(rng.normal(size=(200, y.max() + 1)), axis=1), {}


@pytest.mark.parametrize("kind", ["rare", "many", "groups", "walk"])
def test_noise_passes_at_most_one_time_in_twenty(kind):
    rng, passed = np.random.default_rng(0), 0
    for seed in range(120):
        y, outputs, design = noise(kind, rng)
        passed += check(y, outputs, seed=seed, **design).beats_baseline
    assert passed <= 8


def test_folds_that_train_on_each_others_rows_keep_that_rate():
    rng, passed = np.random.default_rng(0), 0
    for _ in range(120):
        x, y = rng.normal(size=(100, 8)), rng.permutation(100) % 2
        folds, outputs = make_problem(x, y).folds(5, 0), []
        for fold in folds:
            train, test = fold.split.train, fold.split.test
            score = x[test] @ (x[train].T @ (y[train] - 0.5)) / 50
            outputs.append(softmax(np.c_[0 * score, score], axis=1))
        passed += check_folds(folds, outputs).beats_baseline
    assert passed <= 6


def test_following_a_drift_from_fold_to_fold_is_not_telling_rows_apart():
    rng, each = np.random.default_rng(0), np.arange(1200)
    rate = np.linspace(0.02, 0.98, 1200)
    folds = make_problem(each[:, None], rng.random(1200) < rate, times=each).folds(5, 0)
    rates = [np.full(len(fold.split.test), rate[fold.split.test].mean()) for fold in folds]
    found = check_folds(folds, [np.c_[1 - own, own] for own in rates])
    assert (found.score, found.beats_baseline) == (0.5, False)


def test_one_wild_cell_neither_makes_nor_breaks_a_model():
    y, error = np.random.default_rng(0).normal(size=(2, 1000))
    problem = make_problem(y[:, None], y)
    test = problem.split.test
    wild = np.arange(1000) == test[0]
    lucky = check_against_baseline(
        replace(problem, y=np.where(wild, 1e6, y)), np.where(wild, 1e6, error)[test, None]
    )
    assert lucky.score > 0.999
    assert not lucky.beats_baseline
    unlucky = check(y, np.where(wild, 1e6, y + 0.3 * error)[:, None])
    assert unlucky.score < -100
    assert unlucky.beats_baseline
    assert unlucky.skill == pytest.approx(0.88, abs=0.08)


def test_beating_a_baseline_that_drift_has_ruined_is_no_use():
    y = np.arange(1000.0)
    found = check(y, y[:, None] - 100, times=np.arange(1000))
    assert found.baseline < found.score < 0
    assert not found.beats_baseline


@pytest.mark.parametrize(("signal", "is_useful"), [(1.2, True), (0.1, False)])
def test_rare_classes_are_seen_and_a_clear_but_tiny_gain_is_no_use(signal, is_useful):
    rng = np.random.default_rng(0)
    y = rng.choice(4, 60_000, p=[0.94, 0.04, 0.015, 0.005])
    risk = signal * (y > 0) + rng.normal(size=len(y))
    outputs = softmax(np.c_[9 + 0 * risk, risk, risk, risk], axis=1)
    assert not outputs.argmax(axis=1).any()
    found = check(y, outputs)
    assert (found.metric, found.beats_baseline) == ("auc", is_useful)


@pytest.mark.parametrize("is_related", [True, False])
def test_a_rate_is_judged_by_deviance_though_it_explains_no_variance(is_related):
    rng = np.random.default_rng(0)
    x, other, years = *rng.normal(size=(2, 20_000)), rng.uniform(0.01, 1, 20_000)
    rate = 0.1 * np.exp(0.4 * x)
    problem = make_problem(x[:, None], rng.poisson(rate * years) / years, sample_weight=years)
    problem = replace(problem, target=problem.target.per("years"))
    said = (rate if is_related else 0.1 * np.exp(0.1 * other))[problem.split.test, None]
    found = check_against_baseline(problem, said)
    assert problem.score(said, METRICS["r2"]) < 0.02
    assert (found.metric, found.beats_baseline) == ("d2", is_related)
