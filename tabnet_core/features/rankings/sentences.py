"""The findings in words. All of it is plain text that may hold the user's column names."""

from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd

from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import MOST_CLASSES
from tabnet_core.errors import quote_some
from tabnet_core.features.rankings.compute import scores
from tabnet_core.features.rankings.compute.association import PASSING_Q
from tabnet_core.features.rankings.compute.findings import NO_SIGNAL, Findings, evidence_of
from tabnet_core.features.rankings.compute.needed import FALSE_DISCOVERY_RATE, Needs
from tabnet_core.features.rankings.compute.noise_floor import RELIABLY, rows_a_repeat
from tabnet_core.features.rankings.compute.retraining import Proof
from tabnet_core.features.rankings.methods import (
    CONSENSUS,
    RANDOM,
    Method,
    all_methods,
    label_of,
    name_of,
)
from tabnet_core.measures.baseline import in_sentence, score_text
from tabnet_core.models.registry import MODEL_LABELS
from tabnet_core.runs.run import Run
from tabnet_core.words import counted, fixed_text, in_words, listed

VERDICT_KEY = (
    "Needed: a model refitted without it predicts unseen rows worse. Covered: it carries signal, "
    "but adds little to the others. No signal: no test finds any, and the rows rule out a "
    "medium effect."
)
_LIBRARIES = ("torch", "xgboost", "scikit-learn", "scipy", "numpy", "pandas")
_NUMBERS = dict(enumerate(["three", "four", "five", "six", "seven", "eight"], start=3))


def answer(findings: Findings) -> str:
    """What the leading methods agree on, and where they differ most."""
    keys = [key for key in findings.leading if key in findings.counted] or findings.counted
    verdicts, checks = findings.verdicts, findings.first.checks
    has_signal = any(own.passes for own in findings.first.associations.values())
    if findings.noise and not verdicts.leading:
        return "No column stands out from noise, so these rankings say nothing."
    if checks and len(findings.weak_models) == len(checks) and not has_signal:
        target = in_words([findings.problem.target.name or "the target"])
        return f"No model clearly predicts {target}, so these rankings may show only noise."
    if len(findings.scores) == 1:
        return f"{in_words(findings.order())} is the only column, so there is nothing to compare."
    return f"{_agreed(findings, keys)}{_differing(findings)}."


