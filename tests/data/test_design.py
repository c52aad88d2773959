import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabnet_core.data.design import Design, neighbour_likeness, stratified_sample
from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import make_problem


def limits(interval):
    return interval.low, interval.high


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_the_share_of_independent_rows_has_wilsons_interval(hits):
    expected = stats.binomtest(hits, 40).proportion_ci(method="wilson")
    assert limits(Design(40).mean(np.arange(40) < hits)) == pytest.approx(tuple(expected))


def test_a_mean_of_equal_groups_has_the_t_interval_of_the_groups_means():
    values = np.random.default_rng(0).normal(size=(12, 5))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    design = Design(60, groups=np.arange(12).repeat(5))
    assert limits(design.mean(values.ravel())) == pytest.approx(tuple(expected))


def test_all_of_the_rows_is_exactly_all_and_none_exactly_none():
    for rows in range(5, 200):
        every, none = (Design(rows).mean(np.full(rows, value)) for value in (True, False))
        assert (every.estimate, every.high, none.estimate, none.low) == (1, 1, 0, 0)


def test_rows_outside_the_mask_count_for_nothing():
    values, among = np.r_[1.0, 2, 6, np.nan], np.arange(4) < 3
    assert limits(Design(4).mean(values, among)) == limits(Design(3).mean(values[:3]))
    assert np.isnan(Design(4).mean(values, among & False).estimate)


@pytest.mark.parametrize("kind", ["groups", "times", "weights"])
def test_a_share_is_covered_where_the_plain_interval_fails(kind):
    rng, own, plain = np.random.default_rng(0), [], []
    for _ in range(200):
        hidden, design = rng.normal(size=500), Design(500, weights=rng.lognormal(0, 1.2, 500))
        if kind == "groups":
            design = Design(500, groups=np.arange(20).repeat(25))
            hidden += rng.normal(size=20)[design.groups]
        elif kind == "times":
            hidden = np.convolve(rng.normal(size=519), np.ones(20), "valid")
            design = Design(500, times=np.arange(500)).following(hidden)
        found, naive = design.mean(hidden > 0), Design(500).mean(hidden > 0)
        own.append(found.low < 0.5 < found.high)
        plain.append(abs(found.estimate - 0.5) < (naive.high - naive.low) / 2)
    assert np.mean(own) > 0.9
    assert np.mean(plain) < 0.75


def test_a_weight_counts_as_that_many_copies_in_every_score():
    rng = np.random.default_rng(0)
    y, copies, p = rng.integers(0, 2, 80), rng.integers(1, 5, 80), rng.random(80)
    for metric in METRICS.values():
        outputs = p[:, None] if metric.for_regression else np.column_stack([1 - p, p])
        found = Design(80, weights=copies / 100).bootstrap(metric, y, {"m": outputs}).score("m")
        expected = metric.score(y.repeat(copies), outputs.repeat(copies, axis=0))
        assert found.estimate == pytest.approx(expected)
        assert found.low < expected < found.high


def test_lift_and_excess_tell_a_real_difference_from_none():
    rng, design, inside = np.random.default_rng(0), Design(600), np.arange(600) < 100
    real, none = rng.random(600) < np.where(inside, 0.6, 0.2), rng.random(600) < 0.3
    assert design.lift(real, inside).estimate == pytest.approx(real[:100].mean() / real.mean())
    assert design.lift(real, inside).low > 1 > design.lift(none, inside).low
    assert design.excess_p_value(real, inside) < 0.001 < design.excess_p_value(none, inside)


def test_stretches_of_time_are_unbroken_and_longer_for_a_slow_target():
    rng = np.random.default_rng(0)
    times = rng.permutation(2000) // 2
    for y, count in ((rng.normal(size=2000), 17), (times * 0.5, 10)):
        problem = make_problem(pd.DataFrame({"x": times}), y, times=times)
        test = problem.design.take(problem.split.test)
        assert (np.diff(test.units[np.argsort(test.times)]) >= 0).all()
        assert len(np.unique(test.units)) == count


def test_shuffles_and_halves_keep_groups_whole_and_series_slow():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 9, 30)))
    design = Design(len(groups), groups=groups)
    for moved in (groups[design.shuffle(groups, rng)], design.half(rng)):
        assert (pd.Series(moved).groupby(groups).nunique() == 1).all()
    slow = np.convolve(rng.normal(size=419), np.ones(20), "valid")
    copy = slow[Design(400, times=np.arange(400)).following(slow).shuffle(slow, rng)]
    assert neighbour_likeness(copy[:, None])[0] > 0.8
    assert (copy != slow).mean() > 0.9


def test_a_sample_keeps_the_shares_and_the_rare_class():
    strata = np.repeat([0, 1, 2], [800, 198, 2])
    rows = stratified_sample(np.arange(1000), strata, 100, np.random.default_rng(0))
    assert np.bincount(strata[rows]) == pytest.approx([79, 20, 1], abs=0.5)


def test_copies_of_a_row_at_one_time_stay_copies_in_a_shuffle():
    rng = np.random.default_rng(0)
    record = rng.permutation(np.arange(300).repeat(3))
    x, y = rng.normal(size=(2, 300))[:, record]
    X = pd.DataFrame({"x": x, "unhashable": [[1]] * 900})
    copy = x[make_problem(X, y, times=record // 10).design.shuffle(x, rng)]
    assert (pd.Series(copy).groupby(record).nunique() == 1).all()
    assert sorted(copy) == sorted(x)
    assert abs(np.corrcoef(copy, x)[0, 1]) < 0.2


def test_rows_that_only_look_alike_are_no_copies():
    rng, day = np.random.default_rng(0), np.arange(900) // 30
    flags = pd.DataFrame(rng.random((900, 3)) < 0.5)
    assert make_problem(flags, flags[0], times=day).design.records is None
    weather = pd.DataFrame({"rain": rng.normal(size=30)[day]})
    assert make_problem(weather, rng.random(900) < 0.5, times=day).design.records is None
