"""The answers of the Rankings page."""

import json
from math import floor, log10
from typing import Any

import pandas as pd

from tabnet_core.data.intervals import Interval
from tabnet_core.display.labels import shorten
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.features.rankings import charts, row_charts, sentences
from tabnet_core.features.rankings.compute import stages
from tabnet_core.features.rankings.compute.findings import ColumnVerdict, Findings, Verdicts
from tabnet_core.features.rankings.compute.stages import FIRST_PASS
from tabnet_core.features.rankings.methods import CONSENSUS, all_methods, label_of
from tabnet_core.models.arguments import check_choice
from tabnet_core.words import fixed_text, in_words, listed

CHAPTER = Chapter(40, "Rankings")

_TOP_COLUMNS = 12
_MEANINGS = {
    "spearman": "The correlation of two orders: 1 is the same, 0 unrelated and −1 reversed.",
    "fuji": "FUJI compares the top-k sets at every k and forgives near misses in score. It "
    "flatters flat or sparse scores, so read it against the value for shuffled scores.",
    "overlap": "The share of the top k columns that both methods pick.",
}
# These stand whatever TabNet is worth: `Findings` sets aside each model that did not learn.
_OF_METHODS: dict[str, Any] = {"after": FIRST_PASS[:1], "is_finding": False}
_AFTER_REPEATS: dict[str, Any] = {**_OF_METHODS, "improved_by": stages.VERDICT_STAGES}
_EARLY: dict[str, Any] = {**_OF_METHODS, "improved_by": FIRST_PASS}
_TESTED: dict[str, Any] = {**_AFTER_REPEATS, "after": (stages.find_needed,)}
_RETRAINED: dict[str, Any] = {**_OF_METHODS, "after": (stages.retrain,)}


def _findings(subject: Subject, *methods: str) -> Findings:
    """The run's findings, which must hold these methods."""
    if (findings := stages.read_findings(subject.run, subject.problem)) is None:
        raise DoesNotApply("No method has given a ranking. Resume the run, or see why it failed.")
    for key in methods:
        check_choice("method", key, tuple(findings.scores))
    return findings


@view("Importance by method", plot="rankings", answer="ranking", chapter=CHAPTER, **_AFTER_REPEATS)
def importances(subject: Subject) -> Answer:
    """The six main methods side by side, with their ranges over the repeats."""
    findings = _findings(subject)
    shown = {*findings.order()[:_TOP_COLUMNS], *findings.widest_gap["column"]}
    names = [name for name in findings.order() if name in shown]
    failures = [
        f"{label_of(key)} gave no ranking. {reason}"
        for key, reason in findings.first.skipped.items()
        if key in all_methods() and all_methods()[key].applies_to(findings.problem)
    ]
    unmatched = filter(None, (own.caution(name) for name, own in findings.own.items()))
    keys, count = [*findings.leading, *findings.own], len(findings.scores)
    top = f"The top {len(names)} of {count:,} columns, by consensus." * (len(names) < count)
    return Answer(
        sentences.answer(findings),
        figure=lambda: charts.shares_chart(findings, keys, names, subject.narrow),
        points=sentences.own_lines(findings),
        cautions=[*sentences.cautions(findings), *failures, *unmatched],
        notes=[top, sentences.shares_note(findings)],
    )


@view("Which columns are needed", plot="needed", answer="needed", chapter=CHAPTER, **_TESTED)
def needed(subject: Subject) -> Answer:
    """The score that is lost without each needed column."""
    findings = _findings(subject)
    if (needs := findings.needs) is None:
        raise DoesNotApply("The needed columns have not been tested yet.")
    twins = [need for need in needs.needed if len(need.columns) > 1][:6]
    notes = [
        f"{in_words([need.name])}: {in_words(need.columns)}, tested as one."
        if need.name
        else f"{in_words(need.columns)} stand in for each other: one is needed."
        for need in twins
    ]
    return Answer(
        findings.verdicts.sentence,
        figure=(lambda: charts.needed_chart(needs, subject.narrow)) if needs.needed else None,
        table=lambda: _verdict_table(findings.verdicts, needs.metric.label),
        basis=sentences.needed_basis(needs),
        notes=[*notes, sentences.association_answer(findings)],
    )


def _verdict_table(verdicts: Verdicts, metric: str) -> pd.DataFrame:
    passed = [found for own in verdicts.grouped if (found := own.association) and found.passes]
    outcomes = {found.outcome for found in passed if found.direction}
    heading = f"{shorten(min(outcomes))} is" if len(outcomes) == 1 else "Direction"

    def row(own: ColumnVerdict) -> dict[str, str]:
        found, change = own.association, ""
        is_sized = found is not None and bool(found.direction)
        if found and is_sized and found.passes:
            change = f"{found.outcome}: " * (len(outcomes) > 1) + found.change
        return {
            "Column": own.name,
            "Verdict": ", ".join(filter(None, [own.group, own.note])).replace(", by ", " by "),
            "TabNet": own.use,
            f"{metric} lost without it": _loss_text(own.need.loss) if own.need else "",
            "Own correlation": found.size.in_words(fixed_text) if found and is_sized else "",
            "q-value": found.q_text if found and not found.drifts else "",
            heading: change,
        }

    return pd.DataFrame(map(row, verdicts.grouped)).set_index("Column")


