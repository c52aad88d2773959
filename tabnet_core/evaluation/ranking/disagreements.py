"""The columns on which methods differ most, with a reason where the data supports one."""

import numpy as np
import pandas as pd
from scipy.stats import entropy

from tabnet_core.data.problem import Problem
from tabnet_core.evaluation.ranking.decoys import count_levels
from tabnet_core.evaluation.ranking.findings import Findings
from tabnet_core.rankers.method import sample_rows
from tabnet_core.rankers.methods.mutual_information import (
    corrected_information,
    to_levels,
    with_shuffles,
)

FIELDS = ["column", "high_method", "high_rank", "low_method", "low_rank", "reason"]

_MOST_LISTED = 8
_ROWS_FOR_LIKENESS = 2_000
_ALIKE_CORRELATION, _ALIKE_INFORMATION = 0.9, 0.6
_MANY_LEVELS = 50
_FLAT_SPREAD = 0.25  # the range of the scores, as a share of the largest


def is_flat(scores: pd.Series) -> bool:
    """Whether a method's scores differ so little that their order says next to nothing."""
    return len(scores) > 1 and np.ptp(scores) <= _FLAT_SPREAD * scores.abs().max()


def largest_disagreements(findings: Findings) -> pd.DataFrame:
    """Columns that one method puts near the top and another far below, the widest gap first."""
    keys = [key for key in findings.counted if not is_flat(findings.scores[key])]
    if len(keys) < 2:
        return pd.DataFrame(columns=FIELDS)
    ranks, count = findings.ranks[keys], len(findings.ranks)
    # A tie at zero is last place shared, not a place in the top.
    best = ranks.where(findings.scores[keys] > 0, count).min(axis=1)
    worst = ranks.max(axis=1)
    notable = (best <= np.clip(count / 3, 2, 10)) & (worst - best >= np.clip(count / 4, 2, 15))
    gaps = ((worst + 1) / (best + 1))[notable].nlargest(_MOST_LISTED)
    levels = count_levels(findings.problem)["levels"]
    listed = []
    for name in gaps.index:
        own = ranks.loc[name]
        high = own[findings.scores.loc[name, keys] > 0].idxmin()
        reason = " ".join(_reasons(findings, name, own, levels))
        listed.append((name, high, own[high], own.idxmax(), own.max(), reason))
    return pd.DataFrame(listed, columns=FIELDS)


def _reasons(findings: Findings, name: str, ranks: pd.Series, levels: pd.Series) -> list[str]:
    reasons = []
    if twin := near_duplicate(findings.problem, name):
        reasons.append(
            f"It nearly duplicates {twin!r}: a model can use either, while methods without a "
            "model credit both."
        )
    for method in (method for method in findings.methods if method.key in ranks):
        own, others = ranks[method.key], ranks.drop(method.key)
        scores = findings.scores[method.key]
        if not method.sees_interactions and own >= others.median() + 2:
            floor = findings.noise.floor.loc[name, method.key] if findings.noise else 0
            if scores[name] <= max(floor, 0.02 * scores.max()) and _backed(findings, name):
                reasons.append("It has no effect on its own, so it acts with other columns.")
        many = (
            levels[name] >= max(_MANY_LEVELS, levels.median()) and levels.min() < levels[name] / 4
        )
        if method.favours_many_levels and many and own <= min(others.min(), others.median() - 2):
            reasons.append(
                f"It has {levels[name]:,} distinct values, and {method.label.lower()} favours "
                "columns with many."
            )
    return reasons


def _backed(findings: Findings, name: str) -> bool:
    """Whether the column seems to matter: by the noise floor, or else by a top consensus rank."""
    if findings.above_noise is not None:
        return bool(findings.above_noise.loc[name, "consensus"])
    return findings.consensus[name] <= max(2, len(findings.consensus) / 4)


def near_duplicate(problem: Problem, name: str) -> str | None:
    """The column most like this one, if they are close: by Spearman, or by shared information."""
    codes = problem.codes[sample_rows(problem.split.train, _ROWS_FOR_LIKENESS, 0)]
    index, is_category = problem.names.index(name), problem.encoder.is_category
    likeness = np.zeros(len(is_category))  # 1 is the threshold of either measure
    both_numbers = ~is_category & ~is_category[index]
    if both_numbers.any():
        likeness[both_numbers] = _spearman(codes[:, both_numbers], codes[:, index])
        likeness /= _ALIKE_CORRELATION
    own = with_shuffles(to_levels(codes[:, index], None if is_category[index] else 16), seed=0)
    for other in np.flatnonzero(~both_numbers):
        levels = to_levels(codes[:, other], None if is_category[other] else 16)
        content = np.mean([entropy(np.bincount(levels)), entropy(np.bincount(own[0]))])
        likeness[other] = corrected_information(levels, own) / (content or 1) / _ALIKE_INFORMATION
    likeness[index] = 0
    return problem.names[likeness.argmax()] if likeness.max() >= 1 else None


def _spearman(columns: np.ndarray, own: np.ndarray) -> np.ndarray:
    """In absolute value. Blanks take the middle rank, and constant columns give 0."""
    ranks = pd.DataFrame(np.column_stack([own, columns])).rank(pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    return np.abs(unit[:, 0] @ unit[:, 1:])
