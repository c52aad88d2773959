import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from tabnet_core import TabNetLensError
from tabnet_core.features.rankings.compute import scores as agreement
from tabnet_core.features.rankings.compute.scores import (
    agreement_matrix,
    fuji_area,
    fuji_curve,
    shuffled_fuji_curve,
    top_k_overlap,
)

# From the code of FUJI's authors.
PUBLISHED = [
    ([1, 0.9, 0.3, 0.14, 0.1], [0.8, 0.9, 0.3, 0.14, 0.1], [0.89444, 1, 1, 1, 1], 0.986806),
    ([4, 3, 2, 1], [1, 2, 3, 4], [0.25, 0.5, 0.75, 1], 0.625),
    ([1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 1, 1], 0.833333),
    ([0.26, 0.25, 0.25, 0.24], [0.24, 0.25, 0.25, 0.26], [0.92308, 0.97333, 0.98, 1], 0.971624),
]


@pytest.mark.parametrize(("r", "s", "curve", "area"), PUBLISHED)
def test_fuji_matches_the_published_values(r, s, curve, area):
    found = fuji_curve(np.array(r), np.array(s))
    assert found == pytest.approx(curve, abs=1e-5)
    assert fuji_area(found, len(r)) == pytest.approx(area, abs=1e-6)


def test_fuji_ignores_scale_and_clips_negative_scores():
    r, s = np.random.default_rng(0).normal(size=(2, 12))
    assert fuji_curve(r, s) == pytest.approx(fuji_curve(r.clip(0) * 1e-9, s.clip(0) * 7))


def test_the_shuffled_curve_exposes_flat_scores():
    steep, flat = 0.5 ** np.arange(10), 1 + np.arange(10) / 1000
    assert shuffled_fuji_curve(flat, flat).min() > 0.99
    assert shuffled_fuji_curve(steep, steep)[:3].max() < 0.45


def test_the_area_on_a_wide_table_is_close_to_that_over_every_k(monkeypatch):
    r, s = np.random.default_rng(0).exponential(size=(2, 900))
    thinned = fuji_area(fuji_curve(r, r + s), 900)
    monkeypatch.setattr(agreement, "_MOST_SIZES", 900)
    assert thinned == pytest.approx(fuji_area(fuji_curve(r, r + s), 900), abs=2e-3)


def test_overlap_shares_out_ties_at_the_edge():
    assert top_k_overlap(np.array([4, 3, 2, 1]), np.array([4, 1, 3, 2]), 2) == 0.5
    assert top_k_overlap(np.array([4, 3, 2, 1]), np.array([1, 0, 0, 0]), 2) == pytest.approx(2 / 3)


@pytest.mark.parametrize("measure", ["fuji", "spearman", "overlap"])
def test_matrices_are_symmetric_with_ones_on_the_diagonal(measure):
    scores = pd.DataFrame(np.random.default_rng(0).random((9, 3)), columns=list("abc"))
    matrix = agreement_matrix(scores, measure)
    np.testing.assert_allclose(matrix, matrix.T)
    np.testing.assert_allclose(np.diag(matrix), 1)
    if measure == "spearman":
        assert matrix.loc["a", "b"] == pytest.approx(spearmanr(scores.a, scores.b).statistic)


@pytest.mark.parametrize(("measure", "k"), [("kendall", None), ("overlap", 0)])
def test_an_unknown_measure_or_k_is_refused(measure, k):
    with pytest.raises(TabNetLensError, match="Use"):
        agreement_matrix(pd.DataFrame({"a": [1, 2]}), measure, k)