def _loss_text(loss: Interval) -> str:
    """`0.031 (0.024 to 0.038)`, to the second digit of the estimate or three decimals."""
    decimals = min(5, max(3, 1 - floor(log10(abs(loss.estimate))))) if abs(loss.estimate) > 0 else 3
    return loss.in_words(lambda value: fixed_text(value, decimals))


@view("The smallest set", answer="smallest_set", chapter=CHAPTER, **_TESTED)
def smallest_set(subject: Subject) -> Answer:
    findings = _findings(subject)
    needs, count = findings.needs, len(findings.scores)
    if not needs or not (sentence := sentences.smallest_answer(needs, count)):
        raise DoesNotApply("There is no smallest set, since trees cannot predict the target.")
    return Answer(sentence, basis=f"{listed(needs.smallest)}." * (len(needs.smallest) < count))


@view("Ranks by method", chapter=CHAPTER, **_OF_METHODS)
def ranks(subject: Subject) -> Answer:
    findings = _findings(subject)
    notes = ["1 is the most important."]
    if findings.noise:
        notes.append("Brackets hold the best and the worst rank seen. ✓: it beats the decoys.")
    return Answer(
        table=lambda: rank_texts(findings).rename(columns=label_of).rename_axis("Column"),
        notes=[*notes, sentences.model_scores(findings)],
    )


def rank_texts(findings: Findings) -> pd.DataFrame:
    """`✓ 2 (1–4)`, or why there is no rank, in the order of the consensus."""
    texts, best, worst = (frame.astype(str) for frame in findings.ranks)
    texts += (" (" + best + "–" + worst + ")").where(best != worst, "")
    if findings.above_noise is not None:
        texts = texts.mask(
            findings.above_noise.reindex(columns=texts.columns, fill_value=False), "✓ " + texts
        )
    why = findings.unranked.assign(**{CONSENSUS: ""})
    return texts.mask(why != "", why).loc[findings.order()]


@view("How far the methods agree", plot="agreement", chapter=CHAPTER, **_EARLY)
def agreement(subject: Subject, measure: str = "spearman", k: Any = None) -> Answer:
    """How far each pair of methods agrees, by "spearman", "fuji" or "overlap"."""
    findings = _findings(subject)
    if min(findings.scores.shape) < 2:
        raise DoesNotApply("Agreement needs at least two methods and two columns.")
    return Answer(
        sentences.agreement_answer(findings),
        figure=lambda: charts.agreement_heatmap(findings.sizes, measure, k, subject.narrow),
        notes=[_MEANINGS[check_choice("measure", measure, tuple(_MEANINGS))]],
    )


@view("Largest disagreements", chapter=CHAPTER, **_OF_METHODS)
def disagreements(subject: Subject) -> Answer:
    if not (lines := sentences.disagreement_lines(_findings(subject))):
        return Answer("No column is near the top for one method and far down for another.")
    return Answer(points=lines, notes=["A reason is given only where the data supports one."])


@view("Each column's rank by two methods", plot="rank_slopes", **_EARLY)
def rank_slopes(subject: Subject, first: str = "tabnet", second: str = "shap_xgboost") -> Answer:
    """Each column's rank by two methods."""
    findings = _findings(subject, first, second)
    return Answer(
        sentences.pair_note(findings, first, second),
        figure=lambda: charts.slope_chart(findings, first, second),
    )


@view("FUJI for each number of top columns", plot="fuji", **_EARLY)
def fuji(subject: Subject, first: str = "tabnet", second: str = "shap_xgboost") -> Answer:
    """How alike two methods' top k columns are, for each k."""
    sizes = _findings(subject, first, second).sizes
    return Answer(
        figure=lambda: charts.fuji_chart(sizes, first, second),
        notes=[f"Thin lines set {label_of(first)} against the other methods."],
    )


@view("Raw scores", plot="ranking_scores", **_EARLY)
def ranking_scores(subject: Subject) -> Answer:
    """Each method's raw scores."""
    findings = _findings(subject)
    scores = findings.scores.loc[findings.order()[: charts.MOST_COLUMNS]]
    return Answer(figure=lambda: charts.scores_chart(scores, subject.narrow))


