"""Each method's scores, the consensus of their ranks, and how alike two rankings are."""

import logging
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from tabnet_core.errors import MEMORY_REMEDY, TabNetLensError, is_out_of_memory
from tabnet_core.features.rankings.compute.association import Association
from tabnet_core.features.rankings.methods import CONSENSUS, Method, Ranking, all_methods
from tabnet_core.measures.baseline import BaselineCheck, check_against_baseline
from tabnet_core.models.arguments import check_choice, check_whole
from tabnet_core.models.registry import Models

MEASURES = {"spearman": "Spearman", "fuji": "FUJI area", "overlap": "Top-k overlap"}

_SHUFFLES = 20
_MOST_SIZES = 200
_log = logging.getLogger(__name__)


@dataclass
class FirstPass:
    """What the methods give on the real columns and all training rows. It fills as they finish."""

    rankings: dict[str, Ranking] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # method: why it has no ranking
    checks: dict[str, BaselineCheck] = field(default_factory=dict)  # by model, on the test rows
    associations: dict[str, Association] = field(default_factory=dict)  # by column

    def add(self, method: Method, models: Models) -> None:
        outcome = apply_method(method, models)
        if isinstance(outcome, str):
            self.skipped[method.key] = outcome
            return
        self.rankings[method.key] = outcome
        if method.model and method.model not in self.checks:
            problem = models.problem
            outputs = models.outputs(method.model, problem.codes[problem.split.test])
            self.checks[method.model] = check_against_baseline(problem, outputs)

    def require_a_ranking(self) -> None:
        if not self.rankings:
            reasons = " ".join(f"{key}: {reason}" for key, reason in self.skipped.items())
            raise TabNetLensError(f"No method gave a ranking. {reasons}")


def apply_method(method: Method, models: Models) -> Ranking | str:
    """The method's ranking, or the reason why there is none."""
    if not method.applies_to(models.problem):
        return "It applies to classification only."
    try:
        ranking = method.rank(models)
    except TabNetLensError as error:
        return str(error)
    except Exception as error:
        if is_out_of_memory(error):
            return f"It ran out of memory. {MEMORY_REMEDY}"
        _log.info("Ranking method %s failed", method.key, exc_info=True)
        return f"It failed with {type(error).__name__}: {error}"
    if ranking.scores.shape != (len(models.problem.names),):
        return "It did not give one score for each column."
    return ranking if np.isfinite(ranking.scores).all() else "Some of its scores are not numbers."


def to_ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """Rank 1 is the highest score. Ties share their best place, but ties at zero their worst."""
    best, worst = (scores.rank(ascending=False, method=method) for method in ("min", "max"))
    return best.mask((scores == 0) & (best > 1), worst)


def consensus_ranks(scores: pd.DataFrame, first: pd.Series | None = None) -> pd.Series:
    """Rank by the geometric mean of ranks: within each family, then over the families.

    A geometric mean cares more about first against fifth than about fiftieth against ninetieth.
    Each column's worst family is left out, so that one family's blind spot cannot sink it; that
    family only breaks ties. Columns marked in `first` come before all others.
    """
    families = [all_methods()[key].family for key in scores.columns]
    # Ties take their mean place here: hundreds of zeros must not all count as a good rank.
    logs = np.log(scores.rank(ascending=False))
    by_family = np.sort(logs.T.groupby(families).mean().dropna().to_numpy(), axis=0)
    kept = by_family[: max(1, len(by_family) - 1)]
    later = np.zeros(len(scores)) if first is None else ~first.to_numpy()
    keys = np.column_stack([later, kept.sum(axis=0), by_family.sum(axis=0)]).round(9)
    place = pd.Series(np.unique(keys, axis=0, return_inverse=True)[1].ravel(), scores.index)
    return place.rank(method="min").astype(int).rename(CONSENSUS)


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
    """The share of the top k that both have; ties at the edge count in part."""
    k = min(k, len(r))
    return float(np.minimum(_probability_in_top(r, k), _probability_in_top(s, k)).sum() / k)


def _probability_in_top(scores: np.ndarray, k: int) -> np.ndarray:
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