def _agreed(findings: Findings, keys: list[str]) -> str:
    ranks = findings.ranks[0].loc[findings.order(), keys]
    k = int(np.clip(len(ranks) // 3, 1, 5))
    votes = ((ranks <= k) & (ranks < ranks.max())).sum(axis=1)
    votes = votes.drop(findings.verdicts.names(NO_SIGNAL))
    most, count = max(votes, default=0), _NUMBERS.get(len(keys), len(keys))
    names = in_words(list(votes.index[votes == most]))
    place = "first" if k == 1 else f"in the top {k}"
    if len(keys) == 1:
        return f"{label_of(keys[0])} puts {names if most else 'no column'} {place}"
    every = listed([*map(name_of, keys)]) if len(keys) == 2 else f"the {count} methods"
    if 2 * most <= len(keys):
        return f"No column is {place} for {'both' if len(keys) == 2 else 'most of'} {every}"
    if most < len(keys):
        return f"Most of {every} put {names} {place}"
    others = list(votes.index[(2 * votes > len(keys)) & (votes < most)])[:3]
    start = f"Both {every}" if len(keys) == 2 else f"All {count} methods"
    return f"{start} put {names} {place}" + f", and most add {in_words(others)}" * bool(others)


def _differing(findings: Findings) -> str:
    for row in findings.widest_gap.to_dict("records"):
        why = row["reason"] and f": {row['reason'][0].lower()}{row['reason'][1:-1]}"
        return f"; they differ most on {in_words([row['column']])} ({_gap(findings, row)}){why}"
    return ""


def _gap(findings: Findings, row: dict) -> str:
    key = row["low_method"]
    low = f"{row['low_rank']:,} by {name_of(key)}"
    if why := findings.unranked.loc[row["column"], key]:
        low = f"{why} by {MODEL_LABELS[all_methods()[key].model or '']}"
    return f"rank {row['high_rank']} by {name_of(row['high_method'])}, {low}"


def disagreement_lines(findings: Findings) -> list[str]:
    rows = findings.disagreements.to_dict("records")
    return [f"{row['column']}: {_gap(findings, row)}. {row['reason']}".strip() for row in rows]


def own_lines(findings: Findings) -> list[str]:
    """How each of the user's rankings stands to the consensus."""
    lines, consensus = [], findings.ranks[0][CONSENSUS]
    for name, own in findings.own.items():
        pair = pd.DataFrame({"own": own.scores, "ours": -consensus}).dropna()
        spearman = pair.corr("spearman").iloc[0, 1] if len(pair) > 2 else np.nan
        line = f"Your ranking {name} scores {len(pair):,} of the {len(consensus):,} columns"
        if not np.isnan(spearman):
            line += (
                f", and agrees {_degree(spearman)} with the methods' consensus on their order "
                f"(Spearman {fixed_text(spearman)})"
            )
        lines.append(f"{line}.")
    return lines


def shares_note(findings: Findings) -> str:
    note = "Each bar is a column's share of all the importance that a method hands out."
    if count := len(findings.repeat_scores):
        note += f" Lines span the least and the most in {counted(count, 'repeat')} and this fit."
    if len(findings.counted) < len(findings.methods):
        note += " Grey bars are of a model that did not learn."
    return f"{note} {weights_note(findings)}".strip()


def weights_note(findings: Findings) -> str:
    if findings.problem.design.weights is None:
        return ""
    gaps = {f"{m.without_weights} in {m.family}" for m in findings.methods if m.without_weights}
    return f"Rows count by their weights{f', except for {listed(sorted(gaps))}' if gaps else ''}."


def cautions(findings: Findings) -> list[str]:
    """Models that did not learn, and columns that look like ids."""
    notes = []
    if weak := findings.weak_models:
        left_out = len(findings.counted) < len(findings.methods)
        found = [f"{MODEL_LABELS[m]} ({score_text(findings.first.checks[m])})" for m in weak]
        notes.append(
            f"Not clearly better than the baseline on the test rows: {', '.join(found)}. "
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


def needed_basis(needs: Needs) -> str:
    if needs.too_few:
        more = "A column that is not called needed here may well be, with more data."
        return " ".join([more, *needs.limits])
    rate = f"at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}"
    return " ".join([VERDICT_KEY, f"Tested on {evidence_of(needs)}, {rate}.", *needs.limits])


def smallest_answer(needs: Needs, columns: int) -> str:
    """Empty when nothing was learned, or there is nothing to choose from."""
    if (
        not needs.smallest_set
        or needs.smallest_score is None
        or needs.with_all is None
        or columns == 1
    ):
        return ""
    metric, count = needs.metric, len(needs.smallest)
    scorer = "On the rows that chose it, a small XGBoost model"
    if needs.scored_rows:
        scorer = f"On {needs.scored_rows:,} test rows that had no part in the choice, XGBoost"
    score = f"{scorer} scores {in_sentence(metric)} {metric.format(needs.smallest_score)}"
    if count == columns:
        return f"The smallest set is all {columns:,} columns. {score} with them."
    return (
        f"The smallest set has {count:,} of the {columns:,} columns. {score} with "
        f"{'it' if count == 1 else 'them'}, and {metric.format(needs.with_all)} with all."
    )


def association_answer(findings: Findings) -> str:
    found = findings.first.associations
    passed = {name: own for name, own in found.items() if own.passes}
    rate = f"at a false discovery rate of {PASSING_Q:.0%}"
    if not passed:
        return f"No column is related to the target on its own, {rate}."
    start = (
        f"{len(passed):,} of {counted(len(found), 'column')} {'is' if len(passed) == 1 else 'are'} "
        f"related to the target one at a time, {rate}"
    )
    sized = {name: abs(own.size.estimate) for name, own in passed.items() if own.direction}
    if not sized:
        return f"{start}."
    name = max(sized, key=sized.__getitem__)
    return f"{start}. Most strongly, {passed[name].in_words}."


def model_scores(findings: Findings) -> str:
    if not (checks := findings.first.checks):
        return ""
    first = next(iter(checks.values()))
    metric = METRICS[first.metric]
    found = [f"{MODEL_LABELS[name]} {metric.format(own.score)}" for name, own in checks.items()]
    label, baseline = in_sentence(metric), metric.format(first.baseline)
    return f"Test {label}: {', '.join(found)}; baseline {baseline}."


def source_of(findings: Findings, method: Method) -> str:
    """On which rows and which model a method's scores were measured."""
    ranking, split = findings.first.rankings[method.key], findings.problem.split
    available = len(split.valid if method.rows == "validation" else split.train)
    share = "all" if ranking.rows == available else f"a sample of {ranking.rows:,} of the"
    parts = [f"On {share} {available:,} {method.rows} rows.", ranking.note]
    if method.without_weights and findings.problem.design.weights is not None:
        parts.append(f"The weights are not used for {method.without_weights}.")
    if method.model in findings.first.checks:
        score = score_text(findings.first.checks[method.model])
        parts.append(f"{MODEL_LABELS[method.model]}'s test score: {score} for the baseline.")
    return " ".join(part for part in parts if part)


def repeats_note(findings: Findings) -> str:
    if findings.repeats is None:
        return ""
    count, problem = len(findings.repeat_scores), findings.problem
    classes = f" of the {MOST_CLASSES} commonest classes" * (len(problem.classes) > MOST_CLASSES)
    return (
        f"In each of {counted(count, 'repeat')}, smaller models were fitted on up to "
        f"{rows_a_repeat(problem):,} training rows{classes}, with "
        f"{findings.repeats['is_decoy'].sum() // count:,} shuffled copies of real columns added as "
        f"decoys. A column beats the decoys if, in {ceil(RELIABLY * count)} of the repeats, it "
        "scores above the best decoy of its type."
    )


def agreement_answer(findings: Findings) -> str:
    """How alike the orders of different families are. SAN's variants would outvote the rest."""
    family = {key: all_methods()[key].family for key in findings.leading}
    matrix = findings.scores.corr("spearman")
    pairs = {(a, b): matrix.loc[a, b] for a, b in combinations(family, 2) if family[a] != family[b]}
    values = pd.Series(pairs, dtype=float).dropna()
    if values.empty:
        return "No two families of methods give orders to compare."
    best = values.index[np.isclose(values, values.max())]
    most = f"; {listed([*map(name_of, best[0])])} agree most" * (len(best) == 1 < len(values))
    return (
        f"The main methods agree {_degree(values.median())} on the order (median Spearman "
        f"between families {fixed_text(values.median())}){most}."
    )


def _degree(spearman: float) -> str:
    return "closely" if spearman >= 0.8 else "in part" if spearman >= 0.4 else "little"


def pair_note(findings: Findings, first: str, second: str) -> str:
    pair, count = findings.sizes[list(dict.fromkeys([first, second]))], len(findings.scores)
    spearman, fuji, overlap = (
        scores.agreement_matrix(pair, m).iloc[0, -1] for m in scores.MEASURES
    )
    by_luck = scores.shuffled_fuji_curve(pair[first].to_numpy(), pair[second].to_numpy())
    return (
        f"{label_of(first)} and {name_of(second)} share {overlap:.0%} of their top "
        f"{scores.default_k(count)}. Spearman is {fixed_text(spearman)}, and the FUJI area "
        f"{fuji:.2f}, where shuffled scores give {scores.fuji_area(by_luck, count):.2f}."
    )


def proof_answer(proof: Proof) -> str:
    """Whose top columns give new models the best scores."""
    metric, label, means = proof.metric, in_sentence(proof.metric), proof.mean_scores
    if proof.columns == 1:
        return "With a single column, all rankings are the same."
    if not proof.learned:
        return (
            f"Even with all columns this model is not clearly better than the baseline "
            f"({label} {metric.format(proof.with_all)}), so it cannot judge the rankings."
        )
    winner, *tied = proof.leaders
    if RANDOM in tied:
        return "No ranking picks columns clearly better than a random order."
    who = in_words([label_of(winner), *map(name_of, tied)], 3)
    lead = f"{who} pick columns about equally well" if tied else f"{who} picks columns best"
    return (
        f"{lead}: new models on the top columns average "
        f"{label} {metric.format(means[winner])}, against {metric.format(means[RANDOM])} "
        "for a random order."
    )


def methods_paragraph(findings: Findings, run: Run) -> str:
    """This run's rows, split, settings, versions and references, to be pasted into a paper."""
    problem, spec, needs = findings.problem, run.spec, findings.needs
    train, valid, test = map(len, vars(problem.split).values())
    methods = [
        " ".join([name_of(m.key), f"({m.reference})" * bool(m.reference)]) for m in findings.methods
    ]
    settings = ", ".join(f"{key}={value}" for key, value in spec.tabnet.items())
    versions = [f"{name} {run.versions[name]}" for name in _LIBRARIES if name in run.versions]
    parts = [
        f"We ranked {counted(len(problem.names), 'column')} as predictors of {spec.target} "
        f"({problem.task}) in {len(problem.y):,} rows, split {spec.split.describe()} into "
        f"{train:,} training, {valid:,} validation and {test:,} test rows (seed {spec.seed}).",
        f"Importances were computed without the test rows, by {listed(methods)}.",
        f"All models had their default settings{settings and f', but for TabNet ({settings})'}.",
        "Classes were weighted equally." * spec.balance_classes,
        f"{listed(spec.exclude)} took no part." * bool(spec.exclude),
        weights_note(findings),
        model_scores(findings),
        "The consensus is the geometric mean of ranks within and then across families of methods, "
        "without each column's worst family and without models that did not beat the baseline.",
        repeats_note(findings),
        "Rankings were compared by Spearman's correlation and by FUJI (Petković and others, arXiv "
        "2008.02216).",
    ]
    if findings.first.associations:
        unit = {"group": "groups", "time": "stretches of time"}.get(problem.design.kind)
        parts.append(
            "Each column's own association with the target was tested by Spearman's, the "
            "Kruskal–Wallis or the chi-squared test, numbers also in five bands"
            f"{f', and by a score test over whole {unit}' if unit else ''}; q-values follow "
            "Benjamini and Hochberg (1995)."
        )
    if needs and not needs.too_few:
        parts.append(
            "A column was called needed if both shuffling it and refitting without it raised the "
            f"out-of-fold loss of gradient-boosted trees (one-sided t-tests on {evidence_of(needs)}"
            f", false discovery rate {FALSE_DISCOVERY_RATE:.0%}); "
            "near duplicates were tested as one."
        )
        parts += [*needs.limits, smallest_answer(needs, len(problem.names))]
    parts.append(f"We used TabNet Lens {run.versions['tabnet-lens']}, with {listed(versions)}.")
    return " ".join(filter(None, parts))