@view("Ranks and scores over the repeats", plot="stability", **_AFTER_REPEATS)
def stability(subject: Subject, method: str | None = None) -> Answer:
    """Each rank's range, and one method's scores beside those of decoys."""
    findings = _findings(subject)
    key = check_choice("method", method or findings.counted[0], tuple(findings.first.rankings))
    names, own = findings.order()[: charts.MOST_COLUMNS], all_methods()[key]
    return Answer(
        own.measures,
        basis=f"Blind to: {own.blind_to} {sentences.source_of(findings, own)}",
        figure=lambda: charts.stability_chart(findings, key, names, subject.narrow),
        notes=[sentences.repeats_note(findings)],
    )


@view("Retraining on the top columns", plot="retraining", chapter=CHAPTER, **_RETRAINED)
def retraining(subject: Subject, evaluator: str = "boosted") -> Answer:
    """The test score with each ranking's top k columns, of a "boosted" or "linear" model."""
    job = stages.retraining_job(subject.run)
    job = job if job.result_so_far else subject.run.job(stages.retrain)
    if not (proofs := job.result_so_far):
        raise DoesNotApply("Retraining has not been asked for.")
    proof = proofs.by_evaluator[check_choice("evaluator", evaluator, tuple(proofs.by_evaluator))]
    return Answer(
        sentences.proof_answer(proof) if job.status.done else "",
        figure=lambda: charts.retraining_chart(proof, subject.narrow),
        download=lambda: pd.DataFrame({"k": proof.sizes, **proof.curves}),
        notes=[
            f"Each point is a quick new model, fitted on {proof.training_rows:,} training rows and "
            f"scored on {proof.test_rows:,} test rows. The average gives small k more weight. The "
            "best ranking is picked on those rows, so its lead may be smaller on new ones."
        ],
    )


@view(
    "Which way columns push", plot="direction", after=FIRST_PASS, chapter=CHAPTER, shows_rows=True
)
def direction(subject: Subject, model: str = "tabnet", label: Any = None) -> Answer:
    """Signed SHAP values of "tabnet" or "xgboost", for one class."""
    shap = _findings(subject).shap(model, label)
    return Answer(
        figure=lambda: row_charts.beeswarm(subject.problem, shap, subject.narrow),
        notes=[
            f"From the {label_of(f'shap_{model}')} on up to {len(shap):,} training rows. Values "
            "describe this model, not causes. Effects says which directions would survive training "
            "again."
        ],
    )


@view("One column's SHAP values", plot="dependence", after=FIRST_PASS, shows_rows=True)
def dependence(
    subject: Subject,
    column: str | None = None,
    colour_by: str | None = None,
    model: str = "tabnet",
    label: Any = None,
) -> Answer:
    """One column's SHAP values against its own values."""
    shap = _findings(subject).shap(model, label)
    for name in {column, colour_by} - {None}:
        position_of("column", name, list(shap))
    shown = column or str(shap.abs().mean().idxmax())
    return Answer(
        figure=lambda: row_charts.dependence_plot(subject.problem, shap, shown, colour_by),
        notes=["Spread at one value suggests that the effect depends on other columns."],
    )


@view("SAN's attention, row by row", plot="san_attention", shows_rows=True, **_OF_METHODS)
def san_attention(subject: Subject) -> Answer:
    """SAN's attention for a sample of rows."""
    findings = _findings(subject, "san")
    return Answer(figure=lambda: row_charts.attention_heatmap(findings, subject.narrow))


@view("Methods", chapter=CHAPTER, **_OF_METHODS)
def methods(subject: Subject) -> Answer:
    findings = _findings(subject)
    rows = [(m.label, m.measures, m.blind_to) for m in findings.methods]
    return Answer(
        sentences.methods_paragraph(findings, subject.run),
        table=lambda: pd.DataFrame(rows, columns=["Method", "Measures", "Blind to"]),
        download=findings.table,
    )


VIEWS = (
    importances, needed, smallest_set, ranks, agreement, disagreements, rank_slopes,
    fuji, ranking_scores, stability, retraining, direction, dependence, san_attention, methods,
)  # fmt: skip


def as_json(subject: Subject) -> dict[str, Any]:
    findings = stages.read_findings(subject.run, subject.problem)
    if findings is None:
        return {"ranking": None, "needed": None}
    words = {} if findings.floor_words is None else findings.floor_words
    places = findings.ranks[0].loc[findings.order()].to_dict("index")
    ranking = [{"column": n, "verdict": words.get(n), "ranks": places[n]} for n in places]
    if (needs := findings.needs) is None:
        return {"ranking": ranking, "needed": None}
    table = findings.verdicts.table().reset_index(names="column")
    return {
        "ranking": ranking,
        "needed": {
            "metric": needs.metric_key,
            "too_few_rows": needs.too_few,
            "columns": json.loads(table.to_json(orient="records", double_precision=15)),
            "smallest_set": needs.smallest_set,
            "smallest_set_score": needs.smallest_score,
            "score_with_all": needs.with_all,
        },
    }
