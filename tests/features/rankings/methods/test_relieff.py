import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings.methods import _neighbours as neighbours
from tabnet_core.features.rankings.methods import filters as module
from tabnet_core.features.rankings.methods._neighbours import nearest_in_groups
from tabnet_core.features.rankings.methods.filters import RELIEFF, as_points, relieff, rrelieff
from tabnet_core.models.registry import Models


def all_rows(score, codes, y, k, is_category=None):
    codes = np.array(codes, dtype=np.float32)
    is_category = np.zeros(codes.shape[1], bool) if is_category is None else np.array(is_category)
    points, columns = as_points(codes, is_category)
    return np.bincount(columns, score(points, np.array(y), np.arange(len(y)), k))


def test_relieff_matches_a_case_worked_by_hand():
    # A number with range 10 and a category. With one neighbour:
    #   row  hit (diffs)    miss (diffs)
    #   0    1 (.2, 1)      2 (.6, 0)
    #   1    0 (.2, 1)      3 (.8, 0)
    #   2    3 (.4, 1)      0 (.6, 0)
    #   3    2 (.4, 1)      1 (.8, 0)
    scores = all_rows(relieff, [[0, 0], [2, 5], [6, 0], [10, 5]], [0, 0, 1, 1], 1, [False, True])
    assert scores == pytest.approx([(2.8 - 1.2) / 4, -1])


def test_misses_are_weighted_by_class_priors_and_a_lone_row_has_no_hit():
    # Priors 1/2, 1/4, 1/4. Rows 0 and 1 weigh both other classes 1/2; rows 2 and 3 weigh class 0
    # at 2/3 and the other at 1/3.
    rows = [
        -0.1 + (0.5 + 1.0) / 2,
        -0.1 + (0.4 + 0.9) / 2,
        0.4 * 2 / 3 + 0.5 / 3,
        0.9 * 2 / 3 + 0.5 / 3,
    ]
    assert all_rows(relieff, [[0], [1], [5], [10]], [0, 0, 1, 2], 1) == pytest.approx(
        [np.mean(rows)]
    )


def test_rrelieff_matches_a_case_worked_by_hand():
    # Nearest rows are 1, 0, 1: diff(a) is .25, .25, .75 and diff(y) is .1, .1, .9.
    n_y, n_a, n_ya = 1.1, 1.25, 0.025 + 0.025 + 0.675
    expected = n_ya / n_y - (n_a - n_ya) / (3 - n_y)
    assert all_rows(rrelieff, [[0], [1], [4]], [0.0, 1.0, 10.0], 1) == pytest.approx([expected])


def test_relieff_matches_fast_select(import_oracle):
    fast_select = import_oracle("fast_select")
    rng = np.random.default_rng(0)
    codes = np.column_stack([rng.normal(size=(200, 5)), rng.integers(4, size=(200, 2))])
    y = np.digitize(codes[:, 0] * codes[:, 1] + (codes[:, 5] == 2), [0, 1.2])
    expected = fast_select.ReliefF(n_neighbors=10, backend="cpu").fit(codes, y).feature_importances_
    scores = all_rows(relieff, codes, y, 10, [False] * 5 + [True] * 2)
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_neighbours_match_a_full_distance_matrix():
    rng = np.random.default_rng(1)
    points = (rng.integers(0, 24, size=(530, 7)) / 16).astype(np.float32)  # exact sums, with ties
    groups = np.where(np.arange(530) < 2, 2, rng.integers(2, size=530))
    distances = np.minimum(np.abs(points[:, None] - points), 1).sum(axis=2)
    found = nearest_in_groups(points, groups, np.arange(530), 3, np.arange(530))
    for row in range(530):
        order = [other for other in np.argsort(distances[row], kind="stable") if other != row]
        for group in range(3):
            expected = [other for other in order if groups[other] == group] + [-1, -1]
            assert found[row, group].tolist() == expected[:3]


@pytest.mark.parametrize("classes", [2, 3])
def test_xor_is_found_among_noise_of_mixed_types_with_blanks(classes):
    rng = np.random.default_rng(classes)
    a, b = rng.integers(classes, size=(2, 800))
    X = pd.DataFrame(rng.normal(size=(800, 6))).add_prefix("noise")
    X = X.assign(
        a=np.take(["红", "绿", "蓝"], a), b=b + rng.random(800) / 2, flag=rng.random(800) > 0.5
    )
    X = X.mask(rng.random(X.shape) < 0.05)
    scores = pd.Series(RELIEFF.rank(Models(make_problem(X, (a + b) % classes))).scores, X.columns)
    assert set(scores.nlargest(2).index) == {"a", "b"}
    assert scores.between(-1, 1).all()
    assert (scores < 0).any()


def test_a_blank_that_tells_the_class_counts():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = pd.DataFrame({"noise": rng.random(300), "gappy": np.where(y, np.nan, rng.random(300))})
    noise, gappy = RELIEFF.rank(Models(make_problem(X, y))).scores
    assert gappy > 0.2 > noise


def test_a_long_table_is_sampled_says_so_and_needs_little_memory(monkeypatch):
    monkeypatch.setattr(module, "_SEARCH_CELLS", 2e8)
    X = np.random.default_rng(0).random((50_000, 4))
    models = Models(make_problem(X, X[:, 0] > 0.5))
    RELIEFF.rank(models)  # loads the compiled search
    tracemalloc.start()
    ranking = RELIEFF.rank(models)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # a rows × rows matrix would take 4,900 MB
    assert ranking.rows < 2_000
    assert "35,000 rows" in ranking.note
    assert ranking.scores.argmax() == 0


def test_rows_of_one_unit_are_never_neighbours():
    points, units = np.array([[0.0], [0.1], [0.5], [0.7]]), np.array([0, 0, 1, 1])
    found = nearest_in_groups(points, np.zeros(4), np.arange(4), 1, units)
    assert found.ravel().tolist() == [2, 2, 1, 1]


def test_it_works_where_numba_has_nowhere_to_cache(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    monkeypatch.setattr(neighbours, "_compiled_search", neighbours._compiled_search.__wrapped__)
    assert all_rows(relieff, [[0], [1], [9], [10]], [0, 0, 1, 1], 1) == pytest.approx([0.75])
