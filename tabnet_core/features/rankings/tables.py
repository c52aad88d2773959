"""The findings as flat tables, for the library and for downloads."""

from typing import Any

import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.needed.groups import COVERED, NEEDED, NO_SIGNAL, ColumnGroups
from tabnet_core.features.rankings.needed.sentences import cover_note, loss_text
from tabnet_core.features.rankings.sentences import source_of
from tabnet_core.words import in_words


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


def rank_texts(findings: Findings, names: list[str], ranges: bool) -> pd.DataFrame:
    """`✓ 2 (1–4)`: a tick for beating the decoys, the rank, and its range if asked for."""
    texts = findings.all_ranks.loc[names].astype(str)
    if ranges:
        best, worst = (edge.loc[names].astype(str) for edge in findings.rank_range)
        texts += (" (" + best + "–" + worst + ")").where(best != worst, "")
    if findings.above_noise is not None:
        texts = texts.mask(findings.above_noise.loc[names, texts.columns], "✓ " + texts)
    return texts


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
    """The three groups, for reading."""
    needs, rows = groups.needs, {}
    for need in needs.needed:
        for name in need.columns:
            others = [other for other in need.columns if other != name]
            note = f"as one with {in_words(others)}" if others else ""
            rows[name] = (NEEDED, loss_text(need), note)
    rows |= {name: (COVERED, "", cover_note(needs, name)) for name in groups.covered}
    rows |= dict.fromkeys(groups.no_signal, (NO_SIGNAL, "", ""))
    heads = ["Group", f"{needs.metric.label} lost without it (95% interval)", "Note"]
    return pd.DataFrame(list(rows.values()), pd.Index(rows, name="Column"), heads)


def class_output(problem: Problem, label: Any) -> int:
    """The output for a class: by default the second of two, else the first."""
    if label is None:
        return int(len(problem.classes) == 2)
    if label not in problem.classes:
        choices = f"one of {quote_some(problem.classes)}" if problem.classes else "no label"
        raise TabNetLensError(f"label={label!r} is not a class of the target. Pass {choices}.")
    return problem.classes.index(label)
