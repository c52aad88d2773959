"""The findings in words. All of it is plain text that may hold the user's column names."""

from itertools import combinations

import numpy as np
import pandas as pd

from tabnet_core.errors import quote_some
from tabnet_core.features.rankings import agreement
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.method import Method
from tabnet_core.features.rankings.needed.result import TOLERANCE
from tabnet_core.features.rankings.needed.sentences import needed_answer
from tabnet_core.features.rankings.noise_floor import MATTERS, NOISE, RELIABLY, UNCLEAR
from tabnet_core.features.rankings.registry import label_of
from tabnet_core.features.rankings.repeats import rows_a_repeat
from tabnet_core.features.rankings.retraining import RANDOM, Proof
from tabnet_core.measures.baseline import score_text
from tabnet_core.measures.metrics import METRICS
from tabnet_core.measures.thinning import MOST_CLASSES
from tabnet_core.models.registry import MODEL_LABELS
from tabnet_core.words import counted, in_words, listed

_CLAUSES = {
    MATTERS: ("clearly matters", "clearly matter", 5),
    UNCLEAR: ("is unclear", "are unclear", 3),
    NOISE: ("cannot be told from noise", "cannot be told from noise", 3),
}
_MOST_NOISE_NAMED = 10


def lead(findings: Findings) -> str:
    """The best answer so far: which columns are needed, or else which matter."""
    return needed_answer(findings.groups) if findings.groups else answer(findings)


