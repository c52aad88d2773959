"""The findings as flat tables, for the library and for downloads."""

from collections.abc import Iterable

import pandas as pd

from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.needed.groups import ColumnGroups
from tabnet_core.features.rankings.needed.sentences import loss_text, note_on
from tabnet_core.features.rankings.sentences import source_of


def full_table(findings: Findings) -> pd.DataFrame:
    """A row for each column, in consensus order: scores, ranks, and what the repeats added."""
    parts = {} if findings.verdicts is None else {"verdict": findings.verdicts}
    best, worst = findings.rank_range
    for key in findings.all_ranks:
        if key != CONSENSUS:
            parts[f"{key}_score"] = findings.scores[key]
        parts[f"{key}_rank"] = findings.all_ranks[key]
        if findings.finished_repeats:
            parts[f"{key}_best_rank"], parts[f"{key}_worst_rank"] = best[key], worst[key]
        if findings.above_noise is not None:
            parts[f"{key}_above_noise"] = findings.above_noise[key]
    if findings.groups:
        needs = findings.groups.table()
        parts |= dict(needs.map(lambda c: "; ".join(c) if isinstance(c, list) else c).items())
    return pd.DataFrame(parts).loc[findings.order()].rename_axis("column").reset_index()


def rank_texts(findings: Findings, with_range: Iterable[str]) -> pd.DataFrame:
    """`✓ 2 (1–4)`: a tick for beating the decoys, the rank, and for these keys its range."""
    texts = findings.all_ranks.astype(str)
    for key in with_range:
        best, worst = (edge[key].astype(str) for edge in findings.rank_range)
        texts[key] += (" (" + best + "–" + worst + ")").where(best != worst, "")
    if findings.above_noise is None:
        return texts
    return texts.mask(findings.above_noise, "✓ " + texts)


def method_table(findings: Findings) -> pd.DataFrame:
    """A row for each method that gave a ranking. Test scores are NaN where it has no model."""
    rows = {}
    for method in findings.methods:
        check = findings.first.checks.get(method.model or "")
        rows[method.key] = {
            "family": method.family,
            "measures": f"{method.measures} {source_of(findings, method)}",
            "blind_to": method.blind_to,
            "rows": findings.first.rankings[method.key].rows,
            "metric": check and check.metric,
            "test_score": check and check.score,
            "baseline_score": check and check.baseline,
            "in_consensus": method.key in findings.counted,
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.astype({"test_score": float, "baseline_score": float})


def group_table(groups: ColumnGroups) -> pd.DataFrame:
    """The groups, for reading."""
    losses = {name: loss_text(need) for name, need in groups.needs.by_column.items()}
    rows = [(g, losses.get(name, ""), note_on(groups, name)) for name, g in groups.group_of.items()]
    heads = ["Group", f"{groups.needs.metric.label} lost without it (95% interval)", "Note"]
    return pd.DataFrame(rows, pd.Index(groups.group_of, name="Column"), heads)
