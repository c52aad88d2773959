"""The views of the Decide page. Without a `rule`, each is about the one stored with the run."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from tabnet_core.data.target import Threshold
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, view
from tabnet_core.features.decide import charts
from tabnet_core.features.decide.compute.rules import Far, Outcome
from tabnet_core.features.decide.compute.stages import design_of, score_rows
from tabnet_core.features.decide.views import sentences

_TEST_FIGURES = ("rows", "members", "acted", "found", "precision", "recall", "lift", "savings")
_SHOWN: dict[str, Any] = {"after": (score_rows,), "chapter": Chapter(100, "Decide")}
_UNWEIGHTED = " Rows count alike here, whatever their weight."
_NO_RULE = "No budget or costs are chosen yet. The Decide page turns either into a list."


def _outcome(
    subject: Subject, rule: Threshold | None, scope: str | None = None, *, needs_rule: bool = True
) -> Outcome:
    scores = subject.run.job(score_rows).result
    if not scores.classes:
        raise DoesNotApply("This is for classes. For a number, use plot.decide().")
    if (rule := rule or subject.target.threshold) is None and needs_rule:
        raise DoesNotApply(_NO_RULE)
    rule = rule or Threshold(subject.target.sought, 0.0)
    return Outcome(scores, rule, design_of(subject.problem, scores), scope)


@view("The decision", answer="decision", **_SHOWN)
def decision(
    subject: Subject, *, rule: Threshold | None = None, scope: str | None = None
) -> Answer:
    outcome = _outcome(subject, rule, scope)
    return Answer(
        sentences.answer(outcome),
        basis=sentences.rule_sentence(outcome) + _UNWEIGHTED * bool(subject.run.spec.weight),
        cautions=sentences.threshold_cautions(outcome),
    )


@view("How far rows are off", plot="range_distances", **_SHOWN)
def unusual(subject: Subject, *, rule: Far | None = None, scope: str | None = None) -> Answer:
    """How far the test rows lie from their ranges."""
    scores, far, trust = subject.run.job(score_rows).result, rule or Far(), subject.trust
    if scores.classes:
        raise DoesNotApply("Ranges are for a number. For classes, use plot.decide().")
    return Answer(
        sentences.unusual_answer(scores, far, scope or scores.scopes[0]),
        lambda: charts.distance_chart(scores, far),
        basis=sentences.unusual_evidence(scores, far, design_of(subject.problem, scores)),
        cautions=[trust.calibration_sentence] if trust and not trust.promises_ranges else [],
    )


@view("Gains", plot="decide", is_half=True, **_SHOWN)
def gains(subject: Subject, *, rule: Any = None, scope: str | None = None) -> Answer:
    """Gains for classes; for a number, the rows far outside their range."""
    scores = subject.run.job(score_rows).result
    if scores.classes:
        outcome = _outcome(subject, rule, needs_rule=False)
        told = "" if rule or subject.target.threshold else _NO_RULE
        return Answer(told, lambda: charts.gains_chart(outcome))
    if not subject.include_rows:
        raise DoesNotApply("This chart shows single rows.")
    return Answer(
        figure=lambda: charts.unusual_chart(scores, rule or Far(), scope), title="The rows"
    )


@view("Lift", plot="lift", is_half=True, **_SHOWN)
def lift(subject: Subject, *, rule: Threshold | None = None) -> Answer:
    """How many times as often the likeliest rows are of the class sought."""
    outcome = _outcome(subject, rule, needs_rule=False)
    return Answer(figure=lambda: charts.lift_chart(outcome))


@view("Cost", plot="decision_cost", is_half=True, **_SHOWN)
def cost(subject: Subject, *, rule: Threshold | None = None) -> Answer:
    """The cost of each threshold, at the stored costs."""
    if not (outcome := _outcome(subject, rule, needs_rule=False)).savings:
        raise DoesNotApply("This run has no costs. Enter and store them on the Decide page.")
    return Answer(figure=lambda: charts.cost_chart(outcome))


@view("The threshold on the test rows", **_SHOWN)
def figures(subject: Subject, *, rule: Threshold | None = None) -> Answer:
    outcome = _outcome(subject, rule)
    texts = {name: f.in_words(text) for name, (f, text) in sentences.key_figures(outcome).items()}
    table = pd.Series(texts, name="Estimate (95% interval)").rename_axis("Figure").to_frame()
    basis = sentences.limits_sentence(outcome)
    return Answer(sentences.evidence(outcome), table=lambda: table, basis=basis)


VIEWS = (decision, unusual, gains, lift, cost, figures)


def read_decision(subject: Subject) -> Answer | None:
    """Of a run whose rows are scored. None for classes, until a rule is stored."""
    if not subject.target.classes:
        return unusual(subject)
    return decision(subject) if subject.target.threshold else None


def as_json(subject: Subject) -> dict[str, Any]:
    if not decision.is_ready(subject.run) or subject.run.choice(Threshold) is None:
        return {}
    outcome = _outcome(subject, None)
    found = {
        "threshold": asdict(outcome.threshold) | {"sought": outcome.label},
        "verdict": outcome.verdict,
        "test": {name: getattr(outcome, name) for name in _TEST_FIGURES},
        "list": outcome.reach,
    }
    text = json.dumps(found, default=asdict)
    return {"decision": json.loads(text, parse_constant=lambda not_a_number: None)}