def leaders(findings: Findings, key: str = CONSENSUS) -> list[str]:
    """About three of the best columns, with any that tie with them. None where all tie."""
    ranks = findings.all_ranks.loc[findings.order(key), key]
    return list(ranks.index[(ranks <= min(3, len(ranks) // 2)) & (ranks < ranks.max())])


def answer(findings: Findings) -> str:
    """Which columns matter, which are unclear and which cannot be told from noise."""
    if findings.verdicts is None:
        top = leaders(findings)
        start = f"{in_words(top)} {'ranks' if len(top) == 1 else 'rank'} highest"
        return f"{start if top else 'No column stands out'}; the noise floor is not measured yet."
    verdicts = findings.verdicts[findings.order()]
    if (verdicts == NOISE).all():
        return "No column can be told from noise."
    clauses = [] if (verdicts == MATTERS).any() else ["No column clearly matters"]
    for verdict, (singular, plural, most) in _CLAUSES.items():
        names = list(verdicts.index[verdicts == verdict])
        if verdict == NOISE and len(names) > _MOST_NOISE_NAMED:
            clauses.append(f"the other {len(names):,} {plural}")
        elif names:
            clauses.append(f"{in_words(names, most)} {singular if len(names) == 1 else plural}")
    return f"{'; '.join(clauses)}."


def basis(findings: Findings) -> str:
    """What the answer rests on."""
    used = [method for method in findings.methods if method.key in findings.counted]
    families = len({method.family for method in used})
    text = f"From {counted(len(used), 'method')} in {counted(families, 'family', 'families')}"
    done, planned = findings.finished_repeats, findings.planned_repeats
    if findings.verdicts is None:
        return f"{text}. A high rank alone does not show that a column matters."
    repeats = f"{done} repeats" if done >= planned else f"{done} of {planned} repeats so far"
    if len(findings.problem.classes) > MOST_CLASSES:
        repeats += f", which like Retraining use the {MOST_CLASSES} commonest classes"
    return f"{text}, each set against shuffled decoy columns in {repeats}."


def cautions(findings: Findings) -> list[str]:
    """Rows that look dependent, models that did not learn, and columns that look like ids."""
    notes = [findings.dependence] if findings.dependence else []
    if weak := findings.weak_models:
        left_out = len(findings.counted) < len(findings.methods)
        scores = [f"{MODEL_LABELS[m]} ({score_text(findings.first.checks[m])})" for m in weak]
        notes.append(
            f"Not clearly better than the baseline on the test rows: {', '.join(scores)}. "
            "A ranking from such a model may mean nothing"
            + (", so it is left out of the consensus." if left_out else ".")
        )
    if ids := _id_like(findings):
        notes.append(
            f"Nearly every row has its own value in {quote_some(ids)}, as in an id. Models can "
            "memorise such a column and rank it high; leave it out unless it is a quantity."
        )
    return notes


def _id_like(findings: Findings) -> list[str]:
    """Categories, or whole numbers that count the rows, with almost no value repeated."""
    problem = findings.problem
    distinct = findings.levels.to_numpy() >= 0.95 * len(problem.split.train)
    found = []
    for index in np.flatnonzero(distinct & (len(problem.split.train) >= 20)):
        values, kind = problem.codes[:, index], problem.encoder.columns[index].kind
        counting = (values % 1 == 0).all() and np.ptp(values) < 2 * len(values)
        if kind == "category" or (kind == "number" and counting):
            found.append(problem.names[index])
    return found


def ranks_legend(findings: Findings, has_ranges: bool) -> str:
    parts = ["1 is the most important."]
    if findings.noise:
        parts.append("✓ marks a column that reliably beats its decoys.")
    if has_ranges and findings.finished_repeats:
        parts.append("Brackets hold the best and the worst rank seen.")
    if "tabnet" in findings.scores and (unused := (findings.scores["tabnet"] == 0).sum()) > 1:
        parts.append(f"TabNet leaves {unused:,} columns unused, and last; a repeat may use them.")
    return " ".join(parts)


def model_scores(findings: Findings) -> str:
    checks = findings.first.checks
    if not checks:
        return ""
    first = next(iter(checks.values()))
    metric = METRICS[first.metric]
    scores = [
        f"{label} {metric.format(checks[name].score)}"
        for name, label in MODEL_LABELS.items()
        if name in checks
    ]
    return f"Test {metric.label}: {', '.join(scores)}; baseline {metric.format(first.baseline)}."


def source_of(findings: Findings, method: Method) -> str:
    """On which rows and which model a method's scores were measured."""
    ranking, split = findings.first.rankings[method.key], findings.problem.split
    available = len(split.valid if method.rows == "validation" else split.train)
    share = "all" if ranking.rows == available else f"a sample of {ranking.rows:,} of the"
    parts = [f"On {share} {available:,} {method.rows} rows.", ranking.note]
    if method.model in findings.first.checks:
        score = score_text(findings.first.checks[method.model])
        parts.append(f"{MODEL_LABELS[method.model]}'s test score: {score} for the baseline.")
    return " ".join(part for part in parts if part)


def repeats_note(findings: Findings) -> str:
    if findings.repeats is None:
        return "Ranges and decoys appear here as the repeats finish."
    rows = rows_a_repeat(len(findings.problem.split.train))
    decoys = findings.repeats["is_decoy"].sum() // findings.finished_repeats
    return (
        f"Each repeat trains new models on up to {rows:,} training rows, with {decoys:,} shuffled "
        "copies of real columns added as decoys. A bar spans the best and worst rank seen. "
        f"A column passes for a method when, in at least {RELIABLY:.0%} of the repeats, it beats "
        "the best score that any decoy of its type and number of levels reached."
    )


def agreement_answer(findings: Findings) -> str:
    """How alike the orders of different families are."""
    family = {method.key: method.family for method in findings.methods}
    matrix = findings.scores.corr("spearman")
    pairs = {(a, b): matrix.loc[a, b] for a, b in combinations(family, 2) if family[a] != family[b]}
    values = pd.Series(pairs, dtype=float).dropna()
    if values.empty:
        return "No two families of methods give orders to compare."
    middle = values.median()
    degree = "closely" if middle >= 0.8 else "in part" if middle >= 0.4 else "little"
    best = values.index[np.isclose(values, values.max())]
    most = (
        f"; {listed([*map(label_of, best[0])])} agree most" if len(best) == 1 < len(values) else ""
    )
    return (
        f"Methods of different families agree {degree} on the order (median Spearman "
        f"{middle:z.2f}){most}."
    )


def pair_note(findings: Findings, first: str, second: str) -> str:
    pair, count = findings.scores[[first, second]], len(findings.scores)
    spearman, fuji, overlap = (
        agreement.agreement_matrix(pair, measure).iloc[0, 1] for measure in agreement.MEASURES
    )
    chance = agreement.fuji_area(agreement.shuffled_fuji_curve(*pair.to_numpy().T), count)
    return (
        f"FUJI area {fuji:.2f}, where shuffled scores give {chance:.2f}. "
        f"Spearman {'undefined' if np.isnan(spearman) else format(spearman, 'z.2f')}. "
        f"They share {overlap:.0%} of their top {agreement.default_k(count)}."
    )


def proof_note(proof: Proof) -> str:
    return (
        f"Each point is a new model, fitted on {proof.training_rows:,} training rows and scored on "
        f"{proof.test_rows:,} test rows. The winner has the highest curve on average. A score "
        f"is kept when it gives up at most {TOLERANCE:.0%} of the gain over the baseline "
        f"({proof.metric.format(proof.baseline)}). Winner and k are picked on the same test rows, "
        "so they look a little better here than they will on new ones."
    )


def proof_answer(proof: Proof) -> str:
    """Which ranking wins, and the smallest k that keeps the score."""
    metric = proof.metric
    if proof.columns == 1:
        return "With a single column, all rankings are the same."
    if not proof.learned:
        return (
            f"Even with all columns this model is not clearly better than the baseline "
            f"({metric.label} {metric.format(proof.with_all)}), so it cannot judge the rankings."
        )
    winner, *tied = proof.leaders
    if RANDOM in tied:
        start = f"No ranking clearly beats a random order, not even {label_of(winner)}"
    elif tied:
        start = f"{label_of(winner)} shares the lead with {in_words([*map(label_of, tied)], 2)}"
    else:
        start = f"{label_of(winner)} wins on this table"
    if proof.smallest_k is None or proof.smallest_k_score is None:
        return f"{start}."
    with_all = f"{metric.format(proof.with_all)} with all {proof.columns:,}"
    if proof.smallest_k == proof.columns:
        return f"{start}. No shorter list keeps the score: {metric.label} {with_all} columns."
    top = "top column keeps" if proof.smallest_k == 1 else f"top {proof.smallest_k} columns keep"
    score = f"{metric.label} {metric.format(proof.smallest_k_score)}"
    return f"{start}. Its {top} the score: {score}, against {with_all}."
