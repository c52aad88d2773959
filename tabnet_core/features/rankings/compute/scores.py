"""Each method's scores and the user's own, their consensus, and how alike two rankings are."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.errors import (
    MEMORY_REMEDY,
    TabNetLensError,
    TabNetLensWarning,
    is_out_of_memory,
    quote_some,
)
from tabnet_core.features.rankings.compute.association import Association
from tabnet_core.features.rankings.methods import CONSENSUS, RANDOM, Method, Ranking, all_methods
from tabnet_core.measures.baseline import BaselineCheck, check_against_baseline
from tabnet_core.models.arguments import check_choice, check_whole
from tabnet_core.models.registry import Models
from tabnet_core.runs.run import Run
from tabnet_core.words import counted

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


_MOST_RANKINGS, _LONGEST_NAME = 4, 40


@dataclass(frozen=True)
class OwnRanking:
    scores: dict[str, float]  # by the table's names; higher matters more
    unmatched: list[str]  # names in it that are no column to rank

    def filled(self, names: Sequence[str]) -> pd.Series:
        """The columns that it does not list come last."""
        scores = pd.Series(self.scores).reindex(names)
        lowest, spread = scores.min(), np.ptp(scores.dropna())
        return scores.fillna(0 if lowest > 0 else lowest - (spread or 1) / len(names))

    def caution(self, name: str) -> str:
        if not (count := len(self.unmatched)):
            return ""
        return (
            f"In the ranking {name!r}, {counted(count, 'name matches', 'names match')} no column "
            f"that is ranked here: {quote_some(self.unmatched, 20)}. Check the spelling."
        )


@dataclass(frozen=True)
class OwnRankings:
    """A choice that is kept with the run."""

    by_name: dict[str, OwnRanking]


def own_rankings(run: Run) -> dict[str, OwnRanking]:
    return chosen.by_name if (chosen := run.choice(OwnRankings)) else {}


def add_rankings(run: Run, rankings: Mapping[str, OwnRanking]) -> None:
    """One of the same name is replaced."""
    run.choose(OwnRankings(_few_enough({**own_rankings(run), **rankings})))


def checked_rankings(given: Any, names: Sequence[str]) -> dict[str, OwnRanking]:
    """From scores by column, by the ranking's name. It warns of names that match no column."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TabNetLensError(
            "Give each ranking a name, and scores by column, as in {'expert': {'age': 3}}."
        )
    found = {str(name): matched(str(name), scores, names) for name, scores in given.items()}
    for caution in filter(None, (own.caution(name) for name, own in found.items())):
        warnings.warn(caution, TabNetLensWarning, stacklevel=3)
    return _few_enough(found)


def matched(name: str, scores: Any, names: Sequence[str]) -> OwnRanking:
    """A name that differs from one column's only in case, spaces or underscores is that column."""
    if name in (CONSENSUS, RANDOM, *all_methods()) or not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise TabNetLensError(
            f"A ranking cannot be called {name!r}. Give it a name of up to {_LONGEST_NAME} "
            "characters that is none of our methods'."
        )
    if isinstance(scores, pd.DataFrame):
        scores = read_ranking(scores)
    if not isinstance(scores, pd.Series | Mapping):
        raise TabNetLensError(f"The ranking {name!r} has no names. Pass a Series by column name.")
    cells = pd.Series(scores).dropna().rename(str)
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    if bad := list(values.index[~np.isfinite(values)]):
        raise TabNetLensError(
            f"In the ranking {name!r}, the score of {quote_some(bad)} is not a finite number. "
            "Correct it, or leave it blank."
        )
    loose = pd.Series(names, [_loosely(own) for own in names], dtype=object)
    exact, alike = set(names), loose[~loose.index.duplicated(keep=False)].to_dict()
    values = values.rename(lambda own: own if own in exact else alike.get(_loosely(own), own))
    if twice := list(values.index[values.index.duplicated()].unique()):
        raise TabNetLensError(
            f"The ranking {name!r} scores {quote_some(twice)} more than once. Keep one score each."
        )
    if not (known := values.index.isin(exact)).any():
        raise TabNetLensError(
            f"No name in the ranking {name!r} is a column that is ranked here. "
            f"Use names such as {quote_some(list(names))}."
        )
    return OwnRanking(values[known].to_dict(), list(values.index[~known]))


def read_ranking(table: pd.DataFrame) -> pd.Series:
    """Scores by name, from two columns in either order. Under the heading "rank", 1 is the best."""
    if table.shape[1] != 2:
        raise TabNetLensError(
            f"A ranking has two columns, a name and a score, and this has {table.shape[1]:,}. "
            "Keep just those two."
        )
    is_number = list(map(pd.api.types.is_numeric_dtype, table.dtypes))
    (_, names), (heading, scores) = [*table.items()][:: -1 if is_number == [True, False] else 1]
    if _loosely(str(heading)) in ("rank", "ranks") and any(is_number):
        scores = scores.max() + 1 - scores
    return scores.set_axis(names.astype(object))[names.notna().to_numpy()]


def _loosely(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _few_enough(rankings: dict[str, OwnRanking]) -> dict[str, OwnRanking]:
    if len(rankings) > _MOST_RANKINGS:
        raise TabNetLensError(f"At most {_MOST_RANKINGS} rankings of your own fit. Remove one.")
    return rankings
