"""The columns on which methods differ most, with a reason where the data supports one."""

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.design import unit_ranks
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.method import Method
from tabnet_core.features.rankings.methods import mutual_information as mi
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.registry import MODEL_LABELS

FIELDS = ["column", "high_method", "high_rank", "low_method", "low_rank", "reason"]

_MOST_LISTED = 8
_ROWS_FOR_LIKENESS = 2_000
_ALIKE_CORRELATION, _ALIKE_INFORMATION = 0.9, 0.6
_MANY_LEVELS = 50
_STRETCHED = 0.05  # the middle 80% of the values, as a share of their range


def largest_disagreements(findings: Findings) -> pd.DataFrame:
    """Columns that one method puts near the top and another far below, the widest gap first."""
    keys = [m.key for m in findings.methods if m.key in findings.counted and not m.erratic]
    if len(keys) < 2:
        return pd.DataFrame(columns=FIELDS)
    ranks, count = findings.ranks[keys], len(findings.ranks)
    # A score of nothing is no vote for a column, even where all the others are lower still.
    earned = ranks.where(findings.scores[keys] > 0, count)
    best, worst = earned.min(axis=1), ranks.max(axis=1)
    notable = (best <= np.clip(count / 2, 2, 10)) & (worst - best >= np.clip(count / 3, 2, 15))
    gaps = ((worst + 5) / (best + 5))[notable].nlargest(_MOST_LISTED)
    listed = []
    for name in gaps.index:
        high, low = earned.loc[name].idxmin(), ranks.loc[name].idxmax()
        reasons = [
            _duplicate(findings.problem, name),
            _no_effect_alone(findings, name, ranks.loc[name]),
            _many_levels(all_methods()[high], name, ranks.loc[name], findings.levels),
            _stretched(all_methods()[low], findings.problem, name),
        ]
        if (model := all_methods()[low].model) and findings.scores.loc[name, low] == 0:
            reasons.append(f"{MODEL_LABELS[model]} never uses it.")
        listed.append((name, high, best[name], low, worst[name], " ".join(filter(None, reasons))))
    return pd.DataFrame(listed, columns=FIELDS)


def _no_effect_alone(findings: Findings, name: str, ranks: pd.Series) -> str:
    """For a column that seems to matter, yet that a one-column method cannot tell from noise."""
    if findings.above_noise is None:
        matters = findings.consensus[name] <= max(2, len(findings.consensus) / 4)
    else:
        matters = findings.above_noise.loc[name, CONSENSUS]
    for key in (m.key for m in findings.methods if not m.sees_interactions and m.key in ranks):
        scores = findings.scores[key]
        floor = findings.noise.floor.loc[name, key] if findings.noise else 0.02 * scores.max()
        if matters and scores[name] <= floor and ranks[key] >= ranks.drop(key).median() + 2:
            return "It has no effect on its own, so it acts together with other columns."
    return ""


def _many_levels(high: Method, name: str, ranks: pd.Series, levels: pd.Series) -> str:
    many = levels[name] >= max(_MANY_LEVELS, 4 * levels.min(), levels.median())
    if many and high.favours_many_levels and ranks[high.key] < ranks.drop(high.key).min():
        return f"It has {levels[name]:,} distinct values, and {high.label.lower()} favours many."
    return ""


def _stretched(low: Method, problem: Problem, name: str) -> str:
    index = problem.names.index(name)
    if not low.scales_by_range or problem.encoder.is_category[index]:
        return ""
    values = pd.Series(problem.codes[problem.split.train, index])
    least, lower, upper, most = values.quantile([0, 0.1, 0.9, 1])
    if upper - lower < _STRETCHED * (most - least):
        return f"A few extreme values stretch its range, so to {low.label} most rows look alike."
    return ""


def _duplicate(problem: Problem, name: str) -> str:
    """Names the likest column, if it is close by Spearman, or by shared information."""
    codes = problem.codes[sample_rows(problem.split.train, _ROWS_FOR_LIKENESS, 0)]
    index, is_category = problem.names.index(name), problem.encoder.is_category
    ranks, both_numbers = unit_ranks(codes), ~is_category & ~is_category[index]
    likeness = np.abs(ranks[:, index] @ ranks) / _ALIKE_CORRELATION  # 1 is either threshold
    own = mi.with_shuffles(
        mi.to_levels(codes[:, index], None if is_category[index] else 16), seed=0
    )
    for other in np.flatnonzero(~both_numbers):
        levels = mi.to_levels(codes[:, other], None if is_category[other] else 16)
        content = (mi.entropy(levels) + mi.entropy(own[0])) / 2
        likeness[other] = (
            mi.corrected_information(levels, own) / (content or 1) / _ALIKE_INFORMATION
        )
    likeness[index] = 0
    twin = problem.names[likeness.argmax()]
    reason = f"It nearly duplicates {twin!r}, and a model can use either."
    return reason if likeness.max() >= 1 else ""
