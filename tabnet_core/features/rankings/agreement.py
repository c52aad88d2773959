"""How alike two rankings are: FUJI (Petković and others), Spearman, and top-k overlap."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from tabnet_core.models.arguments import check_choice, check_whole

MEASURES = {"spearman": "Spearman", "fuji": "FUJI area", "overlap": "Top-k overlap"}

_SHUFFLES = 20
_MOST_SIZES = 200


def list_sizes(columns: int) -> np.ndarray:
    """Every k up to `columns`; for wide tables, every small k and then ever larger steps."""
    if columns <= _MOST_SIZES:
        return np.arange(1, columns + 1)
    return np.unique(np.geomspace(1, columns, _MOST_SIZES).round().astype(int))


def fuji_curve(r: np.ndarray, s: np.ndarray) -> np.ndarray:
    """The fuzzy Jaccard index of the two top-k sets, for each k of `list_sizes`."""
    sizes = list_sizes(len(r))
    (inside_r, degree_r), (inside_s, degree_s) = _memberships(r, sizes), _memberships(s, sizes)
    union = inside_r | inside_s
    return np.minimum(degree_r, degree_s).sum(axis=1, where=union) / union.sum(axis=1)


def _memberships(scores: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which columns are in each top k, and to what degree: both (sizes, columns)."""
    scores = np.clip(scores, 0, None).astype(float)
    order = np.argsort(-scores, kind="stable")
    threshold = scores[order[sizes - 1], None]
    ones = np.ones((len(sizes), len(scores)))
    degree = np.divide(scores, threshold, out=ones, where=scores < threshold)
    return order.argsort() < sizes[:, None], degree


def fuji_area(curve: np.ndarray, columns: int) -> float:
    """The curve's trapezoid mean over k."""
    return float(np.trapezoid(curve, list_sizes(columns)) / (columns - 1)) if columns > 1 else 1.0


def shuffled_fuji_curve(r: np.ndarray, s: np.ndarray) -> np.ndarray:
    """What the same two sets of scores give by chance. It is high for flat or sparse scores."""
    rng = np.random.default_rng(0)
    return np.mean([fuji_curve(r, rng.permutation(s)) for _ in range(_SHUFFLES)], axis=0)


def top_k_overlap(r: np.ndarray, s: np.ndarray, k: int) -> float:
    """The share of the top k that both have; ties at the edge count by their chance to be in."""
    k = min(k, len(r))
    return float(np.minimum(_chance_in_top(r, k), _chance_in_top(s, k)).sum() / k)


def _chance_in_top(scores: np.ndarray, k: int) -> np.ndarray:
    edge = np.sort(scores)[-k]
    above, tied = scores > edge, scores == edge
    return above + tied * (k - above.sum()) / tied.sum()


def default_k(columns: int) -> int:
    return int(np.clip(round(columns / 3), 1, 10))


def agreement_matrix(scores: pd.DataFrame, measure: str, k: int | None = None) -> pd.DataFrame:
    """Methods × methods. Spearman is NaN for a method whose scores are all equal."""
    check_choice("measure", measure, tuple(MEASURES))
    k = default_k(len(scores)) if k is None else check_whole("k", k, least=1)
    if measure == "spearman":
        return scores.corr("spearman")
    matrix = pd.DataFrame(np.nan, index=scores.columns, columns=scores.columns)
    for a, b in combinations_with_replacement(scores.columns, 2):
        r, s = scores[a].to_numpy(), scores[b].to_numpy()
        matrix.loc[a, b] = matrix.loc[b, a] = (
            fuji_area(fuji_curve(r, s), len(r)) if measure == "fuji" else top_k_overlap(r, s, k)
        )
    return matrix
